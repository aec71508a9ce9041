package agent

import (
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"time"

	"golang.org/x/sys/unix"

	"github.com/highball-mpi/highball/internal/launch/control"
	"github.com/highball-mpi/highball/internal/launch/orphans"
)

// Leftovers are the processes that still run when an agent's ranks have ended. To kill one could lose
// data, so the agent only decides how long to wait for them:
//
//   - for a filter, whose input has ended, until it has finished;
//   - for those that hold the job's output, until they have been idle for idleLimit;
//   - for the others, one lookInterval.
//
// The controller then has the rest released, or killed if the job has failed.
const (
	lookInterval = time.Second
	tellAfter    = 3 * time.Second
	idleLimit    = 15 * time.Second
)

// A sighting is what one look at the leftovers shows.
type sighting struct {
	filter      bool
	holdsOutput bool
	busy        bool // one is at work, or there has been output since the last look
}

// A leftoverWait counts time in looks.
type leftoverWait struct{ waited, idle time.Duration }

// next returns whether to go on waiting, and whether it is time to say so.
func (w *leftoverWait) next(s sighting) (goOn, tell bool) {
	w.waited += lookInterval
	if w.idle += lookInterval; s.busy || s.filter {
		w.idle = 0
	}
	goOn = s.filter || s.holdsOutput && w.idle < idleLimit
	return goOn, goOn && w.waited == tellAfter
}

func (a *agent) lookAtLeftovers() {
	if a.deadline != nil {
		return
	}
	processes := orphans.Descendants()
	s := sighting{filter: a.hasFilter(processes)}
	s.holdsOutput, s.busy = a.relay.survey()
	report := control.Leftovers{Count: len(processes), HoldOutput: s.holdsOutput}
	for i, p := range processes {
		if s.busy = s.busy || p.Busy; i < control.MostNamed {
			report.Names = append(report.Names, fmt.Sprintf("%q (pid %d)", p.Name, p.PID))
		}
	}
	goOn, tell := a.wait.next(s)
	if report.Awaited = goOn; goOn {
		a.nextLook = time.After(lookInterval)
	}
	if tell || !goOn {
		a.link.Send(report)
	}
}

// A pipeID names a pipe or a FIFO.
type pipeID struct{ device, inode uint64 }

func identifyPipe(path string) (id pipeID, isPipe bool) {
	var status unix.Statx_t // another file's server must not be asked: it may be down
	err := unix.Statx(unix.AT_FDCWD, path, unix.AT_STATX_DONT_SYNC, unix.STATX_TYPE|unix.STATX_INO, &status)
	return pipeID{unix.Mkdev(status.Dev_major, status.Dev_minor), status.Ino}, err == nil && status.Mode&unix.S_IFMT == unix.S_IFIFO
}

// pipesOf yields a process's pipes, and whether it can write to each.
func pipesOf(pid int) func(func(pipeID, bool) bool) {
	return func(yield func(pipeID, bool) bool) {
		links, _ := filepath.Glob(fmt.Sprintf("/proc/%d/fd/*", pid))
		for _, link := range links {
			id, isPipe := identifyPipe(link)
			if info, err := os.Lstat(link); isPipe && err == nil && !yield(id, info.Mode()&unix.S_IWUSR != 0) {
				return
			}
		}
	}
}

// hasFilter reports whether a process reads a pipe that none writes to any more. Those that the
// ranks got from the agent don't count.
func (a *agent) hasFilter(processes []orphans.Process) bool {
	ended := map[pipeID]bool{}
	for id := range pipesOf(os.Getpid()) {
		ended[id] = false
	}
	for _, id := range a.inputPipes {
		ended[id] = false
	}
	for _, p := range processes {
		for id, writes := range pipesOf(p.PID) {
			if _, seen := ended[id]; writes || !seen {
				ended[id] = !writes
			}
		}
	}
	return slices.Contains(slices.Collect(maps.Values(ended)), true)
}
