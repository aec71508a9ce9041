package progtest

import (
	"slices"

	"github.com/highball-mpi/highball/internal/comm"
)

// burst draws messages on one route: a few of any size, or many short ones.
func (g *generator) burst(r route) []*message {
	count, most := 1+g.IntN(4), 1<<g.sizeBits
	if g.oneIn(6) {
		count, most = 1+g.IntN(100), 512
	}
	messages := make([]*message, count)
	for i := range messages {
		m := g.message(r, g.size()%most)
		if g.oneIn(16) {
			m.room = m.size / 2
		}
		messages[i] = m
	}
	return messages
}

func (g *generator) sendAll(messages []*message, mayWait bool) {
	for _, m := range messages {
		g.on(m.sender(), func(p *player) { p.send(m, mayWait) })
	}
}

func (g *generator) receiveAll(messages []*message, mayWait bool) {
	for _, m := range messages {
		g.on(m.receiver(), func(p *player) { p.receive(m, mayWait) })
	}
}

func (g *generator) inOrder() {
	r := g.route()
	messages := g.burst(r)
	if r.from == r.to && g.oneIn(2) {
		g.receiveAll(messages, false)
		g.sendAll(messages, false)
		return
	}
	g.sendAll(messages, true)
	g.receiveAll(messages, true)
}

// shuffled asks for messages in another order than they are sent.
func (g *generator) shuffled() {
	messages := g.burst(g.route())
	for i, m := range messages {
		if m.tag, m.anyTag = i, false; i >= sharedTags {
			m.tag = g.uniqueTag()
		}
	}
	g.sendAll(messages, false)
	g.Shuffle(len(messages), func(i, j int) { messages[i], messages[j] = messages[j], messages[i] })
	g.receiveAll(messages, true)
}

// anySource has several senders, and wildcard receives. A tag or a communicator of the step's
// own keeps the messages of later steps from them.
func (g *generator) anySource() {
	r, tag := g.route(), g.uniqueTag()
	if g.oneIn(3) {
		r.communicator, tag = g.newCommunicator(communicator{members: r.members, private: true}), comm.AnyTag
	}
	messages, room := g.burst(r), 0
	for _, m := range messages {
		if m.from, room = g.IntN(len(r.members)), max(room, m.size); tag != comm.AnyTag {
			m.tag = tag
		}
	}
	for _, m := range messages {
		m.room, m.asked = room, messages[0].asked
	}
	g.sendAll(messages, true)
	g.on(r.receiver(), func(p *player) { p.receiveFromAny(messages, tag) })
	if r.private {
		g.free(r.communicator)
	}
}

// receiveFromAny checks that each sender's messages meet the receives in the order of both.
func (p *player) receiveFromAny(messages []*message, tag int) {
	statuses, bufs, learnt := make([]comm.Status, len(messages)), make([]*buffer, len(messages)), 0
	checkOrder := func() {
		left := slices.Clone(messages)
		for i, status := range statuses {
			next := slices.IndexFunc(left, func(m *message) bool { return m.from == int(status.Source) })
			if next < 0 || status != left[next].status() {
				p.failf("wildcard receive %d has the status %+v", i, status)
				return
			}
			p.expectData(left[next], bufs[i])
			left = slices.Delete(left, next, next+1)
		}
	}
	for i, m := range messages {
		m.asked.Store(true)
		bufs[i] = newBuffer(m.receiveLayout, m.room)
		request := must(p.comm(m.communicator).Irecv(bufs[i].Buffer, comm.AnySource, tag))
		p.maybeFinish(p.started(&operation{kind: irecvAnySource, request: request, learn: func(status comm.Status) {
			statuses[i] = status
			if learnt++; learnt == len(messages) {
				checkOrder()
			}
		}}))
	}
}

// lostMessage is a receive with no send.
func (g *generator) lostMessage() {
	m := g.message(g.route(), g.size())
	m.tag, m.anyTag = g.uniqueTag(), false
	g.on(m.receiver(), func(p *player) { p.receive(m, true) })
}
