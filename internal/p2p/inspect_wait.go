package p2p

import (
	"maps"
	"slices"
)

// openWork is what the open requests wait for, sorted in the ways that an inspection needs.
type openWork struct {
	parts  map[*Request][]Pending // by the standing request that they serve, if that is waited for
	moving map[*peer]bool         // the peers with a transfer under way
	steps  []Pending              // see Inspection
	others []Pending
	sends  []Pending // the first few that wait for a receive
	tasks  []Pending // whatever would advance a task, one of each kind for a peer
}

func (e *Engine) surveyWork(waits []*Stall) *openWork {
	w := &openWork{parts: map[*Request][]Pending{}, moving: map[*peer]bool{}}
	for _, s := range waits {
		for _, r := range slices.Concat(s.Requests, s.Also) {
			if r.stage == compound {
				w.parts[r] = nil
			}
		}
	}
	named, stepping, tasked := map[int]bool{}, map[*peer]bool{}, map[Pending]bool{}
	for r := range e.openRequests {
		pending := e.pendingOf(r)
		for task := r.Task; task != nil && task.For != nil; task = task.For.Task {
			if parts, awaited := w.parts[task.For]; awaited {
				w.parts[task.For] = append(parts, pending)
			}
		}
		if pending.Kind == PendingTransfer {
			// A transfer may take any time, and its task then goes on.
			if w.moving[r.peer] = true; r.Task != nil && !stepping[r.peer] {
				stepping[r.peer], w.steps = true, append(w.steps, pending)
			}
			continue
		}
		if r.Task != nil && r.Task.Unattended {
			w.steps = append(w.steps, pending)
		}
		if alike := pending.likeness(); r.Task != nil && !tasked[alike] {
			tasked[alike], w.tasks = true, append(w.tasks, pending)
		}
		if pending.Kind == PendingMatch && len(w.sends) < mostListed {
			w.sends = append(w.sends, pending)
		}
		if !named[pending.Peer] {
			named[pending.Peer], w.others = true, append(w.others, pending)
		}
	}
	w.steps = abridge(w.steps, mostSteps)
	return w
}

// mostSteps keeps a snapshot small, however many collectives are open. It is more than mostListed,
// since a report looks among the steps for the ranks that have begun a collective.
const mostSteps = 1024

// likeness is equal for things that the same processes can bring about in the same way.
func (p Pending) likeness() Pending {
	alike := Pending{Peer: p.Peer, Starved: p.Starved}
	if p.Peer == AnySource {
		alike.Context = p.Context
	}
	if p.Kind == PendingTransfer {
		alike.Kind = p.Kind
	}
	return alike
}

// pendingOf returns what a send or receive that is not done waits for.
func (e *Engine) pendingOf(r *Request) Pending {
	p := Pending{Peer: int(r.from), Envelope: r.env, Signature: r.Signature, Size: r.buf.Size()}
	switch {
	case r.stage == posted || r.stage == deserted && r.peer == nil:
	case r.stage == rtsSent && r.debt == noDebt || r.stage == deserted:
		if p.Kind, p.Peer, p.Starved = PendingMatch, e.self, r.starved; r.peer != nil {
			p.Peer = r.peer.id
		}
	default:
		return r.peer.transferring()
	}
	return p
}

func (p *peer) transferring() Pending { return Pending{Kind: PendingTransfer, Peer: p.id} }

// needsOf returns what must all happen before r is done. It reports false if r is not
// known to be served by anything.
func (e *Engine) needsOf(r *Request, w *openWork) (needs []Pending, known bool) {
	switch {
	case r.stage == unused || r.stage == external || r.stage == done:
		return nil, true
	case r.stage == compound && r.peer == nil:
		return w.parts[r], len(w.parts[r]) > 0
	}
	return []Pending{e.pendingOf(r)}, true
}

// lastHopes returns the things of which any one might still end a wait that nothing is known to
// serve. Unless frames are due, the engine has lost track of that wait.
func (e *Engine) lastHopes(w *openWork) (hopes []Pending) {
	for _, id := range slices.Sorted(maps.Keys(e.peers.all)) {
		if p := e.peers.all[id]; p.busy || w.moving[p] || p.stream != nil && p.stream.expected > 0 {
			hopes = append(hopes, p.transferring())
		}
	}
	if hopes == nil {
		hopes = []Pending{{Kind: PendingLost, Peer: e.self}}
	}
	return append(hopes, w.tasks...)
}

func (e *Engine) inspectWait(s *Stall, work *openWork, restless bool) InspectedWait {
	w := InspectedWait{Serial: s.serial, Waited: e.transport.Now() - s.since, Caller: s.caller, Open: s.Open, Polling: s.polling}
	// An alternative with nothing pending is one that may happen at any moment.
	var also []Pending
	either := func(all ...Pending) {
		w.Alternatives = append(w.Alternatives, abridge(slices.Concat(all, also), mostListed))
	}
	for _, r := range s.Also {
		needs, _ := e.needsOf(r, work)
		also = append(also, needs...)
	}
	unserved := s.allSends && work.sends == nil
	for _, r := range s.Requests {
		if needs, known := e.needsOf(r, work); known {
			either(needs...)
		} else {
			unserved = true
		}
	}
	for _, p := range s.Probes {
		if e.unexpected.first(p.Envelope) != nil {
			either()
		} else {
			either(Pending{Peer: p.From, Envelope: p.Envelope})
		}
	}
	if s.word != nil && !s.word.Met() {
		either(Pending{Kind: PendingPost, Peer: s.word.from, Envelope: s.word.about})
	}
	if s.Needs != nil {
		either(s.Needs()...)
	}
	if s.allSends && work.sends != nil {
		either(work.sends...)
	}
	if unserved && !restless {
		for _, hope := range e.lastHopes(work) {
			either(hope)
		}
	} else if unserved || w.Alternatives == nil {
		either()
	}
	return w
}

// abridge keeps the first `most` of some pending things, and of the rest those that name another peer.
func abridge(all []Pending, most int) []Pending {
	if len(all) <= most {
		return all
	}
	seen, listed := map[Pending]bool{}, 0
	return slices.DeleteFunc(all, func(p Pending) bool {
		alike := p.likeness()
		drop := seen[alike] && listed >= most
		seen[alike], listed = true, listed+1
		return drop
	})
}
