package testenv

import (
	"testing"
	"time"

	"golang.org/x/sys/unix"
)

// WatchProcesses takes hold of running processes, which need not be children. It returns a function
// that waits for them to die, and fails the test for any that is still there after a minute.
func WatchProcesses(t testing.TB, pids ...int) (awaitDeath func()) {
	t.Helper()
	var handles []int
	for _, pid := range pids {
		fd, err := unix.PidfdOpen(pid, 0)
		if err != nil {
			t.Fatalf("process %d: %v", pid, err)
		}
		handles = append(handles, fd)
	}
	return func() {
		t.Helper()
		for i, fd := range handles {
			n, err := 0, error(unix.EINTR)
			for err == unix.EINTR {
				n, err = unix.Poll([]unix.PollFd{{Fd: int32(fd), Events: unix.POLLIN}}, int(time.Minute.Milliseconds()))
			}
			if n != 1 {
				t.Errorf("process %d of %v survived", pids[i], pids)
				_ = unix.PidfdSendSignal(fd, unix.SIGKILL, nil, 0)
			}
			_ = unix.Close(fd)
		}
	}
}
