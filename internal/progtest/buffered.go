package progtest

import (
	"slices"
	"time"
	"unsafe"

	"github.com/highball-mpi/highball/internal/comm"
	"github.com/highball-mpi/highball/internal/datatype"
)

// neverHeld is the size from which no receiver takes in a message before its receive.
const neverHeld = 64<<10 + 1

// flush starts a flush between two buffered sends, of which the second is received first.
func (g *generator) flush() {
	r, size := g.route(), pick(g.chance, g.size(), g.size(), neverHeld)
	before, after := g.message(r, size), g.message(r, size)
	for tag, m := range []*message{before, after} {
		m.mode, m.tag, m.anyTag = comm.Buffered, tag, false
	}
	var op *operation // the sender's
	g.on(r.sender(), func(p *player) {
		p.send(before, false)
		op = p.started(p.flushing())
		op.request = p.process.SendBuffer().Iflush()
		p.send(after, false)
	})
	g.on(r.receiver(), func(p *player) {
		p.receive(after, true)
		p.compute(time.Millisecond)
		p.receive(before, true)
	})
	g.on(r.sender(), func(p *player) {
		if p.maybeFinish(op); p.oneIn(4) {
			p.process.SendBuffer().Flush()
			p.returned(p.flushing(), emptyStatus, nil)
		}
	})
}

// flushing returns the operation that flushes the buffered sends made so far.
func (p *player) flushing() *operation {
	held := p.bulky
	return &operation{kind: bufferIflush, want: emptyStatus, verify: func() {
		if i := slices.IndexFunc(held, func(m *message) bool { return !m.asked.Load() }); i >= 0 {
			p.failf("a flush completed before the receive of %v", held[i])
		}
	}}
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
