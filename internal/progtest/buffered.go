package progtest

import (
	"slices"
	"unsafe"

	"github.com/highball-mpi/highball/internal/comm"
	"github.com/highball-mpi/highball/internal/datatype"
)

// flush flushes the buffered sends that a rank has made so far.
func (g *generator) flush() {
	r := g.route()
	m := g.message(r, g.size())
	m.mode = comm.Buffered
	g.on(r.sender(), func(p *player) { p.send(m, false) })
	g.on(r.receiver(), func(p *player) { p.receive(m, true) })
	g.on(r.sender(), func(p *player) {
		held := p.bulky
		op := &operation{kind: bufferIflush, want: emptyStatus, verify: func() {
			if i := slices.IndexFunc(held, func(m *message) bool { return !m.asked.Load() }); i >= 0 {
				p.failf("a flush completed before the receive of %v", held[i])
			}
		}}
		if p.oneIn(4) {
			p.process.SendBuffer().Flush()
			p.returned(op, emptyStatus, nil)
		} else {
			op.request = p.process.SendBuffer().Iflush()
			p.started(op)
		}
	})
}

// tightBuffer gives a communicator a buffer that holds just one message. Its room must be free
// again once the message has been received, even if the sender hears of that from a third rank.
func (g *generator) tightBuffer() {
	r, size := g.route(), g.size()
	r.communicator = g.newCommunicator(communicator{members: r.members, private: true})
	third, none := g.IntN(len(r.members)), datatype.Bytes(nil)
	memory := make([]byte, size+comm.BufferedOverhead)
	g.on(r.sender(), func(p *player) {
		p.check(p.comm(r.communicator).SendBuffer().Attach(comm.Attachment{Address: unsafe.Pointer(&memory[0]), Size: len(memory)}))
	})
	for range 2 + g.IntN(3) {
		m := g.message(r, size)
		m.mode = comm.Buffered
		g.on(r.sender(), func(p *player) {
			p.check(p.comm(r.communicator).Send(newBuffer(m.sendLayout, size).set(m.data()).Buffer, r.to, m.tag, m.mode))
		})
		g.on(r.receiver(), func(p *player) { p.finish(p.started(p.postReceive(m))) })
		for _, hop := range []route{{r.communicator, r.to, third}, {r.communicator, third, r.from}} {
			if hop.from != hop.to {
				g.on(hop.sender(), func(p *player) { p.check(p.comm(r.communicator).Send(none, hop.to, 0, comm.Standard)) })
				g.on(hop.receiver(), func(p *player) { must(p.comm(r.communicator).Recv(none, hop.from, 0)) })
			}
		}
	}
	g.on(r.sender(), func(p *player) { p.comm(r.communicator).SendBuffer().Detach() })
	g.free(r.communicator)
}
