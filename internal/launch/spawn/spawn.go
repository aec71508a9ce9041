// Package spawn starts mpirun's own executable in another role, with a link to its parent.
package spawn

import (
	"fmt"
	"os"
	"syscall"

	"golang.org/x/sys/unix"

	"github.com/highball-mpi/highball/internal/launch/control"
	"github.com/highball-mpi/highball/internal/ulimit"
)

// Process is a child in a POSIX session of its own, so that what stops or kills its parent from a
// terminal leaves it running. Its parent must reap it.
type Process struct {
	*control.Link
	PID    int
	socket *os.File
}

// Self starts this executable with one argument.
func Self(flag string) (*Process, error) {
	if err := ulimit.Check(ulimit.LauncherThreads, ulimit.LauncherThreads); err != nil {
		return nil, err
	}
	fds, err := unix.Socketpair(unix.AF_UNIX, unix.SOCK_STREAM|unix.SOCK_CLOEXEC|unix.SOCK_NONBLOCK, 0)
	if err != nil {
		return nil, err
	}
	ours, theirs := os.NewFile(uintptr(fds[0]), flag), uintptr(fds[1])
	defer func() { _ = unix.Close(fds[1]) }()
	pid, err := syscall.ForkExec("/proc/self/exe", []string{os.Args[0], flag}, &syscall.ProcAttr{
		Env:   os.Environ(),
		Files: []uintptr{theirs, theirs, uintptr(unix.Stderr)},
		Sys:   &syscall.SysProcAttr{Setsid: true},
	})
	if err != nil {
		_ = ours.Close()
		return nil, ulimit.Explain(err)
	}
	return &Process{control.NewLink(ours, ours), pid, ours}, nil
}

// HangUp has the process clean up and exit, just as its parent's death would. What it sends
// until then can still be received.
func (p *Process) HangUp() {
	if conn, err := p.socket.SyscallConn(); err == nil {
		_ = conn.Control(func(fd uintptr) { _ = unix.Shutdown(int(fd), unix.SHUT_WR) }) // it may be gone
	}
}

// Stdio returns copies of standard input and output, because Go answers a broken pipe on
// descriptor 1 by dying, just when there are ranks to kill.
func Stdio() (in, out *os.File, err error) {
	var ends [2]*os.File
	for i := range ends {
		fd, err := unix.FcntlInt(uintptr(i), unix.F_DUPFD_CLOEXEC, 0)
		if err != nil {
			return nil, nil, fmt.Errorf("reaching the controller: %w", err)
		}
		ends[i] = os.NewFile(uintptr(fd), "controller")
	}
	return ends[0], ends[1], nil
}
