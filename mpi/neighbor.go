package mpi

import (
	"cmp"
	"fmt"

	"github.com/highball-mpi/highball/internal/coll"
	"github.com/highball-mpi/highball/internal/comm"
	"github.com/highball-mpi/highball/internal/datatype"
	"github.com/highball-mpi/highball/internal/mpierr"
)

// NeighborAllgather gives send to every destination of a grid or a graph, and puts what the sources
// give side by side in recv, in the order of [Comm.Neighbors]. The block of ProcNull is left alone.
func NeighborAllgather[T any](c *Comm, send, recv []T) error {
	call := coll.Call{Kind: coll.NeighborAllgather}
	return c.run(&call, describeNeighbors(c, &call, send, recv))
}

// IneighborAllgather starts a NeighborAllgather.
func IneighborAllgather[T any](c *Comm, send, recv []T) (Request, error) {
	call := coll.Call{Kind: coll.NeighborAllgather}
	return c.start(&call, describeNeighbors(c, &call, send, recv))
}

// NeighborAllgatherInit returns a persistent request for a NeighborAllgather.
func NeighborAllgatherInit[T any](c *Comm, send, recv []T) (Request, error) {
	call := coll.Call{Kind: coll.NeighborAllgather}
	return c.prepare(&call, describeNeighbors(c, &call, send, recv))
}

// NeighborAlltoall is a NeighborAllgather in which send too has a block for each neighbour. On a
// grid, what is sent in one direction arrives from the opposite one.
func NeighborAlltoall[T any](c *Comm, send, recv []T) error {
	call := coll.Call{Kind: coll.NeighborAlltoall}
	return c.run(&call, describeNeighbors(c, &call, send, recv))
}

// IneighborAlltoall starts a NeighborAlltoall.
func IneighborAlltoall[T any](c *Comm, send, recv []T) (Request, error) {
	call := coll.Call{Kind: coll.NeighborAlltoall}
	return c.start(&call, describeNeighbors(c, &call, send, recv))
}

// NeighborAlltoallInit returns a persistent request for a NeighborAlltoall.
func NeighborAlltoallInit[T any](c *Comm, send, recv []T) (Request, error) {
	call := coll.Call{Kind: coll.NeighborAlltoall}
	return c.prepare(&call, describeNeighbors(c, &call, send, recv))
}

// NeighborAllgatherv returns the send of each source, whatever its length.
func NeighborAllgatherv[T any](c *Comm, send []T) ([][]T, error) {
	defer record().end()
	_, out := c.core.Degrees()
	parts := make([][]T, out)
	for i := range parts {
		parts[i] = send
	}
	return NeighborAlltoallv(c, parts)
}

// NeighborAlltoallv sends parts[i] to the i-th destination, and returns what each source sent.
func NeighborAlltoallv[T any](c *Comm, parts [][]T) ([][]T, error) {
	defer record().end()
	if err := c.core.CheckNeighbours(); err != nil {
		return nil, locate(err)
	}
	in, out := c.core.Degrees()
	switch {
	case typeOf[T]() == nil:
		return nil, locate(errElement[T]())
	case len(parts) != out:
		return nil, locate(mpierr.New(mpierr.Count, "there are %d parts for %d neighbours", len(parts), out))
	}
	sendCounts, recvCounts := make([]int, out), make([]int, in)
	for i, part := range parts {
		sendCounts[i] = len(part)
	}
	if err := NeighborAlltoall(c, sendCounts, recvCounts); err != nil {
		return nil, err
	}
	_, received := allocate[T](recvCounts)
	return received, c.run(&coll.Call{Kind: coll.NeighborAlltoallw, SendLayout: layoutOfParts(parts), ReceiveLayout: layoutOfParts(received)}, nil)
}

// NeighborExchange sends send[i] to the i-th destination, and fills recv[i] from the i-th source.
// The views may lie in one slice, as the edges and the frame of a tile do, but no view of recv may
// share an element with another view.
func NeighborExchange(c *Comm, send, recv []View) error { return c.run(describeExchange(send, recv)) }

// IneighborExchange starts a NeighborExchange.
func IneighborExchange(c *Comm, send, recv []View) (Request, error) {
	return c.start(describeExchange(send, recv))
}

// NeighborExchangeInit returns a persistent request for a NeighborExchange.
func NeighborExchangeInit(c *Comm, send, recv []View) (Request, error) {
	return c.prepare(describeExchange(send, recv))
}

func describeNeighbors[T any](c *Comm, call *coll.Call, send, recv []T) error {
	if err := cmp.Or(c.core.CheckNeighbours(), describe(call, send, recv)); err != nil {
		return err
	}
	in, out := c.core.Degrees()
	block := len(send)
	switch {
	case out == 0 && in > 0: // nothing is sent, so only recv tells
		block = len(recv) / in
	case call.Kind == coll.NeighborAlltoall:
		if block /= max(out, 1); len(send) != block*out {
			return mpierr.New(mpierr.Count, "send has %d elements, which %d neighbours cannot share equally", len(send), out)
		}
	}
	if len(recv) != block*in {
		return mpierr.New(mpierr.Count, "recv has %d elements, but needs %d: %d for each of %d neighbours", len(recv), block*in, block, in)
	}
	call.Send.Count, call.Receive.Count = min(block, len(send)), block
	return findInPlace(c, call, send, recv, comm.NeverInPlace)
}

func describeExchange(send, recv []View) (*coll.Call, error) {
	sendLayout, sendErr := layoutOfViews("send", send)
	recvLayout, recvErr := layoutOfViews("recv", recv)
	return &coll.Call{Kind: coll.NeighborAlltoallw, SendLayout: sendLayout, ReceiveLayout: recvLayout}, cmp.Or(sendErr, recvErr)
}

func layoutOfViews(name string, views []View) (*coll.Layout, error) {
	blocks := make([]datatype.Buffer, len(views))
	for i, v := range views {
		if err := v.Err(); err != nil {
			return nil, fmt.Errorf("%s[%d]: %w", name, i, err)
		}
		blocks[i] = v.buf
	}
	return &coll.Layout{Blocks: blocks}, nil
}

func layoutOfParts[T any](parts [][]T) *coll.Layout {
	blocks := make([]datatype.Buffer, len(parts))
	for i, part := range parts {
		blocks[i] = bufferOf(part)
	}
	return &coll.Layout{Blocks: blocks}
}
