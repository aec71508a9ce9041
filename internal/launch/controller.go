package launch

import (
	"fmt"
	"os"
	"strings"

	"golang.org/x/sys/unix"

	"github.com/highball-mpi/highball/internal/bootstrap"
	"github.com/highball-mpi/highball/internal/bootstrap/pmi"
	"github.com/highball-mpi/highball/internal/launch/cmdline"
	"github.com/highball-mpi/highball/internal/launch/control"
	"github.com/highball-mpi/highball/internal/launch/placement"
	"github.com/highball-mpi/highball/internal/launch/pmiserver"
	"github.com/highball-mpi/highball/internal/launch/prebuilt"
	"github.com/highball-mpi/highball/internal/launch/stdio"
	"github.com/highball-mpi/highball/internal/trace"
)

// controller runs one job. All its decisions are made on one goroutine, which never waits
// for a rank or for the console, so a failure or a signal is always acted on.
type controller struct {
	command *cmdline.Command
	plan    *placement.Plan
	tree    *tree

	agents  []*agentProcess // those whose link is open
	agentOf []*agentProcess // by rank; fixed once the agents are started
	reports chan report
	signals chan os.Signal

	pmi     *pmiserver.Server
	console *stdio.Console
	input   input
	noticed map[string]bool // the ranks' notices that have been printed
	exited  []bool          // by rank

	diagnosis
	family
	recording
	strays

	outcome     *outcome // the first failure
	stopping    bool
	interrupted bool // the user has asked for the job to end
	overdue     bool // its time limit has passed
}

func newController(command *cmdline.Command, plan *placement.Plan, tree *tree, parent *parentJob) *controller {
	slots := plan.Slots
	c := &controller{
		command: command, plan: plan, tree: tree, noticed: make(map[string]bool),
		agentOf: make([]*agentProcess, len(slots)),
		exited:  make([]bool, len(slots)),
		reports: make(chan report, 64),
		signals: make(chan os.Signal, 16),
	}
	appNums, hostOfRank := make([]int, len(slots)), make([]int, len(slots))
	for rank, slot := range slots {
		appNums[rank], hostOfRank[rank] = slot.Program, slot.Host
	}
	job := pmiserver.Job{Name: bootstrap.NewName(), AppNums: appNums, Mapping: pmi.NewMapping(hostOfRank), Notice: c.onNotice}
	job.OOB = func(rank int, snapshot []byte) { c.server.Take(rank, snapshot) }
	for _, host := range plan.Hosts {
		pid := os.Getpid()
		if h := tree.byName[host.Name]; h != nil {
			pid = h.PID
		}
		job.LauncherPIDs = append(job.LauncherPIDs, pid)
	}
	c.initFamily(parent, &job)
	c.pmi = pmiserver.New(job, func(rank int, line []byte) { c.sendTo(rank, control.PMI, line) })
	return c
}

// run returns mpirun's exit status, once every process is gone and all output is written.
func (c *controller) run() int {
	if err := c.prepare(); err != nil && c.parent != nil {
		return c.parent.refuse(err.Error())
	} else if err != nil {
		return refuse(err)
	}
	if err := c.startAgents(); err != nil {
		c.fail(1, err.Error())
	} else {
		c.forwardInput()
	}
	c.catchSignals()
	endDiagnosis := c.startDiagnosis()
	c.watchParent()
	for len(c.agents)+len(c.children) > 0 {
		select {
		case r := <-c.reports:
			c.onReport(r)
		case sig := <-c.signals:
			c.onSignal(sig)
		case e, open := <-c.tree.envelopes:
			if open {
				c.onEnvelope(e)
			} else {
				c.tree.envelopes = nil
				c.abandon(errRootDied.Error(), func(*remoteHost) bool { return true })
			}
		case <-c.tree.timeout:
			c.onTimeLimit()
		case <-c.events.Ready():
			for _, event := range c.events.Take() {
				event()
			}
		case err := <-c.input.failed:
			if err != nil {
				c.fail(1, "can't read the job's input: "+err.Error())
			}
		case err := <-c.console.Failed():
			c.onOutputError(err)
		}
		c.releaseStrays()
	}
	endDiagnosis()
	c.tree.shutDown()
	if c.childProcAborted {
		c.record(procAbortedStatus, "")
	}
	c.presentRecording()
	c.rewordForParent()
	return c.conclude()
}

