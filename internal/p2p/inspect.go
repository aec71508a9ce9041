package p2p

import (
	"cmp"
	"slices"
	"time"

	"github.com/highball-mpi/highball/internal/transport"
)

// An Inspection is the state of an engine, as far as it bears on why a job is stuck.
type Inspection struct {
	Waits []InspectedWait
	// Steps are the transfers of collectives that go on by themselves, and may send at any time.
	Steps []Pending
	// Others are receives and sends that a polling loop may also be waiting for, one for each peer.
	Others []Pending
	// Locks are those that the process holds on windows.
	Locks []Pending
	Peers []InspectedPeer

	// Restless says that something can happen here with no word from outside.
	Restless bool
	Polls    uint64

	Budget, Held int
	WouldGrow    bool // Relieve would have to raise the budget
	Overdrawn    bool // the budget has had to grow by itself
}

// An InspectedWait ends when all of any one alternative have happened.
type InspectedWait struct {
	Serial        uint64
	Waited        time.Duration
	Caller        any
	Open, Polling bool
	Alternatives  [][]Pending
}

// A Pending is something that only a peer can bring about, or a message that nobody has asked for.
type Pending struct {
	Kind PendingKind
	Peer int // a process, or AnySource
	Envelope
	Signature Signature
	Size      int
	Count     int  // of unreceived messages with this envelope
	Starved   bool // a send that the receiver would take in, if it had the budget
	Ticket    Ticket
}

// A Ticket is a place in the line for a window's lock.
type Ticket struct {
	Exclusive bool
	Placed    bool   // Turn is known
	Turn      uint32 // how many exclusive claims came before
}

// A PendingKind says what is awaited.
type PendingKind uint8

// The kinds of Pending.
const (
	PendingMessage    PendingKind = iota // a message, for a receive or a probe
	PendingMatch                         // a receive, for a send
	PendingPost                          // a post in shared memory
	PendingLock                          // the lock of its part of a window
	PendingExposure                      // the start of its exposure epoch
	PendingCompletion                    // the end of its access epoch
	PendingTransfer                      // frames from its engine, which need nothing of its program
	PendingLost                          // nothing that the engine knows of, which is our fault; the peer is this process
)

// An InspectedPeer is the state of the link to one peer. Sent and Received are in the link's own
// units; nothing is in flight if each end has received what the other has sent, and neither is Busy.
type InspectedPeer struct {
	ID             int
	Sent, Received uint64
	Arrived        uint64 // bytes of long messages from it, whose frames are not counted
	Busy           bool
	Queued, Open   int // sends that wait for room, and transfers
	Credit, Share  int
	Link           string
}

// Inspect describes the engine. Waits that have not described themselves make it Restless.
func (e *Engine) Inspect() *Inspection {
	e.forgetLapsedPolling()
	began := e.transport.Now()
	in := &Inspection{Polls: e.polls, Budget: e.budget.limit, Held: e.budget.held, WouldGrow: e.budget.idleCredit() == 0, Overdrawn: e.budget.overdrawn,
		Restless: len(e.described) < e.waiters || e.tasks.running > 0 || len(e.tasks.ready)+len(e.tasks.postponed) > 0}
	in.Restless = in.Restless || e.ioTasks.open > e.ioTasks.resting
	waits := slices.Clip(e.described)
	if e.polled != nil && e.pollsToNote == 0 {
		waits = append(waits, e.polled)
	}
	work := e.surveyWork(waits)
	if in.Steps = work.steps; e.polled != nil {
		in.Others = work.others
	}
	for _, s := range waits {
		in.Waits = append(in.Waits, e.inspectWait(s, work, in.Restless))
	}
	in.Peers = e.inspectPeers(work.moving)
	if e.service != nil {
		e.service.Inspect(in)
	}
	e.inspectionTook = e.transport.Now() - began
	return in
}

// mostListed bounds the lists of an inspection that serve only to explain.
const mostListed = 32

// openRequests yields the posted receives, and the sends and transfers in progress.
func (e *Engine) openRequests(yield func(*Request) bool) {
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
		toSelf -= p.queued
		for r := range p.backlog.all {
			if !yield(r) {
				return
			}
		}
	}
	if toSelf == 0 { // which spares a walk through what may be millions of messages
		return
	}
	for m := range e.unexpected.exact.all {
		if m.from == nil && m.form == withSender && !yield(m.partner) {
			return
		}
	}
}

func (e *Engine) inspectPeers(moving map[*peer]bool) (peers []InspectedPeer) {
	for _, p := range e.peers.all {
		c := &p.credit
		i := InspectedPeer{ID: p.id, Sent: p.sent, Received: p.received, Arrived: p.arrived, Busy: p.busy || moving[p],
			Queued: p.queued, Open: p.needs, Credit: int(c.limit - c.spent), Share: p.share}
		if link, ok := p.link.(transport.Describer); ok {
			i.Link = link.Describe()
		}
		peers = append(peers, i)
	}
	slices.SortFunc(peers, func(a, b InspectedPeer) int { return a.ID - b.ID })
	return peers
}

// InspectUnreceived returns the oldest message from each sender, tag and context. It takes long
// if there are many.
func (e *Engine) InspectUnreceived() (messages []Pending) {
	var oldest []*Message
	for i := range e.unexpected.exact.slots {
		if m := e.unexpected.exact.slots[i].queue.first(); m != nil {
			oldest = append(oldest, m)
		}
	}
	slices.SortFunc(oldest, func(a, b *Message) int { return cmp.Compare(a.order, b.order) })
	for _, m := range oldest[:min(len(oldest), mostListed)] {
		p := Pending{Peer: e.self, Envelope: m.env, Signature: m.signature, Size: m.size}
		if m.from != nil {
			p.Peer = m.from.id
		}
		for range e.unexpected.exact.queue(m.env).all {
			p.Count++
		}
		messages = append(messages, p)
	}
	return messages
}
