package mpi

import (
	"cmp"
	"math/bits"

	"github.com/highball-mpi/highball/internal/coll"
	"github.com/highball-mpi/highball/internal/comm"
	"github.com/highball-mpi/highball/internal/mpierr"
)

// run performs a call, unless describing it failed.
func (c *Comm) run(call *coll.Call, err error) error {
	if err != nil {
		return locate(err)
	}
	return recordCollective(call).endWith(c.core.Collective(call))
}

// start begins a call, unless describing it failed.
func (c *Comm) start(call *coll.Call, err error) (Request, error) {
	if err != nil {
		return Request{}, locate(err)
	}
	span := recordCollective(call)
	r, err := c.core.Icollective(call)
	return Request{r}, span.endWith(err)
}

// Barrier returns once every rank has called it.
func (c *Comm) Barrier() error { return record().endWith(c.core.Barrier()) }

// Ibarrier starts a Barrier.
func (c *Comm) Ibarrier() (Request, error) { return c.start(&coll.Call{Kind: coll.Barrier}, nil) }

// Bcast copies the root's data into that of every other rank, which must be as long.
func Bcast[T any](c *Comm, data []T, root int) error {
	call := coll.Call{Kind: coll.Bcast, Root: root}
	return c.run(&call, describe(&call, nil, data))
}

// Ibcast starts a Bcast.
func Ibcast[T any](c *Comm, data []T, root int) (Request, error) {
	call := coll.Call{Kind: coll.Bcast, Root: root}
	return c.start(&call, describe(&call, nil, data))
}

// Gather puts the ranks' send slices, all of one length, side by side in the root's recv.
// Other ranks' recv is ignored. It works in place if send is the root's own block of recv.
func Gather[T any](c *Comm, send, recv []T, root int) error {
	call := coll.Call{Kind: coll.Gather, Root: root}
	return c.run(&call, describeGather(c, &call, send, recv))
}

// Igather starts a Gather.
func Igather[T any](c *Comm, send, recv []T, root int) (Request, error) {
	call := coll.Call{Kind: coll.Gather, Root: root}
	return c.start(&call, describeGather(c, &call, send, recv))
}

// Allgather is a Gather to every rank.
func Allgather[T any](c *Comm, send, recv []T) error {
	call := coll.Call{Kind: coll.Allgather}
	return c.run(&call, describeGather(c, &call, send, recv))
}

// Iallgather starts an Allgather.
func Iallgather[T any](c *Comm, send, recv []T) (Request, error) {
	call := coll.Call{Kind: coll.Allgather}
	return c.start(&call, describeGather(c, &call, send, recv))
}

// Scatter cuts the root's send into equal blocks, and puts block i in rank i's recv. Other
// ranks' send is ignored. It works in place if recv is the root's own block of send.
func Scatter[T any](c *Comm, send, recv []T, root int) error {
	call := coll.Call{Kind: coll.Scatter, Root: root}
	return c.run(&call, describeScatter(c, &call, send, recv))
}

// Iscatter starts a Scatter.
func Iscatter[T any](c *Comm, send, recv []T, root int) (Request, error) {
	call := coll.Call{Kind: coll.Scatter, Root: root}
	return c.start(&call, describeScatter(c, &call, send, recv))
}

// Alltoall cuts send and recv into a block for each rank, and makes block j of rank i's send
// block i of rank j's recv.
func Alltoall[T any](c *Comm, send, recv []T) error {
	var call coll.Call // a constant literal would be copied from memory, which takes longer
	call.Kind = coll.Alltoall
	return c.run(&call, describeAlltoall(c, &call, send, recv))
}

// Ialltoall starts an Alltoall.
func Ialltoall[T any](c *Comm, send, recv []T) (Request, error) {
	call := coll.Call{Kind: coll.Alltoall}
	return c.start(&call, describeAlltoall(c, &call, send, recv))
}

func describe[T any](call *coll.Call, send, recv []T) error {
	t := typeOf[T]()
	if t == nil {
		return errElement[T]()
	}
	call.Send, call.Receive = bufferAs(send, t), bufferAs(recv, t)
	return nil
}

func describeGather[T any](c *Comm, call *coll.Call, send, recv []T) error {
	if err := describe(call, send, recv); err != nil || call.Kind == coll.Gather && !c.IsRoot(call.Root) {
		return err
	}
	if c.IsInter() {
		return cmp.Or(describeBlocks(c, &call.Receive.Count, "recv", len(recv)), findInPlace(c, call, send, recv, comm.NeverInPlace))
	}
	if len(recv) != len(send)*c.Size() {
		return errBlocks(c, "recv", len(recv), len(send))
	}
	call.Receive.Count = len(send)
	return findInPlace(c, call, send, recv, c.Rank()*len(send))
}

func describeScatter[T any](c *Comm, call *coll.Call, send, recv []T) error {
	if err := describe(call, send, recv); err != nil || !c.IsRoot(call.Root) {
		return err
	}
	if c.IsInter() {
		return describeBlocks(c, &call.Send.Count, "send", len(send))
	}
	if len(send) != len(recv)*c.Size() {
		return errBlocks(c, "send", len(send), len(recv))
	}
	call.Send.Count = len(recv)
	return findInPlace(c, call, recv, send, c.Rank()*len(recv))
}

func describeAlltoall[T any](c *Comm, call *coll.Call, send, recv []T) error {
	t := typeOf[T]()
	if t == nil {
		return errElement[T]()
	}
	if call.Send, call.Receive = bufferAs(send, t), bufferAs(recv, t); c.IsInter() {
		return cmp.Or(describeBlocks(c, &call.Send.Count, "send", len(send)),
			describeBlocks(c, &call.Receive.Count, "recv", len(recv)), findInPlace(c, call, send, recv, comm.NeverInPlace))
	}
	block := len(send) >> bits.TrailingZeros(uint(c.Size())) // which spares a power of two the division
	if len(send) != block*c.Size() {
		if block = len(send) / c.Size(); len(send) != block*c.Size() {
			return mpierr.New(mpierr.Count, "send has %d elements, which %d ranks cannot share equally", len(send), c.Size())
		}
	}
	if len(recv) != len(send) {
		return errBlocks(c, "recv", len(recv), block)
	}
	call.Send.Count, call.Receive.Count = block, block
	return findInPlace(c, call, send, recv, 0)
}

// findInPlace is [comm.Comm.FindInPlace] if the slices overlap, with the offset in elements.
func findInPlace[T any](c *Comm, call *coll.Call, part, whole []T, offset int) error {
	if !comm.Overlap(bytesOf(part), bytesOf(whole)) {
		return nil
	}
	return c.core.FindInPlace(call, bytesOf(part), bytesOf(whole), offset*sizeOf[T]())
}

func errBlocks(c *Comm, name string, length, block int) error {
	return mpierr.New(mpierr.Count, "%s has %d elements, but needs %d: %d for each of %d ranks", name, length, block*c.Size(), block, c.Size())
}