// prepare does all that can fail before a rank is started.
func (c *controller) prepare() error {
	size := len(c.plan.Slots)
	if c.command.InputRank >= size {
		return fmt.Errorf("--stdin names rank %d, but the job has ranks 0 to %d", c.command.InputRank, size-1)
	}
	if err := c.command.Params.CheckTransports(size); err != nil {
		return err
	}
	if err := c.command.Params.CheckNetwork(len(c.plan.Hosts)); err != nil {
		return err
	}
	if err := c.prepareRecording(); err != nil {
		return err
	}
	files, err := stdio.CreateFiles(c.command.Output, size)
	if err != nil {
		return err
	}
	speakers := stdio.Speakers{Ranks: size, Prompter: stdio.Prompter(unix.Stdin, c.command.FirstReader())}
	c.console = stdio.NewConsole(unix.Stdout, unix.Stderr, speakers, c.command.Output, files, func(t control.Taken) { c.agentOf[t.Port.Rank].Send(t) })
	return reportPID(c.command.PIDFile)
}

func reportPID(path string) (err error) {
	switch line := fmt.Appendln(nil, os.Getpid()); path {
	case "":
	case "-":
		_, err = os.Stdout.Write(line)
	case "+":
		_, err = os.Stderr.Write(line)
	default:
		err = os.WriteFile(path, line, 0o666)
	}
	if err != nil {
		return fmt.Errorf("--report-pid: %w", err)
	}
	return nil
}

func (c *controller) onReport(r report) {
	switch m := r.message.(type) {
	case control.Data:
		if m.Port.Stream == control.PMI {
			c.onRequest(m)
		} else {
			c.console.Write(m)
		}
	case control.Taken:
		c.input.onTaken(m)
	case control.Exited:
		c.onExit(m)
	case control.Signal:
		c.onSignal(m.Signal)
	case control.Failed:
		if r.from.remote != nil {
			m.Reason = "on " + r.from.host + ": " + m.Reason
		}
		c.fail(m.Status, m.Reason)
	case control.ProcessQuery:
		c.onQueryAnswer(m)
	case control.Time:
		r.from.Send(control.Time{Asked: m.Asked, Answer: trace.Now()})
	case control.Recorded:
		c.logs[m.Rank].Log, c.logs[m.Rank].Clock = m.Log, m.Clock
	case control.Strays:
		c.onStrays(r.from, m)
	case control.Finished:
		r.from.finished = true
	case control.Ended:
		c.onEnded(r.from, m.Status)
	case nil:
		c.reapAgent(r.from)
	}
}

func (c *controller) onRequest(m control.Data) {
	if len(m.Bytes) == 0 {
		return // the rank's exit follows, and says more
	}
	if err := c.pmi.Feed(m.Port.Rank, m.Bytes); err != nil {
		c.onPMIError(err)
	}
	if s := c.pmi.RankState(m.Port.Rank); s.Inside && s.PID == 0 && c.command.Params.ReplaceMPI {
		c.fail(1, fmt.Sprintf("rank %d on %s runs on another MPI, which is linked statically or has lost LD_AUDIT; link it dynamically, or %s%s",
			m.Port.Rank, c.hostOf(m.Port.Rank), prebuilt.Remedy, strings.TrimSuffix("\n"+prebuilt.Caveat(), "\n")))
	}
	c.agentOf[m.Port.Rank].Send(control.Taken{Port: m.Port, Bytes: len(m.Bytes)})
}

// onNotice prints once what many ranks may have to say.
func (c *controller) onNotice(text string) {
	const remembered = 1 << 12
	if len(c.noticed) == remembered {
		clear(c.noticed)
	}
	if !c.noticed[text] {
		c.noticed[text] = true
		c.console.Say(text + "\n")
	}
}

func (c *controller) sendTo(rank int, stream control.Stream, data []byte) {
	c.agentOf[rank].Send(control.Data{Port: control.Port{Rank: rank, Stream: stream}, Bytes: data})
}

func (c *controller) hostOf(rank int) string { return c.plan.Hosts[c.plan.Slots[rank].Host].Name }
