package crossjob

import (
	"fmt"
	"time"

	"github.com/highball-mpi/highball/internal/diagnose"
	"github.com/highball-mpi/highball/internal/diagnose/monitor"
	"github.com/highball-mpi/highball/internal/diagnose/query"
)

// starvingPause is the time between two looks while a send lacks only credit.
const starvingPause = 100 * time.Millisecond

// A Watch follows one job while all its ranks wait, and some for other jobs.
type Watch struct {
	Name             string
	Server           *monitor.Server
	StallReportAfter time.Duration
	Overview         func() *diagnose.Finding // with all that the launcher knows
	Report           func(text string)

	first    jobSet // since when nothing has moved
	reported bool
}

// Answer serves a request from the job's query socket.
func (w *Watch) Answer(request query.Request) *diagnose.Finding {
	switch request {
	case query.Why:
		return w.Overview()
	case query.Brief:
		return w.Server.Survey(false)
	case query.Relieve:
		return w.Server.Relieve()
	}
	return nil
}

// Run returns when the server is closed.
func (w *Watch) Run() {
	for alarm := (<-chan time.Time)(nil); ; {
		select {
		case <-w.Server.Closed():
			return
		case <-w.Server.DependenceRose():
		case <-alarm:
			w.look()
		}
		switch w.Server.Dependence() {
		case diagnose.Independent:
			alarm = nil
		case diagnose.Starving:
			alarm = time.After(starvingPause)
		default:
			alarm = time.After(max(w.StallReportAfter/4, starvingPause))
		}
	}
}

func (w *Watch) look() {
	now := gather([]string{w.Name}, "", query.Brief)
	if !now.halted() {
		now = jobSet{}
	}
	if now.members == nil || !now.stillSince(w.first) {
		w.first, w.reported = now, false
		return
	}
	if w.Server.Dependence() == diagnose.Starving && now.relieve() {
		w.first = jobSet{}
		return
	}
	if stood := now.at.Sub(w.first.at); stood >= w.StallReportAfter && !w.reported && now.firstReports() {
		w.reported = true
		w.Report(fmt.Sprintf("highball: no progress for %v: %d jobs wait for each other\n%s"+
			"That they are stuck can't be proved across jobs. They go on; `highball why` shows how they stand.\n",
			stood.Round(starvingPause), len(now.members), gather([]string{w.Name}, "", query.Why).text(false)))
	}
}
