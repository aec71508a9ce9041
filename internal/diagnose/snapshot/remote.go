package snapshot

import (
	"fmt"
	"slices"

	"github.com/highball-mpi/highball/internal/bootstrap"
	"github.com/highball-mpi/highball/internal/comm"
	"github.com/highball-mpi/highball/internal/diagnose"
	"github.com/highball-mpi/highball/internal/p2p"
)

// The monitor knows only its own job. A need that a process of another may meet can always be met,
// so it is left out of the graph, and given to the report in words.

// jobsBehind returns the other jobs that may bring p about.
func (w *Taker) jobsBehind(p p2p.Pending) []string {
	if !w.process.HasMetOthers() {
		return nil
	}
	return w.process.JobsBehind(p.Peer, w.process.TrafficOf(p.Context).Comm)
}

func (w *Taker) fromOutside(p p2p.Pending) bool { return w.jobsBehind(p) != nil }

// deserted reports, of a need that no other job may meet, whether one that has ended was its only hope.
func (w *Taker) deserted(p p2p.Pending, c *comm.Comm) bool {
	if p.Peer != p2p.AnySource {
		return w.engine.IsRemote(p.Peer)
	}
	return c != nil && w.process.HasOutsiders(c.Senders()) && w.ranksOf(c.Senders()) == nil
}

// abroad returns nil for a rank that has met no other job.
func (w *Taker) remoteJobs(in *p2p.Inspection) *diagnose.RemoteJobs {
	if !w.process.HasMetOthers() {
		return nil
	}
	a := &diagnose.RemoteJobs{BlockedByBudget: w.engine.BlockedByBudget()}
	pending := slices.Concat(in.Steps, in.Others)
	for _, wait := range in.Waits {
		pending = append(pending, slices.Concat(wait.Alternatives...)...)
	}
	for _, p := range pending {
		for _, job := range w.jobsBehind(p) {
			a.Awaits, a.Starved = append(a.Awaits, bootstrap.BaseName(job)), a.Starved || p.Starved
		}
	}
	slices.Sort(a.Awaits)
	a.Awaits = slices.Compact(a.Awaits)
	for _, p := range in.Peers {
		if w.engine.IsRemote(p.ID) {
			a.Traffic += p.Sent + p.Received + p.Arrived
		}
	}
	return a
}

// describeOutside says which outsider a wait is for, if any.
func (w *Taker) describeOutside(wait p2p.InspectedWait) string {
	all := slices.Concat(wait.Alternatives...)
	i := slices.IndexFunc(all, w.fromOutside)
	if i < 0 {
		return ""
	}
	p, traffic := all[i], w.process.TrafficOf(all[i].Context)
	text := "another job"
	if p.Peer != p2p.AnySource {
		text = w.process.DescribeOutsider(p.Peer)
	}
	if !traffic.Collective && p.Tag >= 0 && p.Kind <= p2p.PendingMatch {
		text += fmt.Sprintf(", tag %d", p.Tag)
	}
	if p.Starved {
		text += ", out of credit"
	}
	return text
}
