package bind

import (
	"github.com/highball-mpi/highball/abi/core/arg"
	. "github.com/highball-mpi/highball/abi/standard"
	"github.com/highball-mpi/highball/internal/coll"
	"github.com/highball-mpi/highball/internal/comm"
	"github.com/highball-mpi/highball/internal/datatype"
	"github.com/highball-mpi/highball/internal/info"
	"github.com/highball-mpi/highball/internal/mpierr"
	"github.com/highball-mpi/highball/internal/reduce"
)

// A Collective is a call that its entry performs in one of the three forms.
type Collective struct {
	coll.Call
	Comm *comm.Comm
}

func (c *Collective) Blocking() error {
	if c.Kind == coll.Barrier {
		return c.Comm.Barrier()
	}
	err := c.Comm.Collective(&c.Call)
	releaseLayout(c.SendLayout)
	releaseLayout(c.ReceiveLayout)
	return err
}

func (c *Collective) Nonblocking() (comm.Request, error) { return c.Comm.Icollective(&c.Call) }
func (c *Collective) Persistent(*info.Info) (comm.Request, error) {
	return c.Comm.CollectiveInit(&c.Call)
}

// exchange describes a collective whose send buffer may be MPI_IN_PLACE.
func (c *Collective) exchange(kind coll.Kind, send, recv data) {
	c.Kind, c.Send, c.Receive, c.InPlace = kind, send, recv, send.Type == nil
}

func (c *Collective) exchangeBlocks(kind coll.Kind, send, recv Vblocks) {
	c.exchange(kind, send.data, recv.data)
	c.SendLayout, c.ReceiveLayout = send.layout, recv.layout
}

func MPI_Barrier(c *Collective) { c.Kind = coll.Barrier }

func MPI_Bcast(c *Collective, buf data, root int) { c.Kind, c.Receive, c.Root = coll.Bcast, buf, root }

func MPI_Gather(c *Collective, send data, recv blocks, root int) {
	c.exchange(coll.Gather, send, recv)
	c.Root = root
}

func MPI_Gatherv(c *Collective, send data, recv Vblocks, root int) {
	c.exchange(coll.Gatherv, send, recv.data)
	c.ReceiveLayout, c.Root = recv.layout, root
}

func MPI_Scatter(c *Collective, send blocks, recv data, root int) {
	c.Kind, c.Send, c.Receive, c.InPlace, c.Root = coll.Scatter, send, recv, recv.Type == nil, root
}

func MPI_Scatterv(c *Collective, send Vblocks, recv data, root int) {
	MPI_Scatter(c, send.data, recv, root)
	c.Kind, c.SendLayout = coll.Scatterv, send.layout
}

func MPI_Allgather(c *Collective, send data, recv blocks) { c.exchange(coll.Allgather, send, recv) }

func MPI_Allgatherv(c *Collective, send data, recv Vblocks) {
	c.exchange(coll.Allgatherv, send, recv.data)
	c.ReceiveLayout = recv.layout
}

func MPI_Alltoall(c *Collective, send, recv blocks) {
	c.exchange(coll.Alltoall, send, recv)
}

func MPI_Alltoallv(c *Collective, send, recv Vblocks) {
	c.exchangeBlocks(coll.Alltoallv, send, recv)
}

func MPI_Alltoallw(c *Collective, send, recv Wblocks) {
	MPI_Alltoallv(c, send, recv)
	c.Kind = coll.Alltoallw
}

func (c *Collective) reduction(kind coll.Kind, send, recv data, op *reduce.Op) {
	c.exchange(kind, send, recv)
	c.Op = op
}

func MPI_Reduce(c *Collective, send, recv data, op *reduce.Op, root int) {
	c.reduction(coll.Reduce, send, recv, op)
	c.Root = root
}

func MPI_Allreduce(c *Collective, send, recv data, op *reduce.Op) {
	c.reduction(coll.Allreduce, send, recv, op)
}
func MPI_Scan(c *Collective, send, recv data, op *reduce.Op) { c.reduction(coll.Scan, send, recv, op) }

// operands checks the buffers of a reduction that reads in elements and writes out. In place,
// it reads them from recv.
func operands(send, recv address, in, out int, t *datatype.Type) (data, data) {
	if send == MPI_IN_PLACE {
		checkBlock("recvbuf", recv, 0, in, t)
		return data{}, dataAt("recvbuf", recv, out, t)
	}
	return dataAt("sendbuf", send, in, t), dataAt("recvbuf", recv, out, t)
}

func MPI_Exscan(c *Collective, send, recv address, count int, t *datatype.Type, op *reduce.Op) {
	written := count
	if c.Comm.Rank() == 0 {
		written = 0
	}
	in, out := operands(send, recv, count, written, t)
	c.reduction(coll.Exscan, in, out, op)
	c.Receive.Count = count
}

func MPI_Reduce_scatter_block(c *Collective, send, recv address, count int, t *datatype.Type, op *reduce.Op) {
	in, out := operands(send, recv, count, count, t)
	c.reduction(coll.ReduceScatterBlock, in, out, op)
}

func MPI_Reduce_scatter(c *Collective, send, recv address, counts []int, t *datatype.Type, op *reduce.Op) {
	total := 0
	for _, count := range counts {
		if total += count; total < 0 {
			arg.Refuse(mpierr.Count, "recvcounts add up to more than memory can hold")
		}
	}
	in, out := operands(send, recv, total, counts[c.Comm.Rank()], t)
	c.reduction(coll.ReduceScatter, in, out, op)
	c.ReceiveLayout = &coll.Layout{Counts: counts}
}
