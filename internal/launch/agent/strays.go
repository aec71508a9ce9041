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

// Stray processes are those that still run when an agent's ranks have ended. To kill one could lose
// data, so the agent only decides how long to wait for them:
//
//   - for a filter, whose input has ended, until it has read all of that;
//   - for that filter then, and for those that hold the job's output, until they have been asleep
//     for idleLimit and silent too, or for chatterLimit in any case, since a monitor never ends;
//   - for the others, one lookInterval.
//
// The controller then has the rest released, or killed if the job has failed.
const (
	lookInterval = time.Second
	tellAfter    = 3 * time.Second
	idleLimit    = 15 * time.Second
	chatterLimit = time.Minute
)

// An observation is what one look at the strays shows.
type observation struct {
	filter      bool
	holdsOutput bool
	busy        bool // one is at work, or input or output is waiting to be read
	spoke       bool // there has been output since the last look
}

// A strayWait counts time in looks.
type strayWait struct{ waited, asleep, idle time.Duration }

// next returns whether to go on waiting, and whether it is time to say so.
func (w *strayWait) next(s observation) (goOn, tell bool) {
	w.waited += lookInterval
	if w.asleep += lookInterval; s.busy {
		w.asleep = 0
	}
	if w.idle += lookInterval; s.busy || s.spoke {
		w.idle = 0
	}
	goOn = (s.filter || s.holdsOutput) && w.idle < idleLimit && w.asleep < chatterLimit
	return goOn, goOn && w.waited == tellAfter
}

func (a *agent) lookAtStrays() {
	if a.deadline != nil {
		return
	}
	processes := orphans.Descendants()
	s, inputs := a.relay.survey(), a.endedInputs(processes)
	s.filter, s.busy = len(inputs) > 0, s.busy || slices.ContainsFunc(inputs, holdsData)
	report := control.Strays{Count: len(processes), HoldOutput: s.holdsOutput}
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

// A pipeEnd is a process's descriptor for a pipe.
type pipeEnd struct {
	link   string // in /proc
	writes bool
}

func pipesOf(pid int) func(func(pipeID, pipeEnd) bool) {
	return func(yield func(pipeID, pipeEnd) bool) {
		links, _ := filepath.Glob(fmt.Sprintf("/proc/%d/fd/*", pid))
		for _, link := range links {
			id, isPipe := identifyPipe(link)
			if info, err := os.Lstat(link); isPipe && err == nil && !yield(id, pipeEnd{link, info.Mode()&unix.S_IWUSR != 0}) {
				return
			}
		}
	}
}

// endedInputs returns the pipes that a process reads and none writes to any more. Those that the
// ranks got from the agent don't count.
func (a *agent) endedInputs(processes []orphans.Process) []pipeEnd {
	ends := map[pipeID]pipeEnd{}
	for _, p := range processes {
		for id, end := range pipesOf(p.PID) {
			if !ends[id].writes {
				ends[id] = end
			}
		}
	}
	for id := range pipesOf(os.Getpid()) {
		delete(ends, id)
	}
	for _, id := range a.inputPipes {
		delete(ends, id)
	}
	return slices.DeleteFunc(slices.Collect(maps.Values(ends)), func(end pipeEnd) bool { return end.writes })
}

// holdsData is also true if there is no telling.
func holdsData(end pipeEnd) bool {
	fd, err := unix.Open(end.link, unix.O_RDONLY|unix.O_NONBLOCK|unix.O_CLOEXEC|unix.O_NOCTTY, 0)
	if err != nil {
		return true
	}
	defer func() { _ = unix.Close(fd) }()
	unread, err := unix.IoctlGetUint32(fd, unix.TIOCINQ)
	return err != nil || unread > 0
}
