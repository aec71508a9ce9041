package descriptor

import (
	"sync"

	"golang.org/x/sys/unix"
)

// guards is shared by all the ranks in a process, as its descriptors are.
var guards struct {
	sync.Mutex
	count int
	held  [3]bool // by a placeholder
}

// GuardStandard puts a placeholder at each closed standard descriptor, until release is called.
// Reading or writing a placeholder fails as it does for a closed descriptor. They do not stay,
// since a program may close one so that the next file that it opens takes its number.
func GuardStandard() (release func()) {
	guards.Lock()
	defer guards.Unlock()
	guards.count++
	standard := [...]unix.PollFd{{Fd: 0}, {Fd: 1}, {Fd: 2}}
	_, interrupted := unix.Ppoll(standard[:], new(unix.Timespec), nil)
	for fd, s := range standard {
		if (s.Revents&unix.POLLNVAL != 0 || interrupted != nil) && !isPlaceholder(fd) {
			holdLowest()
		}
	}
	return releaseStandard
}

func holdLowest() {
	if fd, err := openPlaceholder(); err == nil && fd <= unix.Stderr {
		guards.held[fd] = true
	} else if err == nil {
		_ = unix.Close(fd)
	}
}

func releaseStandard() {
	guards.Lock()
	defer guards.Unlock()
	if guards.count--; guards.count > 0 {
		return
	}
	for fd, held := range guards.held {
		if held && isPlaceholder(fd) { // the program may have put a file of its own there
			_ = unix.Close(fd)
		}
		guards.held[fd] = false
	}
}

func openPlaceholder() (int, error) { return unix.Open("/dev/null", unix.O_PATH|unix.O_CLOEXEC, 0) }

func isPlaceholder(fd int) bool {
	flags, err := unix.FcntlInt(uintptr(fd), unix.F_GETFL, 0)
	return err == nil && flags&unix.O_PATH != 0
}

// Inheritable returns a standard descriptor as [syscall.ProcAttr] takes it, or else the mark of a closed one.
// Call it inside Make.
func Inheritable(fd int) uintptr {
	if isPlaceholder(fd) {
		return ^uintptr(0)
	}
	return uintptr(fd)
}
