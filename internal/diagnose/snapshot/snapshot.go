package snapshot

import (
	"cmp"
	"slices"

	"github.com/highball-mpi/highball/internal/comm"
	"github.com/highball-mpi/highball/internal/diagnose"
	"github.com/highball-mpi/highball/internal/group"
	"github.com/highball-mpi/highball/internal/p2p"
	"github.com/highball-mpi/highball/internal/p2p/stall"
	"github.com/highball-mpi/highball/internal/rma"
)

// take makes the snapshot that answers q, and passes it on.
func (t *Taker) take(q diagnose.Question) {
	view, survey, callers := t.engine.View(), newSurvey(t.engine), t.callers()
	budget := view.Budget()
	s := &diagnose.Snapshot{
		Rank: t.engine.Self(), Round: q.Round, Host: t.config.Host, PID: t.config.PID, Comms: map[uint64]diagnose.Comm{},
		Solitary: callers == OneThread, OneCaller: callers == OneButForSessions, Finalizing: t.process.Finalizing(),
		Restless: survey.restless || slices.ContainsFunc(slices.Concat(survey.steps, survey.others), t.isRemote),
		CPU:      t.config.CPU(), Polls: t.engine.Stalls().Polls(), RemoteJobs: t.remoteJobs(survey),
		Budget: budget.Limit, FirstBudget: t.firstBudget, BudgetCap: t.config.BudgetCap, Held: budget.Held, WouldGrow: budget.WouldGrow, Overdrawn: budget.Overdrawn,
	}
	locks, hasWindows := rma.HeldLocks(t.engine)
	s.Steps, s.Others, s.Locks = t.needs(s, survey.steps...), t.needs(s, survey.others...), t.needs(s, locks...)
	if q.Detail {
		t.addUnreceived(s)
		t.addUnready(s)
	}
	var calls []Call
	for _, w := range survey.waits {
		// A loop may be watching a window's memory as well as what it polls, and nothing shows that.
		open := w.Open || w.Polling && hasWindows && !w.testsExposure()
		described := diagnose.Wait{Serial: w.Serial, Waited: view.Now() - w.Since, Polling: w.Polling, Open: open, Remote: t.describeRemote(w)}
		for _, all := range w.alternatives {
			described.Alternatives = append(described.Alternatives, t.needs(s, all...))
		}
		s.Waits, calls = append(s.Waits, described), append(calls, w.Caller.(Call))
	}
	for _, p := range survey.peers {
		peer := diagnose.Peer{Rank: p.ID, Sent: p.Sent, Received: p.Received, Arrived: p.Arrived, Busy: p.Owed || survey.moving[p.ID],
			Queued: p.Queued, Open: p.Open, Credit: p.Credit, Share: p.Share}
		if q.Detail && p.Link != nil {
			peer.Link = p.Link.Describe()
		}
		if !t.process.IsRemote(p.ID) {
			s.Peers = append(s.Peers, peer)
		}
	}
	t.config.Tell(func() *diagnose.Snapshot {
		for i, call := range calls {
			if s.Waits[i].Call = call.Name(); q.Detail {
				s.Waits[i].Site = call.Site()
			}
		}
		return s
	})
}

// testsExposure reports whether a loop polls for nothing but the end of an exposure epoch.
func (w wait) testsExposure() bool {
	return len(w.alternatives) == 1 && len(w.alternatives[0]) > 0 && w.alternatives[0][0].Kind == stall.Completion
}

// addUnreceived lists the oldest few messages that no receive has matched, one for each envelope.
func (t *Taker) addUnreceived(s *diagnose.Snapshot) {
	type unreceived struct {
		stall.Need
		arrival uint64
		count   int
	}
	var all []unreceived
	for env := range t.engine.View().Unreceived {
		need, arrival, count := t.engine.View().DescribeUnreceived(env)
		all = append(all, unreceived{need, arrival, count})
	}
	slices.SortFunc(all, func(a, b unreceived) int { return cmp.Compare(a.arrival, b.arrival) })
	for _, m := range all[:min(len(all), mostListed)] {
		for _, need := range t.needs(s, m.Need) {
			need.Count = m.count
			s.Unreceived = append(s.Unreceived, need)
		}
	}
}

// needs puts the engine's needs in the program's terms, and leaves out those that a remote job may
// meet. It adds the communicators that they name to s.
func (t *Taker) needs(s *diagnose.Snapshot, all ...stall.Need) (needs []diagnose.Need) {
	kinds := [...]diagnose.NeedKind{
		stall.Message: diagnose.NeedMessage, stall.Word: diagnose.NeedMessage, stall.Match: diagnose.NeedReceive,
		stall.Lock: diagnose.NeedLock, stall.Exposure: diagnose.NeedPost, stall.Completion: diagnose.NeedComplete,
		stall.Transfer: diagnose.NeedTransfer, stall.Lost: diagnose.NeedLost,
	}
	for _, n := range all {
		if t.isRemote(n) {
			continue
		}
		need := diagnose.Need{Kind: kinds[n.Kind], Peer: n.Peer}
		if n.Kind == stall.Transfer || n.Kind == stall.Lost {
			needs = append(needs, need)
			continue
		}
		traffic := t.process.TrafficOf(n.Context)
		need.Comm, need.Tag, need.Size, need.Starved, need.Partitioned = traffic.ID, int(n.Tag), n.Size, n.Starved, traffic.Partitioned
		if n.Kind == stall.Lock {
			need.Lock = diagnose.Lock{Target: n.Peer, Exclusive: n.Ticket.Exclusive, Turn: n.Ticket.Turn, Placed: n.Ticket.Placed}
		}
		if t.process.AwaitsReadiness(p2p.EnvelopeOf(n)) {
			need.Kind = diagnose.NeedReady
		}
		if need.JobEnded = t.needsEndedJob(n, traffic.Comm); need.JobEnded {
			need.Peer = t.engine.Self()
		} else if traffic.Collective {
			need.Collective = collectiveOf(n, traffic)
		}
		t.addComm(s, traffic.ID, traffic.Comm)
		needs = append(needs, need)
	}
	return needs
}

// addComm takes nil for a communicator that has been freed.
func (t *Taker) addComm(s *diagnose.Snapshot, id uint64, c *comm.Comm) {
	if _, known := s.Comms[id]; known || c == nil {
		return
	}
	described := diagnose.Comm{Name: c.Name(), Noun: c.Noun(), Members: t.ranksOf(c.Group()), Partial: t.process.HasRemote(c.Senders())}
	if c.Senders() != c.Group() {
		described.Senders = t.ranksOf(c.Senders())
	}
	s.Comms[id] = described
}

func (t *Taker) ranksOf(g *group.Group) (ranks diagnose.Ranks) {
	for rank := range g.Size() {
		if process := g.Process(rank); !t.process.IsRemote(process) {
			ranks = ranks.Append(process)
		}
	}
	return ranks
}
