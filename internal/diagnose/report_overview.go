package diagnose

import (
	"fmt"
	"slices"
	"strings"
)

// overview says how the job stands, and who holds it up.
func (r *report) overview() string {
	waiting := r.ranksWhere(func(s *Snapshot) bool { return len(s.Waits) > 0 })
	text := fmt.Sprintf("%d of %d %s waiting in MPI", len(waiting), r.Size, inflect(r.Size, "rank", "ranks")+inflect(len(waiting), " is", " are"))
	if len(waiting) == 0 {
		text = "no rank is waiting in MPI"
		if silent := r.Size - len(r.ranks); silent > 0 {
			text = fmt.Sprintf("no rank is known to be waiting in MPI; %d of %d did not answer", silent, r.Size)
		}
	}
	var states []string
	byState := map[string][]int{}
	for _, rank := range r.heldUpBy {
		state := "running"
		if r.Snapshots[rank] == nil {
			state = r.absence(rank)
		}
		if byState[state] == nil {
			states = append(states, state)
		}
		byState[state] = append(byState[state], rank)
	}
	for i, state := range states {
		states[i] = fmt.Sprintf("%s (%s)", rankList(byState[state]), state)
	}
	if last := len(states) - 1; last > 0 {
		text += ", held up by " + strings.Join(states[:last], ", ") + " and " + states[last]
	} else if last == 0 {
		text += ", held up by " + states[0]
	}
	if r.cause.text != "" {
		text += "; " + r.cause.text
	}
	return text
}

// A rankSet is a set of ranks that many may wait for, and that is worth going through only once.
type rankSet struct {
	collectiveCall *collectiveCall
	comm           uint64
}

// eachAwaited visits the ranks that a wait is for, but not those of a rankSet that has been seen.
func (r *report) eachAwaited(s *Snapshot, w *Wait, seen map[rankSet]bool, visit func(peer int)) {
	if s.Finalizing {
		return
	}
	for _, need := range slices.Concat(w.Alternatives...) {
		if c := (rankSet{r.callOf(need), need.Comm}); c.collectiveCall != nil || need.Peer == AnyRank {
			if seen[c] {
				continue
			}
			seen[c] = true
		}
		for peer := range r.awaitedBy(s, need) {
			if peer != s.Rank || need.Peer == s.Rank {
				visit(peer)
			}
		}
	}
}

// holders returns the ranks that are waited for, and themselves wait for nobody.
func (r *report) holders() (ranks []int) {
	hold := func(rank int) {
		if s := r.Snapshots[rank]; s == nil || len(s.Waits) == 0 && !s.Finalizing {
			ranks = append(ranks, rank)
		}
	}
	seen := map[rankSet]bool{}
	for _, rank := range r.ranks {
		s := r.Snapshots[rank]
		for i := range s.Waits {
			r.eachAwaited(s, &s.Waits[i], seen, hold)
		}
	}
	if ranks == nil && len(r.Stuck) == 0 && slices.ContainsFunc(r.ranks, r.finalizing) { // which waits for all
		for rank := range r.Size {
			hold(rank)
		}
	}
	return sortedSet(ranks)
}
