// Package descriptor makes file descriptors in a process that is somebody else's. Every descriptor
// that a rank makes once it has started goes through it, so that:
//
//   - none becomes 0, 1 or 2 if the program has closed those, where it would get the program's output;
//   - the soft limit on open files rises when we need it to, and no sooner;
//   - the program keeps numbers that select can take, however many peers there are.
package descriptor

import (
	"io/fs"
	"os"

	"golang.org/x/sys/unix"
)

// Make calls a function that makes descriptors, and again if it failed only for the soft limit.
// While it runs, no standard descriptor is free.
func Make[T any](create func() (T, error)) (T, error) {
	defer GuardStandard()()
	for {
		before := limit()
		made, err := create()
		if !isShortage(err) {
			return made, err
		}
		if !raise(2*before.Cur) && limit().Cur == before.Cur { // another thread may have raised it
			return made, atHardLimit(err)
		}
	}
}

// Open is Make for one plain descriptor, which must be close-on-exec. It may renumber that.
func Open(create func() (int, error)) (int, error) {
	fd, err := Make(create)
	if err != nil {
		return -1, err
	}
	return renumber(fd), nil
}

// Socket is [unix.Socket] through Open.
func Socket(family, kind int) (int, error) {
	return Open(func() (int, error) { return unix.Socket(family, kind|unix.SOCK_CLOEXEC, 0) })
}

// Accept is [unix.Accept4] through Open, for a listener that does not block.
func Accept(listening, flags int) (int, error) {
	return Open(func() (int, error) {
		fd, _, err := unix.Accept4(listening, flags|unix.SOCK_CLOEXEC)
		return fd, err
	})
}

// Memfd is [unix.MemfdCreate] through Open.
func Memfd(name string) (int, error) {
	return Open(func() (int, error) { return unix.MemfdCreate(name, unix.MFD_CLOEXEC) })
}

// Pipe makes a pipe that does not block.
func Pipe() ([2]int, error) {
	return Make(func() (ends [2]int, err error) {
		err = unix.Pipe2(ends[:], unix.O_CLOEXEC|unix.O_NONBLOCK)
		return ends, err
	})
}

// OpenFile is [os.OpenFile] through Open.
func OpenFile(path string, flags int, permissions os.FileMode) (*os.File, error) {
	fd, err := Open(func() (fd int, err error) {
		for err = unix.EINTR; err == unix.EINTR; {
			fd, err = unix.Open(path, flags|unix.O_CLOEXEC, uint32(permissions.Perm()))
		}
		return fd, err
	})
	if err != nil {
		return nil, &fs.PathError{Op: "open", Path: path, Err: err}
	}
	return os.NewFile(uintptr(fd), path), nil
}

// ReadFile is [os.ReadFile] through Make.
func ReadFile(path string) ([]byte, error) {
	return Make(func() ([]byte, error) { return os.ReadFile(path) })
}

// Dir is [os.DirFS] through Make.
type Dir string

// Open opens a file for reading.
func (d Dir) Open(name string) (fs.File, error) {
	return Make(func() (fs.File, error) { return os.DirFS(string(d)).Open(name) })
}

// selectable is FD_SETSIZE: select takes only numbers below it.
const selectable = 1024

// renumber leaves the upper half of the selectable numbers to the program, if the hard limit has
// room beyond them. A new descriptor has the lowest free number, so fd says how many are in use.
func renumber(fd int) int {
	least := unix.Stderr + 1 // another thread may have closed one while it was being made
	if fd > unix.Stderr {
		if fd >= selectable || uint64(fd) < min(limit().Cur, selectable)/2 {
			return fd
		}
		raise(2 * selectable)
		least = selectable
	}
	moved, err := Make(func() (int, error) { return copyFrom(fd, least) })
	if err != nil {
		return fd
	}
	_ = unix.Close(fd)
	return moved
}

// copyFrom returns a copy of fd with the first free number from least.
func copyFrom(fd, least int) (int, error) {
	return unix.FcntlInt(uintptr(fd), unix.F_DUPFD_CLOEXEC, least)
}
