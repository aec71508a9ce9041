// Package agent starts ranks, carries their streams to and from the job's controller, and
// sees that none of their processes outlives a job that fails. It decides nothing about the job.
//
// An agent is a process of its own, in a POSIX session of its own, so whatever kills mpirun leaves
// it to clean up. Each rank leads a process group within that session.
package agent

import (
	"errors"
	"maps"
	"os"
	"os/signal"
	"runtime"
	"syscall"
	"time"

	"golang.org/x/sys/unix"

	"github.com/highball-mpi/highball/internal/bootstrap/pmi"
	"github.com/highball-mpi/highball/internal/launch/control"
	"github.com/highball-mpi/highball/internal/launch/orphans"
	"github.com/highball-mpi/highball/internal/launch/spawn"
	"github.com/highball-mpi/highball/internal/trace"
)

// Flag makes mpirun an agent, if it is the only argument.
const Flag = pmi.AgentFlag

// Capacity returns how many ranks one agent can hold under a limit on open files.
func Capacity(openFiles uint64, allReadInput bool) int {
	const reserve = 64 // the agent's own, inherited ones, and those of a rank being started
	perRank := 5       // standard output, standard error, both ends of PMI and the death pipe
	if allReadInput {
		perRank++
	}
	return max(1, (int(min(openFiles, 1<<20))-reserve)/perRank)
}

type agent struct {
	link      *control.Link
	relay     *relay
	fdServer  fdServer
	deathPipe *deathPipe
	inputs    map[int]*input // by rank, for those that read; fixed once the ranks are started

	recording *recording // nil unless the job is traced

	running  map[int]int      // rank by process id, until it is reaped
	deadline <-chan time.Time // when set, the time to kill whatever is left

	inputPipes []pipeID         // the ranks' standard inputs
	nextLook   <-chan time.Time // at the strays
	wait       strayWait
}

// Run serves a controller over standard input and output, until the ranks are gone.
func Run() error {
	// A rank takes its binding from the thread that starts it, and dies with that thread.
	runtime.LockOSThread()
	in, out, err := spawn.Stdio()
	if err != nil {
		return err
	}
	link := control.NewLink(in, out)
	first, err := link.Receive()
	launch, ok := first.(control.Launch)
	if !ok {
		return errors.Join(errors.New("got no ranks to start"), err)
	}
	a := &agent{link: link, relay: newRelay(link), inputs: make(map[int]*input), running: make(map[int]int)}
	if err := a.startAll(launch); err != nil {
		link.Send(control.Failed{Status: exitStatus(err), Reason: err.Error()})
	} else if launch.ReplaceMPI {
		go a.watchForEscapes(maps.Clone(a.running))
	}
	if kill := a.supervise(); kill {
		a.signalRanks(unix.SIGKILL)
		orphans.Kill(func(int) bool { return false })
	}
	a.relay.finish()
	if a.recording != nil {
		a.recording.handIn()
	}
	link.Send(control.Finished{})
	link.Flush()
	return nil
}

// supervise returns when the agent has no children, or when it is time to release or kill them.
func (a *agent) supervise() (kill bool) {
	// Only now, so that ranks inherit the signals that the user had ignored.
	exits, terminations := make(chan os.Signal, 1), make(chan os.Signal, 1)
	signal.Notify(exits, unix.SIGCHLD)
	orders := make(chan control.Message)
	go a.listen(orders)
	defer func() {
		go func() {
			for range orders { // too late to obey; but replies to control.Time are queued behind them
			}
		}()
	}()
	if !a.reap() {
		return false
	}
	signal.Notify(terminations, unix.SIGTERM, unix.SIGINT, unix.SIGQUIT)
	for {
		select {
		case <-exits:
			if !a.reap() {
				return false
			}
		case order, connected := <-orders:
			if !connected {
				return true
			}
			if _, release := order.(control.Release); release {
				a.deathPipe.disarm()
				return false
			}
			a.obey(order)
		case <-a.nextLook:
			a.lookAtStrays()
		case conn := <-a.fdServer.callers:
			a.fdServer.serve(conn, a.running, a.recording)
		case received := <-terminations: // a batch system signals every process; the controller stops the ranks
			a.link.Send(control.Signal{Signal: received.(syscall.Signal)})
		case <-a.deadline:
			return true
		}
	}
}

// listen serves the streams itself, and passes on the orders that concern processes.
func (a *agent) listen(orders chan<- control.Message) {
	defer close(orders)
	for {
		message, err := a.link.Receive()
		if err != nil {
			return
		}
		switch m := message.(type) {
		case control.Taken:
			a.relay.taken(m)
		case control.Time:
			a.recording.onTime(m)
		case control.Data:
			if m.Port.Stream == control.PMI {
				a.relay.reply(m)
			} else if in := a.inputs[m.Port.Rank]; in != nil {
				in.chunks.Put(m.Bytes)
			}
		default:
			orders <- m
		}
	}
}

func (a *agent) obey(order control.Message) {
	switch m := order.(type) {
	case control.Signal:
		a.signalRanks(m.Signal)
	case control.ProcessQuery:
		a.answerQuery(m)
	case control.Stop:
		a.signalRanks(m.Signal)
		a.signalRanks(unix.SIGCONT) // a stopped rank could not act on it
		if a.deadline == nil {
			a.deadline = time.After(m.Grace)
		}
	}
}

// signalRanks signals whole groups, to reach a program behind a wrapper script.
func (a *agent) signalRanks(sig syscall.Signal) {
	for pid := range a.running {
		_ = unix.Kill(-pid, sig) // the rank may have just ended
	}
}

// reap reports the ranks that have ended, and returns whether any child is left.
func (a *agent) reap() (childrenLeft bool) {
	for {
		var status syscall.WaitStatus
		pid, err := syscall.Wait4(-1, &status, unix.WNOHANG, nil)
		if err != nil {
			return false
		}
		if pid == 0 {
			if len(a.running) == 0 && a.nextLook == nil {
				a.nextLook = time.After(lookInterval)
			}
			return true
		}
		if rank, ok := a.running[pid]; ok {
			if delete(a.running, pid); a.recording != nil {
				a.recording.ended[rank] = trace.Now()
			}
			a.relay.catchUp(control.Port{Rank: rank, Stream: control.PMI}) // an abort explains the exit
			a.link.Send(control.Exited{Rank: rank, Status: status})
		}
	}
}
