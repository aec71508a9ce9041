package progtest

import (
	"slices"
	"sync/atomic"

	"github.com/highball-mpi/highball/internal/comm"
)

// A channel is a pair of persistent requests, and their buffers.
type channel struct {
	message
	sendSlot, receiveSlot int
	sendBuf, receiveBuf   *buffer
}

func (g *generator) newChannel(m *message) *channel {
	return &channel{*m, g.newSlot(), g.newSlot(), newBuffer(m.sendLayout, m.size), newBuffer(m.receiveLayout, m.room)}
}

// nextMessage draws what a channel carries in one more round.
func (g *generator) nextMessage(ch *channel) *message {
	m := ch.message
	m.key, m.asked = g.Uint64(), new(atomic.Bool)
	return &m
}

func (p *player) nextSend(kind requestKind, ch *channel, m *message, create func(*comm.Comm) (comm.Request, error)) *operation {
	p.finish(p.lasting[ch.sendSlot])
	return p.nextRound(ch.sendSlot, p.sending(kind, m, ch.sendBuf), func() (comm.Request, error) { return create(p.comm(m.communicator)) })
}

func (p *player) nextReceive(kind requestKind, ch *channel, m *message, create func(*comm.Comm) (comm.Request, error)) *operation {
	p.finish(p.lasting[ch.receiveSlot])
	op := p.receiving(kind, m, ch.receiveBuf.set(nil))
	return p.nextRound(ch.receiveSlot, op, func() (comm.Request, error) { return create(p.comm(m.communicator)) })
}

func (p *player) startAll(ops ...*operation) {
	var requests []comm.Request
	for _, op := range ops {
		requests = append(requests, p.started(op).request)
	}
	p.check(comm.ArrayOf(requests).Start())
}

// persistent starts a few persistent sends together, and their receives.
func (g *generator) persistent() {
	r := g.route()
	channels := make([]*channel, 1+g.IntN(3))
	for i := range channels {
		channels[i] = g.newChannel(g.message(r, g.size()))
	}
	g.repeatable(func() {
		sends, receives := make([]*operation, len(channels)), make([]*operation, len(channels))
		for i, ch := range channels {
			m := g.nextMessage(ch)
			kind := map[comm.Mode]requestKind{comm.Standard: sendInit, comm.Synchronous: ssendInit, comm.Buffered: bsendInit}[m.mode]
			g.on(r.sender(), func(p *player) {
				sends[i] = p.nextSend(kind, ch, m, func(c *comm.Comm) (comm.Request, error) { return c.SendInit(ch.sendBuf.Buffer, m.to, m.tag, m.mode) })
			})
			g.on(r.receiver(), func(p *player) {
				receives[i] = p.nextReceive(recvInit, ch, m, func(c *comm.Comm) (comm.Request, error) {
					return c.RecvInit(ch.receiveBuf.Buffer, m.from, m.receiveTag())
				})
			})
		}
		g.on(r.sender(), func(p *player) { p.startAll(sends...) })
		g.on(r.receiver(), func(p *player) { p.startAll(receives...) })
	})
}

// partitioned sends partitions in any order, to a receiver that cuts the message differently.
func (g *generator) partitioned() {
	sendParts, receiveParts := pick(g.chance, 1, 2, 6, 40), pick(g.chance, 1, 3, 4)
	first := g.message(g.route(), sendParts*receiveParts*(g.size()/(sendParts*receiveParts)+g.IntN(2)))
	first.room, first.mode, first.sendLayout, first.receiveLayout = first.size, comm.Standard, min(first.sendLayout, strided), min(first.receiveLayout, strided)
	ch := g.newChannel(first)
	g.repeatable(func() {
		m := g.nextMessage(ch)
		g.on(m.receiver(), func(p *player) {
			p.startAll(p.nextReceive(precvInit, ch, m, func(c *comm.Comm) (comm.Request, error) {
				return c.PrecvInit(ch.receiveBuf.inPartitions(receiveParts), receiveParts, m.from, m.tag)
			}))
		})
		g.on(m.sender(), func(p *player) {
			op := p.nextSend(psendInit, ch, m, func(c *comm.Comm) (comm.Request, error) {
				return c.PsendInit(ch.sendBuf.inPartitions(sendParts), sendParts, m.to, m.tag)
			})
			p.readyInTurn(op, ch.sendBuf.set(nil), m.data(), sendParts)
		})
		g.on(m.receiver(), func(p *player) {
			if p.polls() {
				p.awaitPartition(ch, m, p.IntN(receiveParts), receiveParts)
			}
		})
	})
}

// readyInTurn starts a partitioned send, and fills each partition only just before it is marked ready.
func (p *player) readyInTurn(op *operation, buf *buffer, data []byte, partitions int) {
	p.startAll(op)
	image := buf.image(data)
	for batch := range slices.Chunk(p.Perm(partitions), 1+p.IntN(partitions)) {
		if _, done, _ := op.request.Peek(); done {
			p.failf("%v is complete, though a partition is not ready", op)
		}
		for _, i := range batch {
			copy(buf.partition(buf.memory, i, partitions), buf.partition(image, i, partitions))
		}
		p.check(op.request.Ready(slices.Values(batch)))
	}
}

func (p *player) awaitPartition(ch *channel, m *message, partition, partitions int) {
	for request := p.lasting[ch.receiveSlot].request; !must(request.Arrived(partition)); {
	}
	if b := ch.receiveBuf; !slices.Equal(b.partition(b.memory, partition, partitions), b.partition(b.image(m.received()), partition, partitions)) {
		p.failf("partition %d of %v has arrived with wrong bytes", partition, m)
	}
}
