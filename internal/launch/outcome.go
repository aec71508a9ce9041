package launch

import (
	"errors"
	"fmt"
	"syscall"
	"time"

	"golang.org/x/sys/unix"

	"github.com/highball-mpi/highball/internal/bootstrap/pmi"
	"github.com/highball-mpi/highball/internal/launch/cmdline"
	"github.com/highball-mpi/highball/internal/launch/control"
	"github.com/highball-mpi/highball/internal/launch/pmiserver"
)

// How long ranks have between the signal that asks them to end and SIGKILL.
const (
	failureGrace   = time.Second
	interruptGrace = 3 * time.Second
)

const timeLimitStatus = int(unix.ETIMEDOUT)

func timeLimitReason(command *cmdline.Command) string {
	return fmt.Sprintf("the job was ended at its time limit of %d s", command.Timeout/time.Second)
}

// outcome is why a job did not succeed.
type outcome struct {
	status int
	reason string // empty if there is nothing to say
	report string // what the ranks were doing, in whole lines
}

func (o *outcome) finalMessage() string {
	if o.reason == "" {
		return o.report
	}
	return o.report + say(o.reason)
}

// record keeps the first failure, since later ones usually follow from it.
func (c *controller) record(status int, reason string) {
	if c.outcome == nil {
		c.outcome = &outcome{status: status, reason: reason}
	}
}

// fail records a failure and ends the job.
func (c *controller) fail(status int, reason string) {
	c.record(status, reason)
	c.stop(unix.SIGTERM, failureGrace)
}

func (c *controller) stop(sig syscall.Signal, grace time.Duration) {
	if !c.stopping {
		c.stopping, c.killsAt = true, time.Now().Add(grace)
		c.broadcast(control.Stop{Signal: sig, Grace: grace})
		c.stopChildren(sig)
	}
}

func (c *controller) onExit(m control.Exited) {
	c.exited[m.Rank] = true
	if status := shellStatus(m.Status); status != 0 {
		reason := fmt.Sprintf("rank %d on %s %s", m.Rank, c.hostOf(m.Rank), describeExit(m.Status))
		// Another job may notice a death first, and its own end come back here sooner than this news.
		if m.Status.Signaled() && m.Status.Signal() != unix.SIGTERM && !c.interrupted && time.Now().Before(c.killsAt) {
			c.recordCause(status, reason)
		}
		c.record(status, reason)
		// After MPI_Finalize nobody waits for it, and the others may have results to write.
		if !c.pmi.Finalized(m.Rank) {
			c.stop(unix.SIGTERM, failureGrace)
		}
	}
	if err := c.pmi.Exited(m.Rank); err != nil {
		c.onPMIError(err)
	} else {
		c.server.Exited(m.Rank)
	}
}

func (c *controller) onPMIError(err error) {
	status := 1
	if abort, ok := errors.AsType[*pmiserver.Abort](err); ok {
		status = pmi.ExitStatus(abort.Code)
	}
	c.fail(status, err.Error())
}

func (c *controller) onOutputError(err error) {
	if errors.Is(err, unix.EPIPE) { // end quietly, like any program in front of head
		c.fail(128+int(unix.SIGPIPE), "")
	} else {
		c.fail(1, "can't write the job's output: "+err.Error())
	}
}

// conclude writes the rest of the output and then, where it will be seen, why the job failed.
func (c *controller) conclude() int {
	if c.outcome == nil || c.outcome.finalMessage() == "" { // a known reason does not wait for standard output
		c.awaitConsole("")
	}
	select {
	case err := <-c.console.Failed():
		c.onOutputError(err)
	default:
	}
	if c.outcome == nil {
		return 0
	}
	if words := c.outcome.finalMessage(); words != "" {
		c.awaitConsole(words)
	}
	return c.outcome.status
}

// awaitConsole waits for a slow reader for as long as it takes, unless the user wants out or
// the time is up.
func (c *controller) awaitConsole(finalMessage string) {
	written := c.console.Flush(finalMessage)
	var deadline <-chan time.Time
	for {
		if (c.interrupted || c.overdue) && deadline == nil {
			deadline = time.After(failureGrace)
		}
		select {
		case <-written:
			return
		case <-deadline:
			return
		case <-c.tree.timeout:
			c.overdue = true
			c.record(timeLimitStatus, timeLimitReason(c.command))
		case sig := <-c.signals:
			c.onSignal(sig)
		}
	}
}

func shellStatus(status syscall.WaitStatus) int {
	if status.Signaled() {
		return 128 + int(status.Signal())
	}
	return status.ExitStatus()
}

func describeExit(status syscall.WaitStatus) string {
	if !status.Signaled() {
		return fmt.Sprintf("exited with status %d", status.ExitStatus())
	}
	return fmt.Sprintf("was killed by signal %d (%[1]v)", status.Signal())
}
