package progtest

import (
	"context"

	"github.com/highball-mpi/highball/internal/comm"
	"github.com/highball-mpi/highball/internal/datatype"
)

var nullStatus = comm.Status{Source: comm.ProcNull, Tag: comm.AnyTag}

// exchange has every member send to the one so many places on, round a ring or along a line.
func (g *generator) exchange() {
	c := g.communicator()
	n := len(c.members)
	for range 1 + g.IntN(3) {
		shift, size, line := g.distance(c), g.size(), g.oneIn(4)
		out, in := make([]*message, n), make([]*message, n)
		for rank := range n {
			if to := (rank + shift) % n; to >= rank || !line {
				m := g.message(route{c, rank, to}, size)
				m.mode, m.room = comm.Standard, size
				out[rank], in[to] = m, m
			}
		}
		g.onEach(c, func(p *player, rank int) { p.sendrecv(p.comm(c), out[rank], in[rank]) })
	}
}

// sendrecv sends one message and receives another of the same size. One may be nil, for MPI_PROC_NULL.
func (p *player) sendrecv(c *comm.Comm, out, in *message) {
	dest, sendTag, source, receiveTag := comm.ProcNull, 0, comm.ProcNull, 0
	sendBuf, receiveBuf, op := newBuffer(contiguous, 0), newBuffer(contiguous, 0), &operation{kind: isendrecv, want: nullStatus}
	if out != nil {
		dest, sendTag, sendBuf = out.to, out.tag, newBuffer(out.sendLayout, out.size).set(out.data())
	}
	replace := out != nil && p.oneIn(3)
	if in != nil {
		source, receiveTag, receiveBuf = in.from, in.receiveTag(), newBuffer(in.receiveLayout, in.room)
		if replace {
			receiveBuf = sendBuf
		}
		op = p.receiving(isendrecv, in, receiveBuf)
	}
	checkData := op.verify
	op.verify = func() {
		if in != nil {
			checkData()
		}
		clear(sendBuf.memory)
	}
	switch blocking := p.oneIn(2); {
	case blocking && replace:
		status, err := c.SendrecvReplace(sendBuf.Buffer, dest, sendTag, source, receiveTag)
		p.returned(op, status, err)
		return
	case blocking:
		status, err := c.Sendrecv(sendBuf.Buffer, dest, sendTag, receiveBuf.Buffer, source, receiveTag)
		p.returned(op, status, err)
		return
	case replace:
		op.kind, op.request = isendrecvReplace, must(c.IsendrecvReplace(sendBuf.Buffer, dest, sendTag, source, receiveTag))
	default:
		op.request = must(c.Isendrecv(sendBuf.Buffer, dest, sendTag, receiveBuf.Buffer, source, receiveTag))
	}
	p.maybeFinish(p.started(op))
}

// nullProcess sends to and receives from MPI_PROC_NULL.
func (g *generator) nullProcess() {
	m, slot, none := g.message(g.route(), 0), g.newSlot(), datatype.Bytes(nil)
	g.on(m.sender(), func(p *player) {
		c := p.comm(m.communicator)
		p.started(&operation{kind: isendNull, request: must(c.Isend(none, comm.ProcNull, m.tag, m.mode)), want: emptyStatus})
		op := &operation{kind: irecvNull, want: nullStatus}
		switch p.IntN(3) {
		case 0:
			op.request = must(c.Irecv(none, comm.ProcNull, m.tag))
		case 1:
			op.request = must(must(c.Mprobe(context.Background(), comm.ProcNull, m.tag)).Irecv(none))
		default:
			p.nextRound(slot, op, func() (comm.Request, error) { return c.RecvInit(none, comm.ProcNull, m.tag) })
			p.check(op.request.Start())
		}
		p.started(op)
	})
}
