// Package witness is a rank's side of the diagnosis: it turns the state of the engine into
// snapshots, when a wait lasts and when the monitor asks.
package snapshot

import (
	"slices"
	"time"

	"github.com/highball-mpi/highball/internal/comm"
	"github.com/highball-mpi/highball/internal/diagnose"
	"github.com/highball-mpi/highball/internal/group"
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

// A Taker answers for one rank.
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
	w := &Taker{config: config, engine: e, process: process}
	e.Lock()
	w.firstBudget = e.Inspect().Budget
	e.SetWitness((*hooks)(w))
	e.Unlock()
	return w
}

// DeclareSolitary promises that only one thread at a time calls MPI, which allows proof.
func (w *Taker) DeclareSolitary() {
	w.engine.Lock()
	w.solitary = true
	w.engine.Unlock()
}

// Answer deals with a question from the monitor. It takes the engine's lock.
func (w *Taker) Answer(q diagnose.Question) {
	w.engine.Lock()
	defer w.engine.Unlock()
	if q.Relieve {
		w.engine.Relieve(w.config.BudgetCap)
	}
	if q.Round != 0 {
		w.asked = append(w.asked, q)
		w.engine.Inquire()
	}
}

// hooks is the witness as the engine sees it.
type hooks Taker

func (h *hooks) Caller() any { return h.config.Caller() }

func (h *hooks) Stalled(inquired bool) {
	w := (*Taker)(h)
	if !inquired {
		w.tell(diagnose.Question{})
		return
	}
	for _, q := range w.asked {
		w.tell(q)
	}
	w.asked = nil
}

func (w *Taker) tell(q diagnose.Question) {
	in := w.engine.Inspect()
	callers := AnyThread
	if w.solitary {
		callers = OneThread
	} else if w.config.Callers != nil {
		callers = w.config.Callers()
	}
	s := &diagnose.Snapshot{
		Rank: w.engine.Self(), Round: q.Round, Host: w.config.Host, PID: w.config.PID, Comms: map[uint64]diagnose.Comm{},
		Solitary: callers == OneThread, OneCaller: callers == OneButForSessions,
		Finalizing: w.process.Finalizing(), Restless: in.Restless, CPU: w.config.CPU(), Polls: in.Polls,
		Budget: in.Budget, FirstBudget: w.firstBudget, BudgetCap: w.config.BudgetCap, Held: in.Held, WouldGrow: in.WouldGrow, Overdrawn: in.Overdrawn,
	}
	s.Steps, s.Others = w.needs(s, in.Steps), w.needs(s, in.Others)
	s.Locks, s.RemoteJobs = w.needs(s, in.Locks), w.remoteJobs(in)
	s.Restless = s.Restless || slices.ContainsFunc(slices.Concat(in.Steps, in.Others), w.fromOutside)
	if q.Detail {
		s.Unreceived = w.needs(s, w.engine.InspectUnreceived())
		w.addUnready(s)
	}
	for _, wait := range in.Waits {
		described := diagnose.Wait{Serial: wait.Serial, Waited: wait.Waited, Polling: wait.Polling, Open: wait.Open, Remote: w.describeOutside(wait)}
		for _, all := range wait.Alternatives {
			described.Alternatives = append(described.Alternatives, w.needs(s, all))
		}
		s.Waits = append(s.Waits, described)
	}
	for _, p := range in.Peers {
		if w.engine.IsRemote(p.ID) {
			continue
		}
		peer := diagnose.Peer{Rank: p.ID, Sent: p.Sent, Received: p.Received, Arrived: p.Arrived, Busy: p.Busy, Queued: p.Queued, Open: p.Open, Credit: p.Credit, Window: p.Share}
		if q.Detail {
			peer.Link = p.Link
		}
		s.Peers = append(s.Peers, peer)
	}
	w.config.Tell(func() *diagnose.Snapshot {
		for i, wait := range in.Waits {
			call := wait.Caller.(Call)
			if s.Waits[i].Call = call.Name(); q.Detail {
				s.Waits[i].Site = call.Site()
			}
		}
		return s
	})
}

// needs also adds the communicators that they name to s.
func (w *Taker) needs(s *diagnose.Snapshot, pending []p2p.Pending) (needs []diagnose.Need) {
	for _, p := range pending {
		if w.fromOutside(p) {
			continue
		}
		if p.Kind == p2p.PendingTransfer {
			needs = append(needs, diagnose.Need{Kind: diagnose.NeedTransfer, Peer: p.Peer})
			continue
		}
		if p.Kind == p2p.PendingLost {
			needs = append(needs, diagnose.Need{Kind: diagnose.NeedLost, Peer: p.Peer})
			continue
		}
		traffic := w.process.TrafficOf(p.Context)
		need := diagnose.Need{Kind: diagnose.NeedMessage, Peer: p.Peer, Comm: traffic.ID, Tag: int(p.Tag), Size: p.Size, Count: p.Count, Starved: p.Starved}
		switch p.Kind {
		case p2p.PendingMatch:
			need.Kind = diagnose.NeedReceive
		case p2p.PendingExposure:
			need.Kind = diagnose.NeedPost
		case p2p.PendingCompletion:
			need.Kind = diagnose.NeedComplete
		case p2p.PendingLock:
			need.Kind = diagnose.NeedLock
			need.Lock = diagnose.Lock{Target: p.Peer, Exclusive: p.Ticket.Exclusive, Turn: p.Ticket.Turn, Placed: p.Ticket.Placed}
		}
		if need.Partitioned = traffic.Partitioned; w.process.AwaitsReadiness(p.Envelope) {
			need.Kind = diagnose.NeedReady
		}
		if need.JobEnded = w.deserted(p, traffic.Comm); need.JobEnded {
			need.Peer = w.engine.Self()
		} else if traffic.Collective {
			need.Collective = w.collective(p)
		}
		if _, known := s.Comms[traffic.ID]; !known && traffic.Comm != nil {
			s.Comms[traffic.ID] = w.describeComm(traffic.Comm)
		}
		needs = append(needs, need)
	}
	return needs
}

func (w *Taker) describeComm(c *comm.Comm) diagnose.Comm {
	described := diagnose.Comm{Name: c.Name(), Noun: c.Noun(), Members: w.ranksOf(c.Group()), Partial: w.process.HasOutsiders(c.Senders())}
	if c.Senders() != c.Group() {
		described.Senders = w.ranksOf(c.Senders())
	}
	return described
}

func (w *Taker) ranksOf(g *group.Group) (ranks diagnose.Ranks) {
	for rank := range g.Size() {
		if process := g.Process(rank); !w.engine.IsRemote(process) {
			ranks = ranks.Append(process)
		}
	}
	return ranks
}
