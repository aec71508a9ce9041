// Package snapshot is a rank's side of the diagnosis: it turns the state of the engine into
// snapshots, when a wait lasts and when the monitor asks.
package snapshot

import (
	"time"

	"github.com/highball-mpi/highball/internal/comm"
	"github.com/highball-mpi/highball/internal/diagnose"
	"github.com/highball-mpi/highball/internal/p2p"
)

// A Call is the program's call on one thread. Naming its site may take long.
type Call interface {
	Name() string
	Site() string
}

// Callers says which threads of a process can call MPI.
type Callers uint8

// The answers. Only the last allows proof.
const (
	AnyThread         Callers = iota
	OneButForSessions         // the thread level allows one, but another is awake, and may open a session
	OneThread
)

// Config describes the rank, and its way to the monitor.
type Config struct {
	Remote RemoteJobs // nil if the process can meet no other job

	Host      string
	PID       int
	BudgetCap int

	// Caller returns the call that the current thread is in. It runs under the engine's lock.
	Caller func() Call

	// Callers, if set, says who can call MPI just now. It runs under that lock too.
	Callers func() Callers

	// CPU returns the time that the process has used.
	CPU func() time.Duration

	// Tell passes on a snapshot. It runs under the engine's lock and must not block; finish, which
	// may, is to be called first, without the lock.
	Tell func(finish func() *diagnose.Snapshot)
}

// A Taker takes the snapshots of one rank.
type Taker struct {
	config      Config
	engine      *p2p.Engine
	process     *comm.Process
	firstBudget int
	solitary    bool
	asked       []diagnose.Question
}

// New starts to watch an engine, which must not have waited yet.
func New(e *p2p.Engine, process *comm.Process, config Config) *Taker {
	t := &Taker{config: config, engine: e, process: process}
	e.Lock()
	t.firstBudget = e.View().Budget().Limit
	e.Stalls().Start((*reporter)(t), e.View().Now)
	e.Unlock()
	return t
}

// DeclareSolitary promises that only one thread at a time calls MPI, which allows proof.
func (t *Taker) DeclareSolitary() {
	t.engine.Lock()
	t.solitary = true
	t.engine.Unlock()
}

// Answer deals with a question from the monitor. It takes the engine's lock.
func (t *Taker) Answer(q diagnose.Question) {
	t.engine.Lock()
	defer t.engine.Unlock()
	if q.Relieve {
		t.engine.Relieve(t.config.BudgetCap)
	}
	if q.Round != 0 {
		t.asked = append(t.asked, q)
		t.engine.Inquire()
	}
}

// A reporter is a Taker as the engine's stall.Tracker sees it.
type reporter Taker

func (r *reporter) Caller() any { return r.config.Caller() }

func (r *reporter) Stalled(inquired bool) {
	t := (*Taker)(r)
	if !inquired {
		t.take(diagnose.Question{})
		return
	}
	for _, q := range t.asked {
		t.take(q)
	}
	t.asked = nil
}

func (t *Taker) callers() Callers {
	switch {
	case t.solitary:
		return OneThread
	case t.config.Callers != nil:
		return t.config.Callers()
	}
	return AnyThread
}
