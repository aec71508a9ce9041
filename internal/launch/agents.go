package launch

import (
	"fmt"
	"slices"
	"syscall"

	"golang.org/x/sys/unix"

	"github.com/highball-mpi/highball/internal/launch/agent"
	"github.com/highball-mpi/highball/internal/launch/cmdline"
	"github.com/highball-mpi/highball/internal/launch/control"
	"github.com/highball-mpi/highball/internal/launch/orphans"
	"github.com/highball-mpi/highball/internal/launch/spawn"
	"github.com/highball-mpi/highball/internal/topology"
)

// agentProcess is the controller's handle on one agent.
type agentProcess struct {
	*control.Link // its own, or the one to the root of the tree
	host          string
	pid           int         // if it is on this host
	remote        *remoteHost // if it is not
	number        int         // among the agents there
	finished      bool
	strays        *control.Strays // once it waits only for the job's outcome
}

// Send queues a message for the agent, from any goroutine.
func (a *agentProcess) Send(m control.Message) {
	if a.remote != nil {
		m = control.Envelope{Host: a.remote.Host, Agent: a.number, Message: m}
	}
	a.Link.Send(m)
}

// report is a message from an agent, or with none, the end of its link.
type report struct {
	from    *agentProcess
	message control.Message
}

// startAgents starts as many agents on each host as its limit on open files calls for, which is usually one.
func (c *controller) startAgents() error {
	if err := orphans.Adopt(); err != nil {
		return err
	}
	var openFiles unix.Rlimit
	if err := unix.Getrlimit(unix.RLIMIT_NOFILE, &openFiles); err != nil {
		return fmt.Errorf("reading the limit on open files: %w", err)
	}
	onHost := make([][]control.Rank, len(c.plan.Hosts))
	for rank, slot := range c.plan.Slots {
		onHost[slot.Host] = append(onHost[slot.Host], control.Rank{
			Rank: rank, Program: slot.Program, LocalRank: len(onHost[slot.Host]), ReadsInput: c.readsInput(rank),
			CPUs: c.plan.CPUs(rank), MustBind: c.plan.MustBind,
		})
	}
	launch := control.Launch{Size: len(c.plan.Slots), Universe: c.universe, Env: c.command.Env, MergeStreams: c.command.Output.Merge, ReplaceMPI: c.command.Params.ReplaceMPI}
	for _, p := range c.command.Programs {
		launch.Programs = append(launch.Programs, control.Program{Argv: p.Argv, Dir: p.Dir, Path: p.Path, Env: p.Env})
	}
	for host, places := range c.plan.Places() {
		name, limit := c.plan.Hosts[host].Name, openFiles.Cur
		if h := c.tree.byName[name]; h != nil {
			limit = h.OpenFiles
		}
		launch.Recording = c.recordingOn(name)
		launch.LocalSize, launch.Places = len(onHost[host]), topology.FormatPlaces(places)
		for launch.Ranks = range slices.Chunk(onHost[host], agent.Capacity(limit, c.command.InputRank == cmdline.AllRanks)) {
			if err := c.startAgent(name, launch); err != nil {
				return fmt.Errorf("can't start an agent: %w", err)
			}
		}
	}
	return nil
}

func (c *controller) startAgent(host string, launch control.Launch) error {
	a := &agentProcess{host: host, remote: c.tree.byName[host]}
	if h := a.remote; h != nil { // its proxy starts it on seeing the Launch
		a.Link, a.number, h.agents = c.tree.root.Link, len(h.agents), append(h.agents, a)
	} else {
		process, err := spawn.Self(agent.Flag)
		if err != nil {
			return err
		}
		a.Link, a.pid = process.Link, process.PID
		go a.listen(c.reports)
	}
	a.Send(launch)
	c.agents = append(c.agents, a)
	for _, r := range launch.Ranks {
		c.agentOf[r.Rank] = a
	}
	return nil
}

func (a *agentProcess) listen(reports chan<- report) {
	for {
		message, err := a.Receive()
		if err != nil {
			reports <- report{from: a}
			return
		}
		reports <- report{a, message}
	}
}

// reapAgent reaps a local agent whose link has ended. If it died before its work was done, its
// processes have become ours.
func (c *controller) reapAgent(a *agentProcess) {
	if !a.finished {
		_ = unix.Kill(a.pid, unix.SIGKILL) // in case it is only the link that broke
	}
	if c.onEnded(a, syscall.WaitStatus(orphans.Wait(a.pid))); a.finished {
		return
	}
	// A shell that execs mpirun leaves it children, such as the tee in >(tee log). Unlike
	// anything that an agent started, they are in mpirun's POSIX session.
	ownSID, _ := unix.Getsid(0)
	orphans.Kill(func(pid int) bool {
		sid, _ := unix.Getsid(pid)
		return sid == ownSID || c.tree.root != nil && pid == c.tree.root.PID ||
			slices.ContainsFunc(c.agents, func(a *agentProcess) bool { return a.pid == pid })
	})
}

func (c *controller) onEnded(a *agentProcess, status syscall.WaitStatus) {
	c.agents = slices.DeleteFunc(c.agents, func(other *agentProcess) bool { return other == a })
	if !a.finished {
		c.fail(max(1, shellStatus(status)), fmt.Sprintf("the agent on %s %s", a.host, describeExit(status)))
	}
}

func (c *controller) onEnvelope(e control.Envelope) {
	if e.Agent != control.Proxy {
		c.onReport(report{c.tree.hosts[e.Host].agents[e.Agent], e.Message})
		return
	}
	switch m := e.Message.(type) {
	case control.Signal:
		c.onSignal(m.Signal)
	case control.Lost:
		lost := c.tree.hosts[m.Host]
		c.abandon(lost.describeLoss(m), func(h *remoteHost) bool { return h.under(lost) })
	}
}

// abandon gives up on the agents of hosts that are out of reach. Their proxies end them.
func (c *controller) abandon(reason string, lost func(*remoteHost) bool) {
	needed := false
	c.agents = slices.DeleteFunc(c.agents, func(a *agentProcess) bool {
		gone := a.remote != nil && lost(a.remote)
		needed = needed || gone && !a.finished
		return gone
	})
	if !needed {
		return
	}
	if c.outcome != nil { // a rank may have noticed first, but the user must know of this too
		c.console.Say(say(reason))
	}
	c.fail(1, reason)
}

func (c *controller) broadcast(m control.Message) {
	for _, a := range c.agents {
		a.Send(m)
	}
}
