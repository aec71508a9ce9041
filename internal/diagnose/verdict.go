package diagnose

import (
	"maps"
	"slices"
	"time"
)

// The criteria by which the monitor looks for stuck ranks in the same snapshots.
var (
	provable         = criteria{}
	provableStarving = criteria{starved: true}
	provableSoon     = criteria{starved: true, sessions: true} // once their other threads have gone to sleep or ended
	blocked          = criteria{threads: true}
	starving         = criteria{threads: true, starved: true}
	anyCycle         = criteria{threads: true, polling: true, starved: true}
	anyStall         = criteria{threads: true, polling: true, starved: true, transfers: true}
)

// examine looks at what is known, which may be out of date, and asks the suspects again.
func (m *Monitor) examine(now time.Duration) {
	known := map[int]*Snapshot{}
	for rank, r := range m.records {
		known[rank] = r.latest
	}
	suspects := m.urgentSuspects(known)
	if stalled := m.stuck(m.unreported(known), anyStall); suspects == nil && stalled != nil {
		if due := m.stallDue(stalled, known); now < due {
			m.examineAt = due
		} else {
			suspects = stalled
		}
	}
	if suspects == nil {
		return
	}
	m.examining = true
	m.ask(now, suspects, false, func(now time.Duration, answers map[int]*Snapshot) {
		m.examining = false
		for _, rank := range suspects {
			if answers[rank] == nil { // stopped, or busy; if it still waits, it will answer in the end
				delete(m.records, rank)
			}
		}
		m.judge(now, known, answers)
	})
}

func (m *Monitor) stuck(snapshots map[int]*Snapshot, l criteria) []int {
	return stuckAmong(snapshots, m.config.Size, l)
}

// urgentSuspects returns the ranks that may be deadlocked or starving each other. A starved sender
// can't wait for the others to send snapshots unasked, so those that it depends on count too.
func (m *Monitor) urgentSuspects(known map[int]*Snapshot) []int {
	suspects := m.stuck(known, provableSoon)
	if hungry := m.stuck(known, starving); len(m.relievable(hungry, known)) > 0 {
		suspects = append(suspects, hungry...)
	}
	var trail []int
	for rank, s := range known {
		if s.starved() && !m.records[rank].followed {
			m.records[rank].followed = true
			trail = append(trail, rank)
		}
	}
	for seen := map[int]bool{}; len(trail) > 0; trail = trail[1:] {
		if rank := trail[0]; !seen[rank] {
			seen[rank], suspects = true, append(suspects, rank)
			trail = append(trail, known[rank].providers(m.config.Size)...)
		}
	}
	return sortedSet(suspects)
}

func filter(snapshots map[int]*Snapshot, keep func(int, *Snapshot) bool) map[int]*Snapshot {
	kept := maps.Clone(snapshots)
	maps.DeleteFunc(kept, func(rank int, s *Snapshot) bool { return !keep(rank, s) })
	return kept
}

// judge compares the answers with what was known before any of them was asked for. A rank that
// is in the same wait in both was in it when the questions went out, and so were all the others.
func (m *Monitor) judge(now time.Duration, before, answers map[int]*Snapshot) {
	steady := steadySince(before, answers)
	if stuck := m.settled(steady, before, provable); stuck != nil {
		m.conclude(now, &Finding{Kind: Deadlock, Stuck: stuck, Snapshots: steady}, provable)
		return
	}
	if m.relieve(now, m.settled(steady, before, starving), steady) {
		return
	}
	if stuck := m.settled(steady, before, provableStarving); stuck != nil {
		m.conclude(now, &Finding{Kind: OutOfBudget, Stuck: stuck, Snapshots: steady}, provableStarving)
		return
	}
	m.judgeStall(now, steady)
	m.examineAt = min(m.examineAt, now+retryAfter)
	m.followOn(now, steady, answers, before)
}

func steadySince(before, answers map[int]*Snapshot) map[int]*Snapshot {
	return filter(answers, func(rank int, s *Snapshot) bool {
		return before[rank] != nil && len(s.Waits) > 0 && agree(before[rank], s)
	})
}

// conclude reports a proved deadlock. It first puts the whole job through the same proof, so that
// the report also has the ranks that got stuck a moment later, and have yet to send a snapshot.
func (m *Monitor) conclude(now time.Duration, f *Finding, l criteria) {
	if m.concluded = true; len(f.Stuck) == m.config.Size {
		m.report(now, f)
		return
	}
	m.ask(now, m.everyone(), false, func(now time.Duration, before map[int]*Snapshot) {
		again := sortedSet(slices.AppendSeq(slices.Clone(f.Stuck), maps.Keys(before)))
		m.ask(now, again, false, func(now time.Duration, answers map[int]*Snapshot) {
			steady := steadySince(before, answers)
			if stuck := m.settled(steady, before, l); len(sortedSet(slices.Concat(stuck, f.Stuck))) == len(stuck) {
				f.Stuck, f.Snapshots = stuck, steady
			}
			m.report(now, f)
		})
	})
}

// settled returns the stuck ranks between which nothing has moved, and nothing is in flight.
func (m *Monitor) settled(snapshots, before map[int]*Snapshot, l criteria) []int {
	for {
		stuck := m.stuck(snapshots, l)
		inside := func(rank int) bool { return inSortedSet(stuck, rank) }
		unsettled := map[int]bool{}
		for _, rank := range stuck {
			for _, p := range snapshots[rank].Peers {
				// What finalizing ranks say to each other concerns nobody else.
				if !inside(p.Rank) || snapshots[p.Rank].Exited || snapshots[rank].Finalizing && snapshots[p.Rank].Finalizing {
					continue
				}
				if was := before[rank].peer(p.Rank); p.Busy || p.Sent != was.Sent || p.Received != was.Received || p.Sent != snapshots[p.Rank].peer(rank).Received {
					unsettled[rank], unsettled[p.Rank] = true, true
				}
			}
		}
		if len(unsettled) == 0 {
			return stuck
		}
		snapshots = filter(snapshots, func(rank int, _ *Snapshot) bool { return !unsettled[rank] })
	}
}

func (m *Monitor) report(now time.Duration, f *Finding) {
	m.reportThen(now, f, func(time.Duration) {})
}

// reportThen fetches the source lines for a finding, and passes it on.
func (m *Monitor) reportThen(now time.Duration, f *Finding, then func(time.Duration)) {
	brief := f.Snapshots
	f.Size, f.Snapshots = m.config.Size, map[int]*Snapshot{}
	m.examining = true
	m.ask(now, f.Stuck, true, func(now time.Duration, answers map[int]*Snapshot) {
		m.examining = false
		for _, rank := range f.Stuck {
			if f.Snapshots[rank] = brief[rank]; answers[rank] != nil && agree(brief[rank], answers[rank]) {
				f.Snapshots[rank] = answers[rank]
			}
		}
		m.config.Found(f)
		then(now)
	})
}
