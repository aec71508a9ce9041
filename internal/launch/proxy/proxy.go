// Package proxy stands in for a job's controller on another host. A proxy starts that host's
// agents, starts further proxies when told to, and passes envelopes up and down the tree that
// they form. It decides nothing about the job.
//
// The root of the tree is a proxy on mpirun's own host, with no agents. Being a process apart,
// it keeps the connections' heartbeats going while mpirun is suspended, and shuts down the other
// hosts at once when mpirun is killed.
package proxy

import (
	"fmt"
	"os"
	"os/signal"
	"syscall"
	"time"

	"golang.org/x/sys/unix"

	"github.com/highball-mpi/highball/internal/launch/agent"
	"github.com/highball-mpi/highball/internal/launch/control"
	"github.com/highball-mpi/highball/internal/launch/orphans"
	"github.com/highball-mpi/highball/internal/launch/spawn"
)

// Each of these, as its only argument, makes mpirun a proxy.
const (
	RootFlag   = "--highball-root"
	RemoteFlag = "--highball-deputy"
)

// proxy's state belongs to one goroutine, which runs the events that others hand it.
type proxy struct {
	host     int
	settings control.Settings
	parent   *control.Link
	events   chan func()

	agents   map[int]*spawn.Process
	children map[*child]bool
	routes   map[int]*control.Link // by host, learned from the envelopes that come up
	deadline <-chan time.Time      // set once it is shutting down
}

// RunRoot serves the controller over standard input and output.
func RunRoot() error {
	in, out, err := spawn.Stdio()
	if err != nil {
		return err
	}
	parent := control.NewLink(in, out)
	first, _ := parent.Receive()
	if settings, ok := first.(control.Settings); ok { // else mpirun has been killed already
		newProxy(control.Root, settings, parent).run()
	}
	return nil
}

func newProxy(host int, settings control.Settings, parent *control.Link) *proxy {
	return &proxy{
		host: host, settings: settings, parent: parent, events: make(chan func(), 64),
		agents: make(map[int]*spawn.Process), children: make(map[*child]bool), routes: make(map[int]*control.Link),
	}
}

// run returns when the proxy has been shut down or cut off, and all that it started is gone.
func (p *proxy) run() {
	signal.Notify(make(chan os.Signal, 1), unix.SIGHUP, unix.SIGPIPE) // the remote shell's end is not ours
	terminations := make(chan os.Signal, 1)
	signal.Notify(terminations, unix.SIGTERM, unix.SIGINT, unix.SIGQUIT)
	go func() {
		_ = p.listen(p.parent, p.onOrder) // there is nobody left to tell
		p.events <- p.shutDown
	}()
	for p.deadline == nil || len(p.agents)+len(p.children) > 0 {
		select {
		case event := <-p.events:
			event()
		case received := <-terminations: // a batch system signals every process; the controller stops the ranks
			p.report(control.Proxy, control.Signal{Signal: received.(syscall.Signal)})
		case <-p.deadline:
			orphans.Kill(func(int) bool { return false })
			return
		}
	}
}

// listen makes an event of each message, until the link ends.
func (p *proxy) listen(link *control.Link, handle func(control.Message)) error {
	for {
		message, err := link.Receive()
		if err != nil {
			return err
		}
		p.events <- func() { handle(message) }
	}
}

func (p *proxy) report(agent int, m control.Message) {
	p.parent.Send(control.Envelope{Host: p.host, Agent: agent, Message: m})
}

func (p *proxy) onOrder(order control.Message) {
	e, ok := order.(control.Envelope)
	if !ok {
		p.shutDown()
		return
	}
	if e.Host != p.host {
		if link := p.routes[e.Host]; link != nil {
			link.Send(e)
		}
		return
	}
	switch m := e.Message.(type) {
	case control.StartProxy:
		p.startChild(m)
	case control.Launch:
		p.startAgent(e.Agent, m)
	default:
		if a := p.agents[e.Agent]; a != nil {
			a.Send(m)
		}
	}
}

func (p *proxy) shutDown() {
	if p.deadline != nil {
		return
	}
	p.deadline = time.After(control.ShutdownTimeout)
	for _, a := range p.agents {
		a.HangUp()
	}
	for c := range p.children {
		c.shutDown()
	}
}

func (p *proxy) startAgent(number int, launch control.Launch) {
	var a *spawn.Process
	err := orphans.Adopt()
	if err == nil {
		a, err = spawn.Self(agent.Flag)
	}
	if err != nil {
		p.report(number, control.Failed{Status: 1, Reason: fmt.Sprintf("can't start an agent: %v", err)})
		p.report(number, control.Ended{})
		return
	}
	p.agents[number] = a
	a.Send(launch)
	go func() {
		finished := false
		_ = p.listen(a.Link, func(m control.Message) { // its status says more than the error
			_, finished = m.(control.Finished)
			p.report(number, m)
		})
		p.events <- func() { p.reapAgent(number, finished) }
	}()
}

// reapAgent reaps an agent whose link has ended. If it died at its work, its processes have become ours.
func (p *proxy) reapAgent(number int, finished bool) {
	pid := p.agents[number].PID
	delete(p.agents, number)
	if !finished {
		_ = unix.Kill(pid, unix.SIGKILL) // in case it is only the link that broke
	}
	status := orphans.Wait(pid)
	if !finished {
		orphans.Kill(p.started)
	}
	p.report(number, control.Ended{Status: syscall.WaitStatus(status)})
}

func (p *proxy) started(pid int) bool {
	for _, a := range p.agents {
		if a.PID == pid {
			return true
		}
	}
	for c := range p.children {
		if c.shell.pid == pid {
			return true
		}
	}
	return false
}
