package launch

import (
	"os"
	"time"

	"github.com/highball-mpi/highball/internal/diagnose"
	"github.com/highball-mpi/highball/internal/diagnose/crossjob"
	"github.com/highball-mpi/highball/internal/diagnose/monitor"
	"github.com/highball-mpi/highball/internal/diagnose/query"
	"github.com/highball-mpi/highball/internal/launch/control"
	"github.com/highball-mpi/highball/internal/launch/mailbox"
)

const (
	stuckStatus  = 1
	queryTimeout = 500 * time.Millisecond
)

// diagnosis is the controller's side of the job's monitor, whose messages travel out of band on PMI.
type diagnosis struct {
	server *monitor.Server
	events *mailbox.Mailbox[func()] // for the controller's goroutine
	over   chan struct{}            // closed when that runs no more of them

	queries   map[int]*processQuery
	lastQuery int
}

// A processQuery completes an overview with what the agents know of the ranks that did not answer.
type processQuery struct {
	overview *diagnose.Finding
	awaited  int // agents
	done     chan struct{}
}

// startDiagnosis returns the function that ends it.
func (c *controller) startDiagnosis() (end func()) {
	c.diagnosis = diagnosis{events: mailbox.New[func()](), over: make(chan struct{}), queries: map[int]*processQuery{}}
	c.server = monitor.Start(monitor.Config{
		Size: len(c.plan.Slots), StallReportAfter: c.command.Params.StallReportAfter,
		Send: func(rank int, order []byte) (sent bool) {
			return c.await(func() { sent = c.pmi.SendOOB(rank, order) }) && sent
		},
		Report: func(text string, fatal bool) { c.events.Put(func() { c.onFinding(text, fatal) }) },
	})
	var command []string
	for _, p := range c.command.Programs {
		command = append(append(command, ":"), p.Argv...)
	}
	watch := &crossjob.Watch{
		Name: c.name, Server: c.server, StallReportAfter: c.command.Params.StallReportAfter, Overview: c.overview,
		Report: func(text string) { c.events.Put(func() { c.onFinding(text, false) }) },
	}
	go watch.Run()
	job := query.Job{Name: c.name, Ranks: len(c.plan.Slots), Command: command[1:]}
	if c.parent != nil {
		job.Spawner = os.Getppid()
	}
	socket, err := query.Listen(job, watch.Answer)
	if err != nil {
		c.console.Say(say("highball why will not find this job: " + err.Error()))
	}
	return func() {
		close(c.over)
		if c.server.Close(); socket != nil {
			_ = socket.Close()
		}
	}
}

// await runs an event on the controller's goroutine, unless the job is over.
func (c *controller) await(event func()) (ran bool) {
	done := make(chan struct{})
	c.events.Put(func() { event(); close(done) })
	select {
	case <-done:
		return true
	case <-c.over:
		return false
	}
}

func (c *controller) onFinding(text string, fatal bool) {
	switch {
	case c.stopping: // ranks that are being ended prove nothing
	case fatal && c.outcome == nil:
		c.fail(stuckStatus, "")
		c.outcome.report = text
	case fatal:
		c.console.Say(text)
		c.fail(stuckStatus, "")
	default:
		c.console.Say(text)
	}
}

// onTimeLimit asks the ranks what they are doing before it ends them.
func (c *controller) onTimeLimit() {
	c.overdue = true
	if c.outcome != nil || !c.pmi.InUse() {
		c.fail(timeLimitStatus, timeLimitReason(c.command))
		return
	}
	c.record(timeLimitStatus, timeLimitReason(c.command))
	go func() {
		if f := c.overview(); f != nil {
			text := f.Text(false) + crossjob.Awaited(c.name, f, false)
			c.events.Put(func() {
				c.outcome.report = text
				c.fail(timeLimitStatus, "")
			})
		}
	}()
}

// overview is for any goroutine but the controller's. It returns nil if the job is over.
func (c *controller) overview() *diagnose.Finding {
	f := c.server.Survey(true)
	count, number := &processQuery{overview: f, done: make(chan struct{})}, 0
	if f == nil || !c.await(func() { number = c.startQuery(count) }) {
		return nil
	}
	select {
	case <-count.done:
	case <-time.After(queryTimeout):
	}
	c.await(func() { delete(c.queries, number) })
	return f
}

func (c *controller) startQuery(count *processQuery) (number int) {
	f, asked := count.overview, map[*agentProcess]map[int]control.Process{}
	f.Absent = map[int]diagnose.Absence{}
	for rank, a := range c.agentOf {
		if f.Snapshots[rank] != nil {
			continue
		}
		if f.Absent[rank] = c.absence(rank); a != nil && !c.exited[rank] {
			if asked[a] == nil {
				asked[a] = map[int]control.Process{}
			}
			asked[a][rank] = control.Process{PID: f.Absent[rank].PID}
		}
	}
	c.lastQuery++
	for a, processes := range asked {
		a.Send(control.ProcessQuery{Number: c.lastQuery, Processes: processes})
	}
	if c.queries[c.lastQuery], count.awaited = count, len(asked); count.awaited == 0 {
		close(count.done)
	}
	return c.lastQuery
}

func (c *controller) absence(rank int) diagnose.Absence {
	state := c.pmi.RankState(rank)
	a := diagnose.Absence{Host: c.hostOf(rank), PID: state.PID}
	switch {
	case c.exited[rank]:
		a.State = diagnose.Exited
	case !state.Joined:
		a.State = diagnose.NotJoined
	case !state.Inside:
		a.State = diagnose.Finalized
	case state.PID == 0:
		a.State = diagnose.Foreign
	}
	return a
}

func (c *controller) onQueryAnswer(m control.ProcessQuery) {
	count := c.queries[m.Number]
	if count == nil {
		return
	}
	for rank, p := range m.Processes {
		a := count.overview.Absent[rank]
		if a.PID = p.PID; p.Stopped {
			a.State = diagnose.Stopped
		}
		count.overview.Absent[rank] = a
	}
	if count.awaited--; count.awaited == 0 {
		close(count.done)
	}
}
