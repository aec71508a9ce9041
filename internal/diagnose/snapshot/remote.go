package snapshot

import (
	"fmt"
	"slices"

	"github.com/highball-mpi/highball/internal/bootstrap"
	"github.com/highball-mpi/highball/internal/comm"
	"github.com/highball-mpi/highball/internal/diagnose"
	"github.com/highball-mpi/highball/internal/p2p"
	"github.com/highball-mpi/highball/internal/p2p/stall"
)

// The monitor knows only its own job. A need that a remote process may meet counts as one that will be,
// so it is left out of the graph, and given to the report in words.

// RemoteJobs is what a snapshot needs of package dynamic.
type RemoteJobs interface {
	Met() bool
	JobsBehind(process int, c *comm.Comm) (names []string)
	Describe(process int) string
}

// jobsBehind returns the other jobs that may bring p about.
func (t *Taker) jobsBehind(p stall.Need) []string {
	if t.config.Remote == nil || !t.config.Remote.Met() {
		return nil
	}
	return t.config.Remote.JobsBehind(p.Peer, t.process.TrafficOf(p.Context).Comm)
}

func (t *Taker) isRemote(p stall.Need) bool { return t.jobsBehind(p) != nil }

// needsEndedJob reports, of a need that no live remote job may meet, whether only one that has ended could have.
func (t *Taker) needsEndedJob(p stall.Need, c *comm.Comm) bool {
	if p.Peer != p2p.AnySource {
		return t.process.IsRemote(p.Peer)
	}
	return c != nil && t.process.HasRemote(c.Senders()) && t.ranksOf(c.Senders()) == nil
}

// remoteJobs returns nil for a rank that has met no other job.
func (t *Taker) remoteJobs(s *survey) *diagnose.RemoteJobs {
	if t.config.Remote == nil || !t.config.Remote.Met() {
		return nil
	}
	a := &diagnose.RemoteJobs{}
	for sender := range t.engine.View().BlockedByBudget {
		a.BlockedByBudget = a.BlockedByBudget || t.process.IsRemote(sender)
	}
	pending := slices.Concat(s.steps, s.others)
	for _, wait := range s.waits {
		pending = append(pending, slices.Concat(wait.alternatives...)...)
	}
	for _, p := range pending {
		for _, job := range t.jobsBehind(p) {
			a.Awaits, a.Starved = append(a.Awaits, bootstrap.BaseName(job)), a.Starved || p.Starved
		}
	}
	slices.Sort(a.Awaits)
	a.Awaits = slices.Compact(a.Awaits)
	for _, p := range s.peers {
		if t.process.IsRemote(p.ID) {
			a.Traffic += p.Sent + p.Received + p.Arrived
		}
	}
	return a
}

// describeRemote says which remote process a wait is for, if any.
func (t *Taker) describeRemote(wait wait) string {
	all := slices.Concat(wait.alternatives...)
	i := slices.IndexFunc(all, t.isRemote)
	if i < 0 {
		return ""
	}
	p, traffic := all[i], t.process.TrafficOf(all[i].Context)
	text := "another job"
	if p.Peer != p2p.AnySource {
		text = t.config.Remote.Describe(p.Peer)
	}
	if !traffic.Collective && p.Tag >= 0 && p.Kind <= stall.Match {
		text += fmt.Sprintf(", tag %d", p.Tag)
	}
	if p.Starved {
		text += ", out of credit"
	}
	return text
}
