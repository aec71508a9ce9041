package rank

import (
	"os"

	"github.com/highball-mpi/highball/internal/bootstrap"
	"github.com/highball-mpi/highball/internal/diagnose/direct"
	"github.com/highball-mpi/highball/internal/diagnose/monitor"
	"github.com/highball-mpi/highball/internal/diagnose/snapshot"
	"github.com/highball-mpi/highball/internal/threads"
)

// diagnosis is a rank's part in saying why its job is stuck. A job inside one process has none.
type diagnosis struct {
	snapshots *snapshot.Taker
	client    *monitor.Client
	ports     direct.Ports // rank 0's, in a job of several hosts without mpirun
	route     route
}

// A route leads to the monitor.
type route interface {
	Send(snapshot []byte)
	Close()
}

// DeclareSolitary promises that only one thread at a time calls MPI, which lets a deadlock be proved.
func (r *Rank) DeclareSolitary() {
	if r.snapshots != nil {
		r.snapshots.DeclareSolitary()
	}
}

// startDiagnosis must come before the engine's first wait.
func (r *Rank) startDiagnosis(options Options, secret []byte) {
	host, _ := os.Hostname() // only for messages
	if options.Caller == nil {
		options.Caller = func() snapshot.Call { return unknownCall{} }
	}
	r.client = &monitor.Client{Flush: options.Flush}
	r.snapshots = snapshot.New(r.engine, r.Process, snapshot.Config{
		Host: host, PID: os.Getpid(), BudgetCap: r.Params.UnexpectedCap, Caller: options.Caller,
		Callers: options.Callers, CPU: threads.CPUTime, Tell: r.client.Tell, Remote: r.Dynamic,
	})
	r.client.Answer = r.snapshots.Answer
	// An order may be answered before the route has been stored.
	routed := make(chan struct{})
	r.client.Send = func(snapshot []byte) {
		<-routed
		r.route.Send(snapshot)
	}
	r.route = r.findRoute(host, secret)
	close(routed)
}

func (r *Rank) findRoute(host string, secret []byte) route {
	job := r.Job
	config := direct.Config{Job: job.Name, Rank: job.Rank, Size: job.Size, Host: host, Secret: secret, Deliver: r.client.Deliver}
	switch {
	case job.UnderMpirun():
		job.ListenOOB(r.client.Deliver)
		return oobRoute(job.SendOOB)
	case job.Rank == 0:
		return direct.NewHub(direct.HubConfig{Config: config, Surname: bootstrap.BaseName(job.Name), Ports: r.ports, StallReportAfter: r.Params.StallReportAfter, Report: r.report})
	case job.HostOf(job.Rank) == job.HostOf(0):
		return direct.NewSpoke(config, nil)
	}
	return direct.NewSpoke(config, func() (string, error) { return job.Get(0, monitorKey) })
}

func (r *Rank) report(text string, fatal bool) {
	if fatal {
		r.Abort(1, text)
	}
	r.Job.Notice(text)
}

// endDiagnosis must come before the engine's memory is freed.
func (r *Rank) endDiagnosis() {
	if r.client != nil {
		r.client.Close()
		r.route.Close()
	}
}

// oobRoute is the route through mpirun. It ends with the job's connection, and a rank does not outlive that.
type oobRoute func([]byte) error

func (send oobRoute) Send(snapshot []byte) { _ = send(snapshot) }
func (oobRoute) Close()                    {}

type unknownCall struct{}

func (unknownCall) Name() string { return "an MPI call" }
func (unknownCall) Site() string { return "" }
