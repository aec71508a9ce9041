package main

import (
	"github.com/highball-mpi/highball/internal/coll"
	"github.com/highball-mpi/highball/internal/comm"
	"github.com/highball-mpi/highball/internal/datatype"
	"github.com/highball-mpi/highball/internal/info"
	"github.com/highball-mpi/highball/internal/mpierr"
	"github.com/highball-mpi/highball/internal/reduce"
)

// A reduction is an operation that suits its datatype, or nil on a rank that takes no part.
type reduction = *reduce.Op

// A collective is a call that its entry point performs in one of the three forms.
type collective struct {
	coll.Call
	comm *comm.Comm
}

func (c *collective) blocking() error {
	if c.Kind == coll.Barrier {
		return c.comm.Barrier()
	}
	err := c.comm.Collective(&c.Call)
	releaseLayout(c.SendLayout)
	releaseLayout(c.ReceiveLayout)
	return err
}

func (c *collective) nonblocking() (comm.Request, error) { return c.comm.Icollective(&c.Call) }
func (c *collective) persistent(*info.Info) (comm.Request, error) {
	return c.comm.CollectiveInit(&c.Call)
}

// exchange describes a collective whose send buffer may be MPI_IN_PLACE.
func (c *collective) exchange(kind coll.Kind, send, recv data) {
	c.Kind, c.Send, c.Receive, c.InPlace = kind, send, recv, send.Type == nil
}

func (c *collective) exchangeBlocks(kind coll.Kind, send, recv vblocks) {
	c.exchange(kind, send.data, recv.data)
	c.SendLayout, c.ReceiveLayout = send.layout, recv.layout
}

func mpiBarrier(c *collective) { c.Kind = coll.Barrier }

func mpiBcast(c *collective, buf data, root int) { c.Kind, c.Receive, c.Root = coll.Bcast, buf, root }

func mpiGather(c *collective, send data, recv blocks, root int) {
	c.exchange(coll.Gather, send, recv)
	c.Root = root
}

func mpiGatherv(c *collective, send data, recv vblocks, root int) {
	c.exchange(coll.Gatherv, send, recv.data)
	c.ReceiveLayout, c.Root = recv.layout, root
}

func mpiScatter(c *collective, send blocks, recv data, root int) {
	c.Kind, c.Send, c.Receive, c.InPlace, c.Root = coll.Scatter, send, recv, recv.Type == nil, root
}

func mpiScatterv(c *collective, send vblocks, recv data, root int) {
	mpiScatter(c, send.data, recv, root)
	c.Kind, c.SendLayout = coll.Scatterv, send.layout
}

func mpiAllgather(c *collective, send data, recv blocks) { c.exchange(coll.Allgather, send, recv) }

func mpiAllgatherv(c *collective, send data, recv vblocks) {
	c.exchange(coll.Allgatherv, send, recv.data)
	c.ReceiveLayout = recv.layout
}

func mpiAlltoall(c *collective, send, recv blocks) {
	c.exchange(coll.Alltoall, send, recv)
}

func mpiAlltoallv(c *collective, send, recv vblocks) {
	c.exchangeBlocks(coll.Alltoallv, send, recv)
}

func mpiAlltoallw(c *collective, send, recv wblocks) {
	mpiAlltoallv(c, send, recv)
	c.Kind = coll.Alltoallw
}

func (c *collective) reduction(kind coll.Kind, send, recv data, op *reduce.Op) {
	c.exchange(kind, send, recv)
	c.Op = op
}

func mpiReduce(c *collective, send, recv data, op *reduce.Op, root int) {
	c.reduction(coll.Reduce, send, recv, op)
	c.Root = root
}

func mpiAllreduce(c *collective, send, recv data, op *reduce.Op) {
	c.reduction(coll.Allreduce, send, recv, op)
}
func mpiScan(c *collective, send, recv data, op *reduce.Op) { c.reduction(coll.Scan, send, recv, op) }

// operands checks the buffers of a reduction that reads in elements and writes out. In place,
// it reads them from recv.
func operands(send, recv address, in, out int, t *datatype.Type) (data, data) {
	if send == MPI_IN_PLACE {
		checkBlock("recvbuf", recv, 0, in, t)
		return data{}, dataAt("recvbuf", recv, out, t)
	}
	return dataAt("sendbuf", send, in, t), dataAt("recvbuf", recv, out, t)
}

func mpiExscan(c *collective, send, recv address, count int, t *datatype.Type, op *reduce.Op) {
	written := count
	if c.comm.Rank() == 0 {
		written = 0
	}
	in, out := operands(send, recv, count, written, t)
	c.reduction(coll.Exscan, in, out, op)
	c.Receive.Count = count
}

func mpiReduceScatterBlock(c *collective, send, recv address, count int, t *datatype.Type, op *reduce.Op) {
	in, out := operands(send, recv, count, count, t)
	c.reduction(coll.ReduceScatterBlock, in, out, op)
}

func mpiReduceScatter(c *collective, send, recv address, counts []int, t *datatype.Type, op *reduce.Op) {
	total := 0
	for _, count := range counts {
		if total += count; total < 0 {
			refuse(mpierr.Count, "recvcounts add up to more than memory can hold")
		}
	}
	in, out := operands(send, recv, total, counts[c.comm.Rank()], t)
	c.reduction(coll.ReduceScatter, in, out, op)
	c.ReceiveLayout = &coll.Layout{Counts: counts}
}
