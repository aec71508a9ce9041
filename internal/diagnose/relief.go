package diagnose

// This file holds what the monitor does for sends that lack only credit.

import (
	"slices"
	"time"
)

// providers returns the ranks that s is waiting for. A nil snapshot waits for none.
func (s *Snapshot) providers(size int) (ranks []int) {
	if s == nil || s.Finalizing {
		return nil
	}
	for _, need := range s.needs {
		if need.Peer == AnyRank {
			ranks = slices.AppendSeq(ranks, s.sendersOn(need.Comm, size).All())
		} else {
			ranks = append(ranks, need.Peer)
		}
	}
	return ranks
}

// followOn has the ranks that each starved rank depends on asked again at once, if the answers
// include a waiting rank that was not known, and whose own dependencies are thus unasked.
func (m *Monitor) followOn(now time.Duration, steady, answers, before map[int]*Snapshot) {
	found := filter(answers, func(rank int, s *Snapshot) bool { return before[rank] == nil && len(s.Waits) > 0 })
	for rank, s := range steady {
		if r := m.records[rank]; r != nil && s.starved() && len(found) > 0 {
			r.followed, m.examineAt = false, now
		}
	}
}

// starvedSends yields the sends that lack only credit, each with a wait that it may hold up. Those of
// a collective that no call waits for count too, since a peer may need its next step.
func (s *Snapshot) starvedSends(yield func(*Wait, Need) bool) {
	for w, need := range s.needs {
		if need.Starved && !yield(w, need) {
			return
		}
	}
	for _, need := range s.Steps {
		if need.Starved && len(s.Waits) > 0 && !yield(&s.Waits[0], need) {
			return
		}
	}
}

// relievable returns the ranks among the stuck whose budget starves one of the others, and may grow.
func (m *Monitor) relievable(stuck []int, snapshots map[int]*Snapshot) (receivers []int) {
	for _, rank := range stuck {
		for _, need := range snapshots[rank].starvedSends {
			if inSortedSet(stuck, need.Peer) && snapshots[need.Peer].Budget < snapshots[need.Peer].BudgetCap {
				receivers = append(receivers, need.Peer)
			}
		}
	}
	return sortedSet(receivers)
}

// relieve has budgets grow, if more credit would let some of the stuck ranks go on.
func (m *Monitor) relieve(now time.Duration, stuck []int, snapshots map[int]*Snapshot) bool {
	hopeless := m.stuck(snapshots, blocked)
	stuck = slices.DeleteFunc(slices.Clone(stuck), func(rank int) bool {
		return inSortedSet(hopeless, rank) && !snapshots[rank].Finalizing
	})
	receivers := m.relievable(stuck, snapshots)
	if len(receivers) == 0 {
		return false
	}
	grow := func(now time.Duration) {
		for _, rank := range receivers {
			m.config.Ask(rank, Question{Relieve: true})
		}
		for _, rank := range stuck {
			if r := m.records[rank]; r != nil {
				r.firstAt = now
			}
		}
		m.examineAt = min(m.examineAt, now+gatherFor)
	}
	if m.relieved || !slices.ContainsFunc(receivers, func(rank int) bool { return snapshots[rank].WouldGrow }) {
		grow(now)
		return true
	}
	m.relieved = true
	m.reportThen(now, &Finding{Kind: Buffering, Stuck: stuck, Snapshots: snapshots}, grow)
	return true
}
