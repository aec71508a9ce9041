package progtest

import (
	"slices"

	"github.com/highball-mpi/highball/internal/comm"
	"github.com/highball-mpi/highball/internal/datatype"
)

// cancelSends cancels sends whose receives may or may not be posted. The sender then tells the
// receiver which were cancelled: just the others must arrive.
func (g *generator) cancelSends() {
	r, verdictTag := g.route(), g.uniqueTag()
	messages := g.burst(r)
	early := make([]*operation, len(messages)) // the receiver's
	for i, m := range messages {
		m.tag, m.anyTag, m.room, m.mode = g.uniqueTag(), false, m.size, pick(g.chance, comm.Standard, comm.Synchronous)
		if g.oneIn(2) {
			g.on(r.receiver(), func(p *player) { early[i] = p.postReceive(m) })
		}
	}
	g.on(r.sender(), func(p *player) {
		verdict := datatype.Bytes(p.sendAndCancel(messages))
		p.started(&operation{kind: isend, request: must(p.comm(r.communicator).Isend(verdict, r.to, verdictTag, comm.Standard)), want: emptyStatus})
	})
	g.on(r.receiver(), func(p *player) {
		c, cancelled := p.comm(r.communicator), make([]byte, len(messages))
		must(c.Recv(datatype.Bytes(cancelled), r.from, verdictTag))
		for i, m := range messages {
			op := early[i]
			if op == nil {
				op = p.postReceive(m)
			}
			if cancelled[i] != 0 {
				op.kind, op.want, op.verify = irecvCancelled, emptyStatus.AsCancelled(), nil
				p.check(op.request.Cancel())
			}
			p.started(op)
		}
	})
}

func (p *player) postReceive(m *message) *operation {
	buf := newBuffer(m.receiveLayout, m.room)
	op := p.receiving(irecv, m, buf)
	if c := p.comm(m.communicator); p.oneIn(4) {
		p.startOnce(op, must(c.RecvInit(buf.Buffer, m.from, m.receiveTag())))
	} else {
		op.request = must(c.Irecv(buf.Buffer, m.from, m.receiveTag()))
	}
	return op
}

// startOnce has a persistent request serve for one operation.
func (p *player) startOnce(op *operation, request comm.Request) {
	op.request, op.persistent = request, true
	p.lasting = append(p.lasting, op)
	p.check(request.Start())
}

// sendAndCancel returns a byte for each message, which is 1 if it was cancelled.
func (p *player) sendAndCancel(messages []*message) []byte {
	cancelled, ops := make([]byte, len(messages)), make([]*operation, len(messages))
	for i, m := range messages {
		buf := newBuffer(m.sendLayout, m.size)
		op := p.sending(isendCancelled, m, buf)
		if c := p.comm(m.communicator); p.oneIn(4) {
			p.startOnce(op, must(c.SendInit(buf.Buffer, m.to, m.tag, m.mode)))
		} else {
			op.request = must(c.Isend(buf.Buffer, m.to, m.tag, m.mode))
		}
		op.learn = func(status comm.Status) {
			if p.check(status.Err); status.Cancelled() {
				cancelled[i], op.verify = 1, nil
			}
		}
		ops[i] = p.started(op)
	}
	for _, op := range slices.Concat(p.sample(ops, len(ops)), p.sample(ops, 2)) { // some twice
		p.check(op.request.Cancel())
	}
	p.finish(ops...)
	return cancelled
}

// cancelReceive cancels a receive whose message may be on its way. If that works, another receive gets it.
func (g *generator) cancelReceive() {
	m := g.message(g.route(), g.size())
	g.on(m.sender(), func(p *player) { p.send(m, true) })
	g.on(m.receiver(), func(p *player) {
		op, cancelled := p.postReceive(m), false
		op.kind, op.learn = irecvCancelled, func(status comm.Status) {
			if cancelled = status.Cancelled(); cancelled {
				op.verify = nil
			} else if status != m.status() {
				p.failf("a receive of %v that was not cancelled has the status %+v", m, status)
			}
		}
		if p.oneIn(2) {
			_, _, err := op.request.Peek()
			p.check(err)
		}
		p.check(op.request.Cancel())
		if p.finish(p.started(op)); cancelled {
			p.receive(m, true)
		}
	})
}
