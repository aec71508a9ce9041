package agent

import (
	"fmt"
	"strconv"

	"golang.org/x/sys/unix"
)

// A deathPipe has the kernel kill the ranks when mpirun and the agent are killed together,
// and nobody is left to do it. A parent-death signal alone would stop at a wrapper script.
//
// It is a pipe that only the agent could write to. Each rank inherits a reading end that is
// set for signal-driven I/O, with SIGKILL as the signal and the rank's process group as the
// owner. The only event that such an end ever sees is the writer's death.
//
// The agent keeps a copy of each end, to disarm it by. Older kernels also signal the other readers
// when one closes, which the copies prevent.
type deathPipe struct {
	path    string
	readers []int
}

func newDeathPipe() (*deathPipe, error) {
	r, _, err := pipe() // both ends stay open for as long as the agent lives
	return &deathPipe{path: "/proc/self/fd/" + strconv.Itoa(r)}, err
}

// newReader opens a reading end afresh, since duplicates would share one owner.
func (l *deathPipe) newReader() (uintptr, error) {
	fd, err := unix.Open(l.path, unix.O_RDONLY|unix.O_CLOEXEC, 0)
	if err != nil {
		return noFile, fmt.Errorf("opening %s: %w", l.path, err)
	}
	l.readers = append(l.readers, fd)
	fd, err = unix.FcntlInt(uintptr(fd), unix.F_DUPFD_CLOEXEC, 0)
	return uintptr(fd), err
}

// disarm lets the process groups outlive the agent.
func (l *deathPipe) disarm() {
	for _, reader := range l.readers {
		_, _ = unix.FcntlInt(uintptr(reader), unix.F_SETFL, 0) // fails only for a bad descriptor
	}
}

// arm has a reading end kill a process group when the agent dies.
func arm(reader uintptr, group int) error {
	for _, set := range [][2]int{{unix.F_SETOWN, -group}, {unix.F_SETSIG, int(unix.SIGKILL)}, {unix.F_SETFL, unix.O_ASYNC}} {
		if _, err := unix.FcntlInt(reader, set[0], set[1]); err != nil {
			return fmt.Errorf("tying it to its agent: %w", err)
		}
	}
	return nil
}
