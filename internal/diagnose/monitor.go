package diagnose

import (
	"maps"
	"slices"
	"time"
)

// Config connects a monitor to its job.
type Config struct {
	Size int

	// StallReportAfter is how long a cycle that can't be proved stands before it is reported.
	StallReportAfter time.Duration

	// Ask sends a rank a question, without blocking. Its answer is for Take.
	Ask func(rank int, q Question)

	// Found is given each finding once. One that is Fatal should end the job.
	Found func(*Finding)
}

// A Monitor gathers the snapshots of a job. It is for one goroutine at a time, which passes it
// the time on any monotonic clock.
type Monitor struct {
	config  Config
	records map[int]*record // of the ranks last known to be waiting
	rounds  uint64
	open    map[uint64]*round

	examining bool
	examineAt time.Duration
	relieved  bool // the user has been told of a budget that grew
	concluded bool
}

// A record is what is known of one waiting rank.
type record struct {
	latest   *Snapshot
	first    *Snapshot     // the first that agrees with it
	firstAt  time.Duration // when that came
	followed bool          // the ranks that it waits for have been asked, because it is starved
	reported bool          // as part of a stall, in this state
}

// A round is a question to several ranks.
type round struct {
	answers  map[int]*Snapshot
	missing  int
	deadline time.Duration
	done     func(now time.Duration, answers map[int]*Snapshot)
}

// Never is the time of the next Tick when nothing is due.
const Never = time.Duration(1<<63 - 1)

const (
	gatherFor      = 100 * time.Millisecond // snapshots come in bunches
	answerPatience = time.Second
	detailPatience = 2 * time.Second
	retryAfter     = 500 * time.Millisecond
)

// NewMonitor returns a monitor that knows of no waiting rank.
func NewMonitor(config Config) *Monitor {
	return &Monitor{config: config, records: map[int]*record{}, open: map[uint64]*round{}, examineAt: Never}
}

// Take takes in a rank's snapshot. Call Tick afterwards.
func (m *Monitor) Take(now time.Duration, s *Snapshot) {
	s = m.orExited(s)
	if s.Overdrawn && !m.relieved {
		m.relieved = true
		m.config.Found(&Finding{Kind: Buffering, Size: m.config.Size, Snapshots: map[int]*Snapshot{s.Rank: s}})
	}
	r := m.records[s.Rank]
	switch {
	case len(s.Waits) == 0:
		delete(m.records, s.Rank)
	case r != nil && agree(r.latest, s):
		r.latest = s
	default:
		m.records[s.Rank] = &record{latest: s, first: s, firstAt: now}
		m.examineAt = min(m.examineAt, now+gatherFor)
		if s.Round == 0 && s.starved() {
			m.examineAt = now
		}
	}
	if round := m.open[s.Round]; round != nil && round.answers[s.Rank] == nil {
		round.answers[s.Rank] = s
		round.missing--
	}
}

// Tick does what is due, and returns when it must be called again.
func (m *Monitor) Tick(now time.Duration) time.Duration {
	for _, number := range slices.Sorted(maps.Keys(m.open)) {
		if r := m.open[number]; r.missing == 0 || now >= r.deadline {
			delete(m.open, number)
			r.done(now, r.answers)
		}
	}
	if !m.examining && !m.concluded && now >= m.examineAt {
		m.examineAt = Never
		m.examine(now)
	}
	next := Never
	if !m.examining && !m.concluded {
		next = m.examineAt
	}
	for _, r := range m.open {
		next = min(next, r.deadline)
	}
	return next
}

// ask opens a round, of at least one rank.
func (m *Monitor) ask(now time.Duration, ranks []int, detail bool, done func(time.Duration, map[int]*Snapshot)) {
	m.rounds++
	r := &round{answers: map[int]*Snapshot{}, missing: len(ranks), deadline: now + answerPatience, done: done}
	if detail {
		r.deadline = now + detailPatience
	}
	m.open[m.rounds] = r
	for _, rank := range ranks {
		m.config.Ask(rank, Question{Round: m.rounds, Detail: detail})
	}
}

func (m *Monitor) everyone() []int { return slices.Collect(Ranks{{0, 1, m.config.Size}}.All()) }

// Survey asks every rank what it is doing, and gives done a finding of the kind Overview.
// Call Tick afterwards.
func (m *Monitor) Survey(now time.Duration, detail bool, done func(*Finding)) {
	m.ask(now, m.everyone(), detail, func(_ time.Duration, answers map[int]*Snapshot) {
		maps.DeleteFunc(answers, func(_ int, s *Snapshot) bool { return s.Exited }) // an overview has them as absent
		stuck := stuckAmong(answers, m.config.Size, anyCycle)
		done(&Finding{Kind: Overview, Size: m.config.Size, Stuck: stuck, Snapshots: answers})
	})
}

// agree reports whether a rank was in the same waits at both moments, for the same things.
func agree(a, b *Snapshot) bool {
	sameNeed := func(a, b Need) bool {
		return a.Kind == b.Kind && a.Peer == b.Peer && a.Comm == b.Comm && a.Tag == b.Tag
	}
	sameNeeds := func(a, b []Need) bool { return slices.EqualFunc(a, b, sameNeed) }
	return a.Finalizing == b.Finalizing && a.Exited == b.Exited && a.Restless == b.Restless && a.Budget == b.Budget && sameNeeds(a.Steps, b.Steps) &&
		slices.EqualFunc(a.Waits, b.Waits, func(a, b Wait) bool {
			return a.Serial == b.Serial && slices.EqualFunc(a.Alternatives, b.Alternatives, sameNeeds)
		})
}

func (s *Snapshot) starved() bool {
	for _, need := range s.needs {
		if need.Starved {
			return true
		}
	}
	return false
}
