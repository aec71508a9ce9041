package diagnose

import (
	"slices"
	"time"
)

// A monitor proves nothing about other jobs. What it can say is that its whole job waits, and for
// which others. Package crossjob puts such statements together.

// RemoteJobs is what a rank's snapshot says of other jobs.
type RemoteJobs struct {
	Awaits          []string `json:"awaits,omitempty"`   // the names of those that may end a wait
	Traffic         uint64   `json:"traffic"`            // changes whenever something passes to or from one
	Starved         bool     `json:"starved,omitempty"`  // a send to one lacks only credit
	BlockedByBudget bool     `json:"thronged,omitempty"` // a send from one lacks only room in this rank's budget
}

func (s *Snapshot) remoteJobs() RemoteJobs {
	if s.RemoteJobs == nil {
		return RemoteJobs{}
	}
	return *s.RemoteJobs
}

// A Dependence says whether a job can go on without others.
type Dependence int

// The degrees of dependence.
const (
	Independent Dependence = iota // some rank is not waiting, or none waits for another job
	Dependent
	Starving // and a send to another job lacks only credit
)

// Dependence goes by what the ranks have last said, which may be out of date.
func (m *Monitor) Dependence() (d Dependence) {
	if len(m.records) < m.config.Size {
		return Independent
	}
	for _, r := range m.records {
		if a := r.latest.remoteJobs(); a.Starved {
			return Starving
		} else if a.Awaits != nil {
			d = Dependent
		}
	}
	return d
}

// Awaited returns the names of the jobs that the ranks in an overview wait for.
func (f *Finding) Awaited() (names []string) {
	for _, s := range f.Snapshots {
		if len(s.Waits) > 0 {
			names = append(names, s.remoteJobs().Awaits...)
		}
	}
	slices.Sort(names)
	return slices.Compact(names)
}

// Halted reports whether every rank in an overview is in waits that only another rank can end.
func (f *Finding) Halted() bool {
	for _, s := range f.Snapshots {
		if len(s.Waits) == 0 || !s.Finalizing && slices.ContainsFunc(s.Waits, func(w Wait) bool { return w.Open }) {
			return false
		}
	}
	return len(f.Snapshots) == f.Size
}

// StillSince reports whether a halted job has done nothing since an earlier overview of it.
func (f *Finding) StillSince(before *Finding, elapsed time.Duration) bool {
	for rank, now := range f.Snapshots {
		was := before.Snapshots[rank]
		if !agree(was, now) || !motionless(was, now) || was.remoteJobs().Traffic != now.remoteJobs().Traffic || !now.Finalizing && !idle(was, now, elapsed) {
			return false
		}
	}
	return true
}

// BlockedByBudget returns the ranks in an overview where a remote job has a send pending that a
// larger unexpected-message budget would complete, and whose budget may grow.
func (f *Finding) BlockedByBudget() (ranks []int) {
	for rank, s := range f.Snapshots {
		if s.remoteJobs().BlockedByBudget && (s.Budget < s.BudgetCap || !s.WouldGrow) {
			ranks = append(ranks, rank)
		}
	}
	slices.Sort(ranks)
	return ranks
}
