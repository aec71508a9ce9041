package diagnose

import (
	"maps"
	"slices"
)

// The criteria say which waits count as ones that can't end by themselves.
type criteria struct {
	threads   bool // those of ranks where another thread may call
	sessions  bool // those of ranks where one could only in a session of its own
	polling   bool
	starved   bool // sends that lack only credit
	transfers bool // data that is on its way
}

// A graph finds the largest set of ranks that wait only for each other.
//
// Every node starts out stuck, and is freed when enough of what it depends on is. A rank is free
// if any of its alternatives is, or any of its collectives can take a step; an alternative, if
// all of its needs are; a need, if any rank that could meet it is. A rank with no snapshot is free.
type graph struct {
	size    int
	ranks   map[int]*node
	senders map[side]*node // for receives from any source
	freed   []*node
}

// A side is a communicator, or one half of an intercommunicator.
type side struct {
	comm    uint64
	senders Run // the first of them
}

type node struct {
	awaits     int // how many more of its dependencies must be freed
	dependents []*node
}

// stuckAmong returns the ranks that are stuck, in order. It returns none if they are all finalizing.
func stuckAmong(snapshots map[int]*Snapshot, size int, l criteria) []int {
	snapshots = withHolders(snapshots)
	g := &graph{size: size, ranks: map[int]*node{}, senders: map[side]*node{}}
	for rank := range snapshots {
		g.ranks[rank] = &node{awaits: 1}
	}
	for rank, s := range snapshots {
		g.addRank(g.ranks[rank], s, l)
	}
	for len(g.freed) > 0 {
		n := g.freed[len(g.freed)-1]
		g.freed = g.freed[:len(g.freed)-1]
		for _, dependent := range n.dependents {
			g.release(dependent)
		}
	}
	stuck := slices.DeleteFunc(slices.Sorted(maps.Keys(snapshots)), func(rank int) bool { return g.ranks[rank].awaits <= 0 })
	if !slices.ContainsFunc(stuck, func(rank int) bool { return !snapshots[rank].Finalizing }) {
		return nil
	}
	return stuck
}

func (g *graph) release(n *node) {
	if n.awaits--; n.awaits == 0 {
		g.freed = append(g.freed, n)
	}
}

// depend has n released once on is freed; at once if there is no such node.
func (g *graph) depend(n, on *node) {
	if on == nil {
		g.release(n)
	} else {
		on.dependents = append(on.dependents, n)
	}
}

func (g *graph) addRank(n *node, s *Snapshot, l criteria) {
	if s.Finalizing { // it may go on, but it will help nobody
		return
	}
	if len(s.Waits) == 0 || s.Restless || !s.Solitary && !l.threads && (!s.OneCaller || !l.sessions) {
		g.release(n)
		return
	}
	for _, w := range s.Waits {
		if w.Open || w.Polling && !l.polling {
			g.release(n)
			return
		}
		for _, needs := range w.Alternatives {
			alternative := &node{awaits: len(needs) + 1, dependents: []*node{n}}
			for _, need := range needs {
				g.depend(alternative, g.provider(s, need, l))
			}
			g.release(alternative)
		}
	}
	for _, need := range slices.Concat(s.Steps, s.Others) {
		l.transfers = true // one with a rank that is stuck too is left to the check for what is in flight
		g.depend(n, g.provider(s, need, l))
	}
}

// provider returns the node that is free if the need can be met, or nil if it always can.
func (g *graph) provider(s *Snapshot, need Need, l criteria) *node {
	if need.Starved && !l.starved || need.Kind == NeedTransfer && !l.transfers || need.Kind == NeedLock && !need.Lock.Blocked {
		return nil
	}
	if need.Peer != AnyRank {
		return g.ranks[need.Peer]
	}
	senders := s.sendersOn(need.Comm, g.size)
	key := side{need.Comm, senders[0]}
	if g.senders[key] == nil {
		anyone := &node{awaits: 1}
		g.senders[key] = anyone
		for rank := range senders.All() {
			g.depend(anyone, g.ranks[rank])
		}
	}
	return g.senders[key]
}

// sendersOn returns the ranks that a receive from any source may hear from.
func (s *Snapshot) sendersOn(comm uint64, size int) Ranks {
	switch c := s.Comms[comm]; {
	case len(c.Senders) > 0:
		return c.Senders
	case len(c.Members) > 0:
		return c.Members
	}
	return Ranks{{0, 1, size}}
}

func (s *Snapshot) peer(rank int) Peer {
	i, ok := slices.BinarySearchFunc(s.Peers, rank, func(p Peer, rank int) int { return p.Rank - rank })
	if !ok {
		return Peer{Rank: rank}
	}
	return s.Peers[i]
}

// needs yields every need of every wait.
func (s *Snapshot) needs(yield func(*Wait, Need) bool) {
	for i := range s.Waits {
		for _, needs := range s.Waits[i].Alternatives {
			for _, need := range needs {
				if !yield(&s.Waits[i], need) {
					return
				}
			}
		}
	}
}
