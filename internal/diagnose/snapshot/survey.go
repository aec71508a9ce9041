package snapshot

import (
	"cmp"
	"slices"

	"github.com/highball-mpi/highball/internal/p2p"
	"github.com/highball-mpi/highball/internal/p2p/stall"
)

// These keep a snapshot small. Steps get more room, since a report looks among them for the ranks
// that have begun a collective.
const mostListed, mostSteps = 32, 1024

// A survey is what an engine's waits and open requests need, in the engine's own terms.
type survey struct {
	engine   *p2p.Engine
	restless bool // something can happen with no word from a peer
	peers    []p2p.PeerState
	waits    []wait

	parts  map[*p2p.Request][]stall.Need // of the compound requests that are waited for
	moving map[int]bool                  // the peers with a transfer under way
	steps  []stall.Need                  // of collectives that go on by themselves, and may send at any time
	others []stall.Need                  // that a polling loop may also be waiting for, one for each peer
	sends  []stall.Need                  // the first few that wait for a receive
	tasks  []stall.Need                  // whatever would advance a task, one of each kind for a peer
}

// A wait ends when all of any one alternative have happened. An empty one may happen at any moment.
type wait struct {
	*p2p.Stall
	alternatives [][]stall.Need
}

func newSurvey(e *p2p.Engine) *survey {
	stalls, all := e.Stalls().Stalls()
	s := &survey{engine: e, restless: !all || e.View().Working(), parts: map[*p2p.Request][]stall.Need{}, moving: map[int]bool{},
		peers: slices.SortedFunc(e.View().Peers, func(a, b p2p.PeerState) int { return cmp.Compare(a.ID, b.ID) })}
	for _, w := range stalls {
		for _, r := range slices.Concat(w.Requests, w.Also) {
			if r.IsCompound() {
				s.parts[r] = nil
			}
		}
	}
	if s.sortRequests(); len(stalls) == 0 || !stalls[len(stalls)-1].Polling {
		s.others = nil
	}
	for _, w := range stalls {
		s.waits = append(s.waits, wait{w, s.alternatives(w)})
	}
	return s
}

func (s *survey) sortRequests() {
	view := s.engine.View()
	named, stepping, tasked := map[int]bool{}, map[int]bool{}, map[stall.Need]bool{}
	for r := range view.Requests {
		need, _ := view.Need(r)
		for task := r.Task; task != nil && task.For != nil; task = task.For.Task {
			if parts, awaited := s.parts[task.For]; awaited {
				s.parts[task.For] = append(parts, need)
			}
		}
		if need.Kind == stall.Transfer {
			// A transfer may take any time, and its task then goes on.
			if s.moving[need.Peer] = true; r.Task != nil && !stepping[need.Peer] {
				stepping[need.Peer], s.steps = true, append(s.steps, need)
			}
			continue
		}
		if r.Task != nil && r.Task.Unattended {
			s.steps = append(s.steps, need)
		}
		if alike := likeness(need); r.Task != nil && !tasked[alike] {
			tasked[alike], s.tasks = true, append(s.tasks, need)
		}
		if need.Kind == stall.Match && len(s.sends) < mostListed {
			s.sends = append(s.sends, need)
		}
		if !named[need.Peer] {
			named[need.Peer], s.others = true, append(s.others, need)
		}
	}
	s.steps = abridge(s.steps, mostSteps)
}

// needsOf returns what must all happen before r is done. It reports false if nothing is known to work on r.
func (s *survey) needsOf(r *p2p.Request) (needs []stall.Need, known bool) {
	if need, ok := s.engine.View().Need(r); ok {
		return []stall.Need{need}, true
	}
	return s.parts[r], !r.IsCompound() || len(s.parts[r]) > 0
}

func (s *survey) alternatives(w *p2p.Stall) (alternatives [][]stall.Need) {
	var also []stall.Need
	for _, r := range w.Also {
		needs, _ := s.needsOf(r)
		also = append(also, needs...)
	}
	either := func(all ...stall.Need) {
		alternatives = append(alternatives, abridge(slices.Concat(all, also), mostListed))
	}
	unknown := w.AllSends && s.sends == nil
	for _, r := range w.Requests {
		if needs, known := s.needsOf(r); known {
			either(needs...)
		} else {
			unknown = true
		}
	}
	for _, probe := range w.Probes {
		if s.engine.Probe(p2p.EnvelopeOf(probe)) != nil {
			either()
		} else {
			either(probe)
		}
	}
	if w.Needs != nil {
		either(w.Needs()...)
	}
	if w.AllSends && s.sends != nil {
		either(s.sends...)
	}
	if unknown && !s.restless {
		for _, need := range s.fallbacks() {
			either(need)
		}
	} else if unknown || alternatives == nil {
		either()
	}
	return alternatives
}

// fallbacks returns the things of which any one might still end a wait that nothing is known to work
// on. Unless frames are due, the library has lost track of that wait.
func (s *survey) fallbacks() (needs []stall.Need) {
	for _, p := range s.peers {
		if p.Owed || p.Expected || s.moving[p.ID] {
			needs = append(needs, stall.Need{Kind: stall.Transfer, Peer: p.ID})
		}
	}
	if needs == nil {
		needs = []stall.Need{{Kind: stall.Lost, Peer: s.engine.Self()}}
	}
	return append(needs, s.tasks...)
}

// likeness is equal for needs that the same processes can meet in the same way.
func likeness(n stall.Need) stall.Need {
	alike := stall.Need{Peer: n.Peer, Starved: n.Starved}
	if n.Peer == p2p.AnySource {
		alike.Context = n.Context
	}
	if n.Kind == stall.Transfer {
		alike.Kind = n.Kind
	}
	return alike
}

// abridge keeps the first `most` needs, and of the rest those that name another peer.
func abridge(all []stall.Need, most int) []stall.Need {
	if len(all) <= most {
		return all
	}
	seen, listed := map[stall.Need]bool{}, 0
	return slices.DeleteFunc(all, func(n stall.Need) bool {
		alike := likeness(n)
		drop := seen[alike] && listed >= most
		seen[alike], listed = true, listed+1
		return drop
	})
}
