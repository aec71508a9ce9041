package p2p

import (
	"slices"

	"github.com/highball-mpi/highball/internal/mpierr"
	"github.com/highball-mpi/highball/internal/transport"
)

// A process of another job is an outsider. Its id is the job's size or more, and means something
// only here. It differs from other peers in two ways: its first credit is granted rather than
// worked out, and it may end before this process does.

// A span is the ids from first up to end.
type span struct{ first, end int }

func (s span) holds(id int) bool { return s.first <= id && id < s.end }

// IsRemote reports whether a process belongs to another job. It needs no lock.
func (e *Engine) IsRemote(process int) bool { return process >= e.size }

// welcome gives a new outsider credit for a few small messages, if the budget has that much.
func (e *Engine) welcome(p *peer) {
	const usualMessage = 4 << 10
	e.growShare(p, usualMessage)
}

// HasEnded reports whether a process belongs to a job that has ended.
func (e *Engine) HasEnded(id int) bool {
	return slices.ContainsFunc(e.ended, func(s span) bool { return s.holds(id) })
}

// Forget gives up the outsiders with count ids from first, whose job has ended. hangUp delivers what
// they have sent, and closes their links. Their messages can still be received, if the data is here.
// Whatever else needs one of them fails or is deserted, now or when it is started.
func (e *Engine) Forget(first, count int, hangUp func(transport.Sink)) {
	hangUp((*inbox)(e))
	ended := span{first, first + count}
	if last := len(e.ended) - 1; last >= 0 && e.ended[last].end == first {
		e.ended[last].end = ended.end
	} else {
		e.ended = append(e.ended, ended)
	}
	for _, r := range slices.Collect(e.posted.all) {
		if ended.holds(int(r.from)) {
			e.posted.remove(r)
			e.forgetPosted(r)
			e.desertReceive(r)
		}
	}
	for _, m := range slices.Collect(e.budget.bufferable.all) {
		if m.from != nil && ended.holds(m.from.id) {
			e.budget.bufferable.remove(&m.bufferPlace)
		}
	}
	for id, p := range e.peers.all {
		if ended.holds(id) {
			e.bury(p)
		}
	}
	e.busy = slices.DeleteFunc(e.busy, func(p *peer) bool { return p.ended })
	e.awaited = slices.DeleteFunc(e.awaited, func(p *peer) bool { return p.ended })
	e.news = true
}

// bury fails the requests that depend on p, and leaves of it what its unreceived messages need.
func (e *Engine) bury(p *peer) {
	for r := p.owing.first(); r != nil; r = p.owing.first() {
		r.clearDebt()
	}
	for r := p.moving.first(); r != nil; r = p.moving.first() {
		p.moving.remove(&r.place)
	}
	for r := p.backlog.first(); r != nil; r = p.backlog.first() {
		p.backlog.remove(&r.place)
		e.desertSend(r)
	}
	for _, r := range e.rendezvous.requests {
		switch {
		case r == nil || r.peer != p:
		case r.stage == rtsSent && r.flags&cancelAsked != 0:
			e.onCancelled(r)
		case r.stage == rtsSent:
			e.rendezvous.remove(r)
			e.desertSend(r)
		default:
			r.Status.Size, r.Status.Err = 0, errEnded()
			e.closeRendezvous(r)
		}
	}
	e.budget.granted -= p.share
	delete(e.peers.all, p.id)
	if e.peers.recentPeer(p.id) == p {
		e.peers.recent[p.id%len(e.peers.recent)] = nil
	}
	*p = *endedPeer(p.id)
}

// endedPeer has no credit and no room, so every send to it comes to sendToPeer.
func endedPeer(id int) *peer {
	p := &peer{id: id, ended: true, link: transport.Closed{}.Link(id)}
	p.credit.renewAt = ^uint64(0)
	return p
}

func errEnded() error {
	return mpierr.New(mpierr.ProcAborted, "the other process belongs to a job that has ended")
}

func (e *Engine) failReceive(r *Request) {
	r.Status = Status{Source: r.env.Source, Tag: r.env.Tag, Err: errEnded()}
	e.Complete(r)
}

// BlockedByBudget reports whether an outsider has offered a message that only the budget keeps out.
func (e *Engine) BlockedByBudget() bool {
	for m := range e.budget.bufferable.all {
		if m.from != nil && e.IsRemote(m.from.id) {
			return true
		}
	}
	return false
}

// unbuffer turns a message whose data will never come back into an offer.
func (e *Engine) unbuffer(m *Message) {
	e.budget.held -= int(charge(m.size))
	e.budget.reserveUsed -= int(charge(m.size))
	if m.form = withSender; m.partner != nil {
		e.failReceive(m.partner)
	}
}

// Drain waits until no send or receive is open in the contexts that inside picks out.
func (e *Engine) Drain(inside func(context uint64) bool) {
	open := func(yield func(*Request) bool) {
		for r := range e.openRequests {
			if inside(r.env.Context) && !yield(r) {
				return
			}
		}
	}
	e.WaitFor(func() bool {
		for range open {
			return false
		}
		return true
	}, func(s *Stall) { s.Requests = slices.Collect(open) })
}
