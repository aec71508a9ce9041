package p2p

import (
	"time"

	"github.com/highball-mpi/highball/internal/p2p/stall"
	"github.com/highball-mpi/highball/internal/transport"
)

// A View reads an engine's requests, messages and peers, and changes nothing. It needs the engine's lock.
type View struct{ e *Engine }

// View returns a view of the engine. It needs no lock.
func (e *Engine) View() View { return View{e} }

// Stalls returns the tracker of the waits that last.
func (e *Engine) Stalls() *stall.Tracker[*Request] { return &e.stalls }

// Now reads the transport's clock.
func (v View) Now() time.Duration { return v.e.transport.Now() }

// Working reports whether something can happen here with no word from a peer.
func (v View) Working() bool {
	q := &v.e.tasks
	return q.running+len(q.ready)+len(q.postponed)+v.e.workers.running > 0
}

// Requests yields the open requests: posted receives, and sends and rendezvous in progress.
func (v View) Requests(yield func(*Request) bool) {
	e := v.e
	for r := range e.posted.all {
		if !yield(r) {
			return
		}
	}
	toSelf := e.openSends
	for _, r := range e.rendezvous.requests {
		if r != nil && r.stage != receiving {
			toSelf--
		}
		if r != nil && !yield(r) {
			return
		}
	}
	for _, p := range e.busy {
		for r := range p.backlog.all {
			if toSelf--; !yield(r) {
				return
			}
		}
	}
	if toSelf == 0 { // which spares a walk through what may be millions of messages
		return
	}
	for m := range e.unexpected.all {
		if m.from == nil && m.form == withSender && !yield(m.partner) {
			return
		}
	}
}

func (r *Request) isOpen() bool { return posted <= r.stage && r.stage <= receiving }

// IsSend reports whether r is a send that is not done.
func (r *Request) IsSend() bool {
	return r.stage == queued || r.stage == rtsSent || r.stage == sending || r.stage == orphaned && r.peer != nil
}

// IsCompound reports whether r has been given to Begin, and is not done.
func (r *Request) IsCompound() bool { return r.stage == compound && r.peer == nil }

// Context returns the context of an open send or receive.
func (r *Request) Context() uint64 { return r.env.Context }

// peerOf returns the process that r depends on, or AnySource.
func (e *Engine) peerOf(r *Request) int {
	switch {
	case r.stage == posted || r.stage == orphaned && r.peer == nil:
		return int(r.from)
	case r.stage == rtsSent && r.peer == nil:
		return e.self
	case r.stage == unused || r.stage == external || r.stage == done || r.peer == nil:
		return AnySource
	}
	return r.peer.id
}

// Need returns what a send or a receive waits for. It reports false for any other request, and for one that is done.
func (v View) Need(r *Request) (stall.Need, bool) {
	switch {
	case r.stage == unused || r.stage == external || r.stage == done || r.IsCompound():
		return stall.Need{}, false
	case r.stage != posted && r.stage != orphaned && (r.stage != rtsSent || r.debt != noDebt):
		return stall.Need{Kind: stall.Transfer, Peer: r.peer.id}, true
	}
	need := r.env.Need(v.e.peerOf(r))
	if need.Signature, need.Size = uint32(r.Signature), r.buf.Size(); r.IsSend() {
		need.Kind, need.Starved = stall.Match, r.starved
	}
	return need, true
}

// Need returns the need for a message with this envelope from a process, or from AnySource.
func (env Envelope) Need(from int) stall.Need {
	return stall.Need{Peer: from, Context: env.Context, Source: env.Source, Tag: env.Tag}
}

// EnvelopeOf is the inverse of Envelope.Need.
func EnvelopeOf(n stall.Need) Envelope { return Envelope{n.Context, n.Source, n.Tag} }

// Unreceived yields the oldest unexpected message with each envelope, in no order.
func (v View) Unreceived(yield func(Envelope, Signature) bool) {
	slots := v.e.unexpected.hashed().slots
	for i := range slots {
		if m := slots[i].queue.first(); m != nil && !yield(m.env, m.signature) {
			return
		}
	}
}

