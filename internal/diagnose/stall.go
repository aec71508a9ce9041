package diagnose

// This file holds the cycles that can't be proved, and are reported once they have stood for long.

import (
	"slices"
	"time"
)

// unreported leaves out the ranks of a stall that the user knows of. Those that come to wait
// for them later are then not reported either.
func (m *Monitor) unreported(snapshots map[int]*Snapshot) map[int]*Snapshot {
	return filter(snapshots, func(rank int, s *Snapshot) bool {
		return s.Finalizing || m.records[rank] != nil && !m.records[rank].reported
	})
}

// stallDue returns when the first of the stalled ranks' cycles may have stood long enough.
func (m *Monitor) stallDue(stalled []int, known map[int]*Snapshot) time.Duration {
	var dues []time.Duration
	for _, rank := range stalled {
		dues = append(dues, m.dueOf(rank))
	}
	slices.Sort(dues)
	first, _ := slices.BinarySearchFunc(dues, true, func(due time.Duration, _ bool) int {
		if m.stuck(m.standing(due, known), anyStall) != nil {
			return 1
		}
		return -1
	})
	return dues[min(first, len(dues)-1)] + gatherFor
}

func (m *Monitor) dueOf(rank int) time.Duration {
	return m.records[rank].firstAt + m.config.StallReportAfter
}

// standing returns the snapshots of the ranks that have been in one state for long enough.
func (m *Monitor) standing(now time.Duration, snapshots map[int]*Snapshot) map[int]*Snapshot {
	return filter(m.unreported(snapshots), func(rank int, s *Snapshot) bool {
		return m.records[rank] != nil && (s.Finalizing || now >= m.dueOf(rank))
	})
}

// judgeStall deals with the cycles that have stood for long, and can't be proved.
func (m *Monitor) judgeStall(now time.Duration, steady map[int]*Snapshot) {
	firsts := map[int]*Snapshot{}
	standing := filter(m.standing(now, steady), func(rank int, s *Snapshot) bool {
		r := m.records[rank]
		if firsts[rank] = r.first; s.Finalizing || idle(r.first, s, now-r.firstAt) {
			return true
		}
		r.first, r.firstAt = s, now
		return false
	})
	stalled := m.stuck(standing, anyStall)
	if stalled == nil {
		return
	}
	kind, stuck := NoProgress, m.settled(standing, firsts, anyStall)
	if m.relieve(now, stuck, standing) {
		return
	}
	if stuck == nil {
		kind, stuck = Undelivered, stalled
		if slices.ContainsFunc(stalled, func(rank int) bool { return !motionless(firsts[rank], standing[rank]) }) {
			for _, rank := range stalled { // they are talking, so they are not stuck yet
				m.records[rank].first, m.records[rank].firstAt = standing[rank], now
			}
			return
		}
	}
	stood := Never
	for _, rank := range stuck {
		m.records[rank].reported = true
		if !standing[rank].Finalizing {
			stood = min(stood, now-m.records[rank].firstAt)
		}
	}
	m.report(now, &Finding{Kind: kind, Stuck: stuck, Snapshots: standing, Stood: stood})
}

func motionless(a, b *Snapshot) bool {
	return slices.EqualFunc(a.Peers, b.Peers, func(a, b Peer) bool { return a.Sent == b.Sent && a.Received == b.Received && a.Arrived == b.Arrived })
}

// idle reports whether a rank has done nothing but wait between two snapshots. One that computes
// between its polls, or on another thread, may yet send.
func idle(a, b *Snapshot, elapsed time.Duration) bool {
	const tightLoop, sleepyLoop = 5 * time.Microsecond, 200 * time.Microsecond
	cpu, polls := b.CPU-a.CPU, time.Duration(b.Polls-a.Polls)
	resting := cpu < elapsed/10
	if !slices.ContainsFunc(b.Waits, func(w Wait) bool { return w.Polling }) {
		return b.Solitary || b.OneCaller || resting
	}
	return polls > 0 && (cpu/polls < tightLoop || cpu < elapsed/2 && cpu/polls < sleepyLoop || cpu < elapsed/100)
}
