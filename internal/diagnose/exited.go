package diagnose

import "slices"

// With sessions a rank may leave while others go on, and one of them may then wait for it. It
// leaves only once every rank that it has shared a communicator with is finalizing, so nothing of
// its is on the way to any other, and the state of its links does not matter.

// ExitedSnapshot is what the launcher says for a rank whose process has ended.
func ExitedSnapshot(rank int) *Snapshot {
	return &Snapshot{Rank: rank, Exited: true, Finalizing: true, Waits: []Wait{{Call: "exited"}}}
}

// orExited puts the final state of a rank that has exited in place of whatever else is heard of it.
func (m *Monitor) orExited(s *Snapshot) *Snapshot {
	if r := m.records[s.Rank]; r == nil || !r.latest.Exited {
		return s
	}
	final := ExitedSnapshot(s.Rank)
	final.Round = s.Round
	return final
}

// finalizeState says how far finalizing ranks have come, to follow "which".
func (r *report) finalizeState(ranks ...int) string {
	if slices.ContainsFunc(ranks, func(rank int) bool { return !r.snapshot(rank).Exited }) {
		return inflect(len(ranks), "is", "are") + r.spell(" in MPI_Finalize")
	}
	return inflect(len(ranks), "has", "have") + " exited"
}