// UnreceivedCost says how many steps Unreceived would take to find anything.
func (v View) UnreceivedCost() int {
	if v.e.unexpected.count == 0 {
		return 0
	}
	return len(v.e.unexpected.hashed().slots)
}

// DescribeUnreceived takes an envelope from Unreceived. It returns its oldest message, that one's
// place in the order of arrival, and the number of messages.
func (v View) DescribeUnreceived(env Envelope) (oldest stall.Need, arrival uint64, count int) {
	queue := v.e.unexpected.exact.queue(env)
	for range queue.all {
		count++
	}
	m := queue.first()
	oldest = env.Need(v.e.self)
	if oldest.Signature, oldest.Size = uint32(m.signature), m.size; m.from != nil {
		oldest.Peer = m.from.id
	}
	return oldest, m.order, count
}

// BlockedByBudget yields the sender of each pending send that a larger budget here would complete.
func (v View) BlockedByBudget(yield func(peer int) bool) {
	for m := range v.e.budget.bufferable.all {
		if m.from != nil && !yield(m.from.id) {
			return
		}
	}
}

// A BudgetState describes the budget for unexpected messages, in bytes.
type BudgetState struct {
	Limit, Granted, Held, Peak int
	WouldGrow                  bool // Relieve would have to raise the limit
	Overdrawn                  bool // the limit has had to grow by itself
}

// Budget returns the state of the budget.
func (v View) Budget() BudgetState {
	b := &v.e.budget
	return BudgetState{b.limit, b.granted + b.reserveUsed, b.held, b.peak, b.idleCredit() == 0, b.overdrawn}
}

// A PeerState describes the link to one peer.
type PeerState struct {
	ID             int
	Sent, Received uint64              // frames, other than those with a rendezvous's data
	Arrived        uint64              // bytes of that data from it
	Owed           bool                // frames or data wait to be sent to it
	Expected       bool                // the Extension waits for an answer from it
	Queued, Open   int                 // sends that wait for room, and requests that depend on its progress
	Credit, Share  int                 // bytes that we may still send it eagerly, and its share of our budget
	Link           transport.Describer // may be nil
}

// Peers yields the peers that have a link, in no order.
func (v View) Peers(yield func(PeerState) bool) {
	for _, p := range v.e.peers.all {
		s := PeerState{ID: p.id, Sent: p.sent, Received: p.received, Arrived: p.arrived, Owed: p.busy, Expected: p.port != nil && p.port.expected > 0,
			Queued: p.queued, Open: p.needs, Credit: int(p.credit.limit - p.credit.spent), Share: p.share}
		if s.Link, _ = p.link.(transport.Describer); !yield(s) {
			return
		}
	}
}

// Gauges are an engine's levels and totals. They are worked out when asked for, from state that
// the protocol keeps anyway.
type Gauges struct {
	Budget                                             BudgetState
	Unexpected, UnexpectedTotal                        uint64
	Posted, OpenSends, StarvedSends, Rendezvous, Peers uint64
	Shared, Network                                    Volume
}

// A Volume is the traffic on one kind of link, in bytes.
type Volume struct {
	Eager                              uint64 // as charged to credit
	RendezvousSent, RendezvousReceived uint64
}

// Gauges takes time in proportion to the posted receives and the peers.
func (v View) Gauges() Gauges {
	e := v.e
	g := Gauges{Budget: v.Budget(), Unexpected: uint64(e.unexpected.count), UnexpectedTotal: e.unexpected.serial, OpenSends: uint64(e.openSends), StarvedSends: uint64(e.starving),
		Rendezvous: uint64(e.rendezvous.open), Peers: uint64(len(e.peers.all))}
	for range e.posted.all {
		g.Posted++
	}
	for _, p := range e.peers.all {
		volume := &g.Network
		if p.neighbour != nil {
			volume = &g.Shared
		}
		volume.Eager += p.credit.spent
		volume.RendezvousSent += p.rendezvousSent
		volume.RendezvousReceived += p.rendezvousReceived
	}
	return g
}
