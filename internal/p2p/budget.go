package p2p

import (
	"slices"

	"github.com/highball-mpi/highball/internal/datatype"
)

// maxBuffered is the longest message that a receiver holds for a receive yet to come. Programs
// that lean on buffering expect about as much from other libraries.
const maxBuffered = 64 << 10

// A budget bounds the unexpected data that a process holds.
//
// Three quarters of it go to peers as shares of credit. Every peer starts with an equal small
// share, which both sides work out, so the first message needs no handshake. A peer that runs
// out has its share doubled while there is budget left. The rest is a reserve, in which an idle
// process buffers the data of rendezvous messages that have not matched.
type budget struct {
	limit       int
	firstShare  int
	granted     int // the sum of all shares, those of peers not yet met too
	reserveUsed int
	held, peak  int           // charged for the data that is here
	most        int           // the cap on limit, which Relieve gives
	pledged     int           // idle credit that Relieve has given out a second time
	reclaimed   bool          // Relieve has done so, which it does only once
	overdrawn   bool          // the first holders of that credit have spent it too
	bufferable  list[Message] // the RTSs whose data may be buffered
}

func newBudget(limit, processes int) budget {
	const ampleShare = 512 << 10
	others := max(processes-1, 1)
	first := min(limit/2/others, ampleShare)
	return budget{limit: limit, firstShare: first, granted: first * others}
}

// hold charges the budget for a message. Credit can't be taken back, so if peers spend what Relieve
// has counted as free, the budget grows, and the diagnosis hears of it.
func (e *Engine) hold(size int) {
	b := &e.budget
	b.held += int(charge(size))
	if b.peak = max(b.peak, b.held); b.held > b.limit && b.pledged > 0 {
		b.grow()
		b.overdrawn = true
		e.tasks.schedule(&Task{Advance: e.stalls.Report})
	}
}

// grow doubles the limit, as far as it may, and returns the room that is gained.
func (b *budget) grow() int {
	more := max(min(max(b.limit, leastRelief), b.most-b.limit), 0)
	b.limit += more
	b.granted += b.pledged
	more, b.pledged = more-b.pledged, 0
	return more
}

// bufferUnmatched takes in the data of unmatched rendezvous messages, oldest first, as far as the budget goes.
// Their sends then complete, as they would have with credit.
func (e *Engine) bufferUnmatched() (began bool) {
	const batch = 64 // a receive that comes soon should not find all the work begun
	b := &e.budget
	for range batch {
		m := b.bufferable.first()
		if m == nil || b.granted+b.reserveUsed+int(charge(m.size)) > b.limit {
			break
		}
		b.bufferable.remove(&m.bufferNode)
		b.reserveUsed += int(charge(m.size))
		e.hold(m.size)
		e.spare.attachBuffer(m)
		e.buffer(m)
		began = true
	}
	return began
}

func (e *Engine) buffer(m *Message) {
	if m.from == nil {
		send := m.partner
		send.buf.Pack(m.data, 0)
		m.form, m.partner = onReserve, nil
		e.completeSend(send)
		return
	}
	m.form = buffering
	r := &Request{buf: datatype.Bytes(m.data), env: m.env, peer: m.from}
	r.Task = &Task{Advance: func() {
		if r.Status.Err != nil {
			e.unbuffer(m)
			return
		}
		m.form = onReserve
		if m.partner != nil {
			e.consume(m, m.partner)
		}
	}}
	e.startReceiving(r, m.sendID, m.size, m.address)
}

// unbuffer turns a message whose data will never come, as its sender has failed, back into an RTS.
func (e *Engine) unbuffer(m *Message) {
	e.budget.held -= int(charge(m.size))
	e.budget.reserveUsed -= int(charge(m.size))
	if m.form = withSender; m.partner != nil {
		e.failReceive(m.partner)
	}
}

// Relieve makes room for rendezvous messages that lack only credit, because the program can't go on until
// they are taken in. It first counts the credit that idle peers are not using as free. After
// that it doubles the budget, up to most.
func (e *Engine) Relieve(most int) {
	b := &e.budget
	b.most = most
	more := b.idleCredit()
	if more == 0 {
		more = b.grow()
	} else {
		more = max(min(more, most-b.limit), 0) // the cap must hold even if all of it is spent twice
		b.granted -= more
		b.pledged, b.reclaimed = more, true
	}
	// Room that the waiting messages do not need goes to their senders as credit, so that their next are eager.
	var starved []*peer
	for m := range b.bufferable.all {
		if more -= int(charge(m.size)); m.from != nil && !slices.Contains(starved, m.from) {
			starved = append(starved, m.from)
		}
	}
	for _, p := range starved {
		if share := more / len(starved); share > 0 {
			p.share += share
			b.granted += share
			e.oweCredit(p)
		}
	}
	e.changed = true
	e.bufferUnmatched()
}

const leastRelief = 4 * maxBuffered

// idleCredit returns how much of the budget is given out but holds nothing, if it is worth taking.
func (b *budget) idleCredit() int {
	if idle := b.limit - b.held; !b.reclaimed && idle >= leastRelief {
		return idle
	}
	return 0
}
