package bind

import (
	"github.com/highball-mpi/highball/abi/core/arg"
	. "github.com/highball-mpi/highball/abi/standard"
	"github.com/highball-mpi/highball/internal/coll"
	"github.com/highball-mpi/highball/internal/comm"
	"github.com/highball-mpi/highball/internal/datatype"
	"github.com/highball-mpi/highball/internal/info"
	"github.com/highball-mpi/highball/internal/mpierr"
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

func MPI_Bcast(c *Collective, buf data) { c.Receive = buf }

// exchange takes the buffers of a collective whose send buffer may be MPI_IN_PLACE.
func (c *Collective) exchange(send, recv data) {
	c.Send, c.Receive, c.InPlace = send, recv, send.Type == nil
}

func MPI_Allgather(c *Collective, send data, recv blocks) { c.exchange(send, recv) }

func MPI_Allgatherv(c *Collective, send data, recv Vblocks) {
	c.exchange(send, recv.data)
	c.ReceiveLayout = recv.layout
}

func MPI_Alltoallv(c *Collective, send, recv Vblocks) {
	c.exchange(send.data, recv.data)
	c.SendLayout, c.ReceiveLayout = send.layout, recv.layout
}

func MPI_Scatter(c *Collective, send blocks, recv data) {
	c.Send, c.Receive, c.InPlace = send, recv, recv.Type == nil
}

func MPI_Scatterv(c *Collective, send Vblocks, recv data) {
	MPI_Scatter(c, send.data, recv)
	c.SendLayout = send.layout
}

// operands checks the buffers of a reduction that reads in elements and writes out. In place,
// it reads them from recv.
func operands(send, recv address, in, out int, t *datatype.Type) (data, data) {
	if send == MPI_IN_PLACE {
		checkBlock("recvbuf", recv, 0, in, t)
		return data{}, dataAt("recvbuf", recv, out, t)
	}
	return dataAt("sendbuf", send, in, t), dataAt("recvbuf", recv, out, t)
}

func MPI_Exscan(c *Collective, send, recv address, count int, t *datatype.Type) {
	written := count
	if c.Comm.Rank() == 0 {
		written = 0
	}
	c.exchange(operands(send, recv, count, written, t))
	c.Receive.Count = count
}

func MPI_Reduce_scatter_block(c *Collective, send, recv address, count int, t *datatype.Type) {
	c.exchange(operands(send, recv, count, count, t))
}

func MPI_Reduce_scatter(c *Collective, send, recv address, counts []int, t *datatype.Type) {
	total := 0
	for _, count := range counts {
		if total += count; total < 0 {
			arg.Refuse(mpierr.Count, "recvcounts add up to more than memory can hold")
		}
	}
	c.exchange(operands(send, recv, total, counts[c.Comm.Rank()], t))
	c.ReceiveLayout = &coll.Layout{Counts: counts}
}
