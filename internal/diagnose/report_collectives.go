package diagnose

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
)

// A collectiveCall is one collective call, as all its members see it. Users know nothing of the
// algorithm's neighbours, so the report speaks of the members that have not come.
type collectiveCall struct {
	callKey
	name     string
	inside   []int // in order, as are the others
	awaited  []int // by the algorithm
	missing  []int
	variants []*callVariant // more than one if the calls don't match
	waiting  string         // for whom
}

type callKey struct {
	comm     uint64
	sequence int
	// A neighbour collective counts as one for each rank that is waited for, since each holds up
	// only its own neighbours. For any other this is AnyRank.
	neighbour int
}

func callKeyOf(need Need) callKey {
	key := callKey{need.Comm, need.Collective.Sequence, AnyRank}
	if mentions(need.Collective.Name, "neighbor") {
		key.neighbour = need.Peer
	}
	return key
}

// A callVariant is the ranks that called the same operation with the same root.
type callVariant struct {
	Collective
	ranks []int
}

func (r *report) callOf(need Need) *collectiveCall {
	if need.Collective == nil {
		return nil
	}
	return r.collectiveCalls[callKeyOf(need)]
}

func (r *report) findCollectiveCalls() {
	r.collectiveCalls = map[callKey]*collectiveCall{}
	for _, rank := range r.ranks {
		s := r.Snapshots[rank]
		if s.Finalizing {
			continue
		}
		for w, need := range s.needs {
			r.join(rank, need, w.Call)
		}
		for _, need := range slices.Concat(s.Steps, s.Others) {
			r.join(rank, need, "")
		}
	}
	for _, m := range r.collectiveCalls {
		m.name, m.awaited = cmp.Or(m.name, "a collective"), sortedSet(m.awaited)
		// A member may have done its part and left, unless the operation lets nobody do so.
		suspects := slices.Clone(m.awaited)
		if c := r.comms[m.comm]; c != nil && (c.Senders == nil && synchronizes(m.name) || synchronizesGroups(m.name)) {
			for rank := range slices.Concat(c.Members, c.Senders).All() {
				if r.Snapshots[rank] != nil || r.Kind == Overview {
					suspects = append(suspects, rank)
				}
			}
		}
		m.missing = slices.DeleteFunc(sortedSet(suspects), func(rank int) bool { return inSortedSet(m.inside, rank) })
		if len(m.missing) > 0 {
			m.waiting = ", waiting for " + rankList(m.missing)
		}
	}
}

// join notes that a rank is inside the collective that a need is part of, if any.
func (r *report) join(rank int, need Need, call string) {
	if need.Collective == nil {
		return
	}
	m := r.callOf(need)
	if m == nil {
		m = &collectiveCall{callKey: callKeyOf(need)}
		r.collectiveCalls[m.callKey] = m
	}
	if need.Peer != AnyRank {
		m.awaited = append(m.awaited, need.Peer)
	}
	if m.name == "" {
		m.name = operation(need, call)
	}
	if len(m.inside) > 0 && m.inside[len(m.inside)-1] == rank {
		return
	}
	m.inside = append(m.inside, rank)
	c := *need.Collective
	if c.Name == "" {
		return
	}
	const mostVariants = 4
	if i := slices.IndexFunc(m.variants, func(s *callVariant) bool { return s.Collective == c }); i >= 0 {
		m.variants[i].ranks = append(m.variants[i].ranks, rank)
	} else if len(m.variants) < mostVariants {
		m.variants = append(m.variants, &callVariant{c, []int{rank}})
	}
}

// operation names the collective that a call waits for, as the program wrote it if it can.
func operation(need Need, call string) string {
	if call == "" || completes(call) {
		return plain(need.Collective.Name)
	}
	return plain(call)
}

// completes reports whether a call waits for requests that other calls have started.
func completes(call string) bool {
	return mentions(call, "wait", "test", "request", "flush", "detach", "finalize")
}

// synchronizes reports whether no member can finish a collective before all have entered it.
func synchronizes(name string) bool {
	if mentions(name, "neighbor") {
		return false
	}
	return mentions(name, "barrier", "allreduce", "allgather", "reduce_scatter", "reducescatter", "split", "dup", "file", "fence", "win_create", "win_allocate", "win_free") ||
		strings.HasSuffix(strings.ToLower(name), "alltoall")
}

// synchronizesGroups is synchronizes on an intercommunicator, where most calls need only the other group.
func synchronizesGroups(name string) bool {
	return mentions(name, "barrier", "allreduce", "split", "merge")
}

func mentions(name string, words ...string) bool {
	name = strings.ToLower(name)
	return slices.ContainsFunc(words, func(word string) bool { return strings.Contains(name, word) })
}

// blamed returns the ranks that the call waits for.
func (m *collectiveCall) blamed() []int {
	if len(m.missing) > 0 {
		return m.missing
	}
	return m.awaited
}

func (r *report) mismatch(m *collectiveCall) string {
	var sides []string
	for _, side := range m.variants {
		text := ranksThat(side.ranks, "calls ", "call ") + plain(side.Name)
		if side.Root >= 0 {
			text += fmt.Sprintf(" with root %d", side.Root)
		}
		sides = append(sides, text)
	}
	return fmt.Sprintf("collectives on %s don't match: %s, but %s", r.commName(m.comm), sides[0], strings.Join(sides[1:], ", and "))
}
