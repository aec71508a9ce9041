package mpi

import (
	"github.com/highball-mpi/highball/internal/coll"
	"github.com/highball-mpi/highball/internal/mpierr"
)

// Reduce combines the ranks' send slices, element by element, into recv at the root. Other
// ranks' recv is ignored.
func Reduce[T any](c *Comm, send, recv []T, op Op, root int) error {
	call := coll.Call{Kind: coll.Reduce, Root: root}
	return c.run(&call, describeReduction(c, &call, send, recv, op))
}

// Ireduce starts a Reduce.
func Ireduce[T any](c *Comm, send, recv []T, op Op, root int) (Request, error) {
	call := coll.Call{Kind: coll.Reduce, Root: root}
	return c.start(&call, describeReduction(c, &call, send, recv, op))
}

// Allreduce is a Reduce whose result goes to every rank.
func Allreduce[T any](c *Comm, send, recv []T, op Op) error {
	var call coll.Call // see Alltoall
	call.Kind = coll.Allreduce
	return c.run(&call, describeReduction(c, &call, send, recv, op))
}

// Iallreduce starts an Allreduce.
func Iallreduce[T any](c *Comm, send, recv []T, op Op) (Request, error) {
	call := coll.Call{Kind: coll.Allreduce}
	return c.start(&call, describeReduction(c, &call, send, recv, op))
}

// AllreduceValue is Allreduce for a single value.
func AllreduceValue[T any](c *Comm, value T, op Op) (T, error) {
	values := operandsFor[T](c)
	*values = [2]T{value, value}
	err := Allreduce(c, values[:1], values[1:], op)
	return values[1], err
}

// operandsFor returns room on the heap, where a collective's buffers must be.
func operandsFor[T any](c *Comm) *[2]T {
	for _, kept := range &c.operands {
		if values, ok := kept.(*[2]T); ok {
			return values
		}
	}
	values := new([2]T)
	copy(c.operands[1:], c.operands[:])
	c.operands[0] = values
	return values
}

// Scan gives each rank the reduction of the ranks up to and including itself.
func Scan[T any](c *Comm, send, recv []T, op Op) error {
	call := coll.Call{Kind: coll.Scan}
	return c.run(&call, describeReduction(c, &call, send, recv, op))
}

// Iscan starts a Scan.
func Iscan[T any](c *Comm, send, recv []T, op Op) (Request, error) {
	call := coll.Call{Kind: coll.Scan}
	return c.start(&call, describeReduction(c, &call, send, recv, op))
}

// Exscan gives each rank the reduction of the ranks before it. Rank 0's recv is left as it is.
func Exscan[T any](c *Comm, send, recv []T, op Op) error {
	call := coll.Call{Kind: coll.Exscan}
	return c.run(&call, describeReduction(c, &call, send, recv, op))
}

// Iexscan starts an Exscan.
func Iexscan[T any](c *Comm, send, recv []T, op Op) (Request, error) {
	call := coll.Call{Kind: coll.Exscan}
	return c.start(&call, describeReduction(c, &call, send, recv, op))
}

// ReduceScatter reduces the send slices, cuts the result into equal blocks, and gives rank i
// block i. It works in place if recv is the beginning of send.
func ReduceScatter[T any](c *Comm, send, recv []T, op Op) error {
	call := coll.Call{Kind: coll.ReduceScatterBlock}
	return c.run(&call, describeReduction(c, &call, send, recv, op))
}

// IreduceScatter starts a ReduceScatter.
func IreduceScatter[T any](c *Comm, send, recv []T, op Op) (Request, error) {
	call := coll.Call{Kind: coll.ReduceScatterBlock}
	return c.start(&call, describeReduction(c, &call, send, recv, op))
}

// ReduceScatterv is a ReduceScatter in which each rank's block is as long as its recv.
func ReduceScatterv[T any](c *Comm, send, recv []T, op Op) error {
	counts, err := localCounts(c, len(recv))
	if err != nil {
		return err
	}
	call := coll.Call{Kind: coll.ReduceScatter}
	return c.run(&call, describeReduceScatterv(c, &call, send, recv, counts, op))
}

// IreduceScatterv starts a ReduceScatterv in which rank i's block has counts[i] elements.
func IreduceScatterv[T any](c *Comm, send, recv []T, counts []int, op Op) (Request, error) {
	call := coll.Call{Kind: coll.ReduceScatter}
	return c.start(&call, describeReduceScatterv(c, &call, send, recv, counts, op))
}

func describeReduction[T any](c *Comm, call *coll.Call, send, recv []T, op Op) (err error) {
	t, width := typeOf[T](), 1
	if t == nil || !t.Predefined() || op.element != nil { // a plain number needs no call
		if t, width, err = operandType[T](op); err != nil {
			return err
		}
	}
	call.Op, call.Send, call.Receive = op.core, elements(send, t, width), elements(recv, t, width)
	switch {
	case call.Kind == coll.Reduce && (c.IsInter() || call.Root != c.Rank()): // it uses one slice at most
		return nil
	case call.Kind == coll.ReduceScatterBlock:
		if len(send) != len(recv)*c.Size() {
			return errBlocks(c, "send", len(send), len(recv))
		}
	case call.Kind != coll.ReduceScatter && len(send) != len(recv):
		return mpierr.New(mpierr.Count, "send has %d elements, but recv has %d", len(send), len(recv))
	}
	return findInPlace(c, call, send, recv, 0)
}

func describeReduceScatterv[T any](c *Comm, call *coll.Call, send, recv []T, counts []int, op Op) error {
	err := describeReduction(c, call, send, recv, op)
	if err != nil {
		return err
	}
	if call.ReceiveLayout, err = c.layoutOf(c.Size(), "send", counts, len(send)); err != nil {
		return err
	}
	if width := sizeOf[T]() / call.Receive.Type.Size(); width != 1 {
		call.ReceiveLayout = &coll.Layout{Counts: make([]int, len(counts))}
		for rank, count := range counts {
			call.ReceiveLayout.Counts[rank] = count * width
		}
	}
	return checkShare(c, "recv", len(recv), counts)
}
