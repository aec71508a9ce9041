package progtest

import (
	"context"
	"fmt"
	"slices"
	"sync/atomic"

	"github.com/highball-mpi/highball/internal/comm"
	"github.com/highball-mpi/highball/internal/mpierr"
)

// A route is a sender and a receiver, by their ranks in a communicator.
type route struct {
	*communicator
	from, to int
}

func (g *generator) route() route {
	c := g.communicator()
	from := g.IntN(len(c.members))
	return route{c, from, (from + g.distance(c)) % len(c.members)}
}

// distance draws how many places on a message goes, which is seldom 0.
func (g *generator) distance(c *communicator) int {
	if len(c.members) == 1 || g.oneIn(8) {
		return 0
	}
	return 1 + g.IntN(len(c.members)-1)
}

func (r route) sender() int   { return r.members[r.from] }
func (r route) receiver() int { return r.members[r.to] }

// A message is what both ends know of one. Receives are posted in the order in which their
// messages are sent, or else by tags that tell them apart, so each is meant for one message.
type message struct {
	route
	tag, size, room           int
	key                       uint64 // decides its bytes
	mode                      comm.Mode
	sendLayout, receiveLayout layout
	anyTag                    bool // its receive has a wildcard

	asked *atomic.Bool // its receive may have been posted
}

func (g *generator) message(r route, size int) *message {
	m := &message{
		route: r, tag: g.IntN(sharedTags), size: size, room: size + g.IntN(3), key: g.Uint64(),
		sendLayout: g.layout(), receiveLayout: g.layout(), anyTag: g.oneIn(3), asked: new(atomic.Bool),
	}
	if !g.calm {
		m.mode = pick(g.chance, comm.Standard, comm.Standard, comm.Synchronous, comm.Buffered)
	}
	return m
}

func (m *message) String() string {
	return fmt.Sprintf("the message of %d bytes from %d to %d with tag %d on communicator %d", m.size, m.from, m.to, m.tag, m.index)
}

func (m *message) data() []byte { return randomBytes(m.key, m.size) }

// received returns the bytes that fit the receive.
func (m *message) received() []byte { return m.data()[:min(m.size, m.room)] }

func (m *message) receiveTag() int {
	if m.anyTag {
		return comm.AnyTag
	}
	return m.tag
}

func (m *message) status() comm.Status {
	status := comm.Status{Source: int32(m.from), Tag: int32(m.tag), Size: m.size}
	if m.size > m.room {
		status.Size, status.Err = m.room, mpierr.Truncate
	}
	return status
}

// sending fills buf, and returns the operation that sends it. A send that completes too early
// shows, because its buffer is then wiped.
func (p *player) sending(kind requestKind, m *message, buf *buffer) *operation {
	if buf.set(m.data()); m.mode == comm.Buffered && m.size >= neverHeld {
		p.bulky = append(p.bulky, m)
	}
	return &operation{kind: kind, want: emptyStatus, verify: func() {
		if m.mode == comm.Synchronous && !m.asked.Load() {
			p.failf("the synchronous send of %v completed before its receive", m)
		}
		clear(buf.memory)
	}}
}

// receiving returns the operation that receives into buf, which the caller is about to start.
func (p *player) receiving(kind requestKind, m *message, buf *buffer) *operation {
	m.asked.Store(true)
	return &operation{kind: kind, want: m.status(), verify: func() { p.expectData(m, buf) }}
}

func (p *player) expectData(m *message, buf *buffer) {
	if !buf.holds(m.received()) {
		p.failf("wrong bytes from %v", m)
	}
}

// send sends m in one of many ways. It blocks only if mayWait is set.
func (p *player) send(m *message, mayWait bool) {
	kind := map[comm.Mode]requestKind{comm.Standard: isend, comm.Synchronous: issend, comm.Buffered: ibsend}[m.mode]
	if m.from == m.to {
		kind, mayWait = isendToSelf, false
	}
	c, buf := p.comm(m.communicator), newBuffer(m.sendLayout, m.size)
	op := p.sending(kind, m, buf)
	switch {
	case (mayWait || m.mode == comm.Buffered) && p.oneIn(3):
		p.returned(op, emptyStatus, c.Send(buf.Buffer, m.to, m.tag, m.mode))
		return
	default:
		op.request = must(c.Isend(buf.Buffer, m.to, m.tag, m.mode))
	}
	if p.oneIn(10) {
		p.check(op.request.Free())
	} else if p.started(op); mayWait {
		p.maybeFinish(op)
	}
}

// receive receives m in one of many ways. It blocks only if mayWait is set.
func (p *player) receive(m *message, mayWait bool) {
	c, buf := p.comm(m.communicator), newBuffer(m.receiveLayout, m.room)
	if mayWait && p.oneIn(5) {
		p.receiveMatched(m, buf)
		return
	}
	if mayWait && p.oneIn(8) {
		p.probe(m)
	}
	op := p.receiving(irecv, m, buf)
	if m.size > m.room {
		op.kind = irecvTruncated
	}
	if mayWait && p.oneIn(3) {
		p.receiveBlocking(op, m, buf)
		return
	}
	op.request = must(c.Irecv(buf.Buffer, m.from, m.receiveTag()))
	if !p.config.Blocking && p.oneIn(20) {
		p.check(op.request.Free())
		p.atEnd = append(p.atEnd, func() { p.awaitData(m, buf) })
	} else if p.started(op); mayWait {
		p.maybeFinish(op)
	}
}

func (p *player) receiveBlocking(op *operation, m *message, buf *buffer) {
	c := p.comm(m.communicator)
	status, err := c.Recv(buf.Buffer, m.from, m.receiveTag())
	p.returned(op, status, err)
}

// awaitData polls until a receive whose request was freed has filled its buffer.
func (p *player) awaitData(m *message, buf *buffer) {
	e, want := p.process.World().Engine(), buf.image(m.received())
	e.Lock()
	for !slices.Equal(buf.memory, want) {
		e.Progress()
	}
	e.Unlock()
}

func (p *player) probe(m *message) {
	c := p.comm(m.communicator)
	var status comm.Status
	var err error
	if p.polls() {
		for found := false; !found && err == nil; {
			status, found, err = c.Iprobe(m.from, m.receiveTag())
		}
	} else {
		status, err = c.Probe(context.Background(), m.from, m.receiveTag())
	}
	p.expectProbed(m, must(status, err))
}

func (p *player) expectProbed(m *message, status comm.Status) {
	if status != (comm.Status{Source: int32(m.from), Tag: int32(m.tag), Size: m.size}) {
		p.failf("a probe for %v found %+v", m, status)
	}
}

func (p *player) receiveMatched(m *message, buf *buffer) {
	c, op := p.comm(m.communicator), p.receiving(imrecv, m, buf)
	var matched comm.Message
	for polls := p.polls(); matched.IsNull(); {
		if polls {
			matched = must(c.Improbe(m.from, m.receiveTag()))
		} else {
			matched = must(c.Mprobe(context.Background(), m.from, m.receiveTag()))
		}
	}
	p.expectProbed(m, matched.Status())
	_, _, err := c.Iprobe(m.from, m.tag) // a pass of progress, while the message is out of matching
	if p.check(err); p.oneIn(4) {
		status, err := matched.Recv(buf.Buffer)
		p.returned(op, status, err)
		return
	}
	op.request = must(matched.Irecv(buf.Buffer))
	p.maybeFinish(p.started(op))
}
