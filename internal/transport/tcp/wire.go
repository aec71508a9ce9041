package tcp

import (
	"io"
	"syscall"
	"unsafe"

	"golang.org/x/sys/unix"
)

// A wire reads and writes a socket. It never waits, so Go's scheduler need not hear of it.
//
// After a system call the processor mispredicts every return, at 25 ns each. So these methods make
// the calls themselves, and by package syscall, whose wrappers are the fewest.
type wire struct {
	socket
	sent   *uint64   // the meter, or nil
	joined [256]byte // a short record, which the kernel takes faster in one piece
}

func (w *wire) Read(a, b []byte) (int, error) {
	var n uintptr
	var errno unix.Errno
	if len(b) == 0 {
		n, _, errno = syscall.RawSyscall6(unix.SYS_RECVFROM, uintptr(w.socket), uintptr(unsafe.Pointer(unsafe.SliceData(a))), uintptr(len(a)), 0, 0, 0)
	} else {
		n, errno = w.transferBoth(unix.SYS_RECVMSG, a, b, 0)
	}
	if n == 0 && errno == 0 {
		return 0, io.EOF
	}
	return outcome(n, errno)
}

func (w *wire) Write(a, b []byte) (int, error) {
	var n uintptr
	var errno unix.Errno
	if len(a)+len(b) <= len(w.joined) {
		whole := append(append(w.joined[:0], a...), b...)
		n, _, errno = syscall.RawSyscall6(unix.SYS_SENDTO, uintptr(w.socket), uintptr(unsafe.Pointer(&w.joined)), uintptr(len(whole)), unix.MSG_NOSIGNAL, 0, 0)
	} else {
		n, errno = w.transferBoth(unix.SYS_SENDMSG, a, b, unix.MSG_NOSIGNAL)
	}
	if w.sent != nil && errno == 0 {
		*w.sent += uint64(n)
	}
	return outcome(n, errno)
}

func (w *wire) transferBoth(call uintptr, a, b []byte, flags uintptr) (uintptr, unix.Errno) {
	parts := [2]unix.Iovec{{Base: unsafe.SliceData(a), Len: uint64(len(a))}, {Base: unsafe.SliceData(b), Len: uint64(len(b))}}
	message := unix.Msghdr{Iov: &parts[0], Iovlen: 2}
	n, _, errno := syscall.RawSyscall6(call, uintptr(w.socket), uintptr(unsafe.Pointer(&message)), flags, 0, 0, 0)
	return n, errno
}

func outcome(n uintptr, errno unix.Errno) (int, error) {
	switch errno {
	case 0:
		return int(n), nil
	case unix.EAGAIN, unix.EINTR:
		return 0, nil
	}
	return 0, errno
}
