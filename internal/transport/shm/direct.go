package shm

import (
	"cmp"
	"unsafe"

	"golang.org/x/sys/unix"

	"github.com/highball-mpi/highball/internal/memcopy"
	"github.com/highball-mpi/highball/internal/threads"
	"github.com/highball-mpi/highball/internal/transport"
)

func (l *link) Split(size int) (get int, direct bool) {
	switch {
	case !l.direct || size < transport.DirectFrom:
		return 0, false
	case l.t.config.Oversubscribed: // the sender may not be running, so don't wait for its half
		return size, true
	}
	return size / 2 &^ (page - 1), true
}

func (l *link) Get(dst []byte, address uint64) bool {
	if src := l.Mapped(address, len(dst)); src != nil {
		memcopy.CopyOut(dst, src)
		return true
	}
	return l.copyDirect(unix.SYS_PROCESS_VM_READV, dst, address)
}

func (l *link) Put(address uint64, src []byte) bool {
	if dst := l.Mapped(address, len(src)); dst != nil {
		memcopy.Copy(dst, src)
		return true
	}
	return l.copyDirect(unix.SYS_PROCESS_VM_WRITEV, src, address)
}

func (l *link) copyDirect(call uintptr, here []byte, there uint64) bool {
	if !l.direct {
		return false
	}
	n, errno := l.askKernel(call, here, there)
	if errno == unix.ESRCH && l.t.kernel == nil { // the peer's main thread may have called pthread_exit
		l.thread = threads.Representative(l.theirs.pid)
		n, errno = l.askKernel(call, here, there)
	}
	if errno != 0 && errno != unix.EFAULT { // a fault is about this one buffer
		l.direct = false
	}
	return errno == 0 && n == len(here)
}

func (l *link) askKernel(call uintptr, here []byte, there uint64) (copied int, errno unix.Errno) {
	if k := l.t.kernel; k != nil {
		return k.Copy(here, there, call == unix.SYS_PROCESS_VM_WRITEV)
	}
	local := unix.Iovec{Base: unsafe.SliceData(here), Len: uint64(len(here))}
	remote := unix.RemoteIovec{Base: uintptr(there), Len: len(here)}
	// The engine bounds each copy, so Go's scheduler need not hear of it.
	n, _, errno := unix.RawSyscall6(call, uintptr(cmp.Or(l.thread, l.theirs.pid)),
		uintptr(unsafe.Pointer(&local)), 1, uintptr(unsafe.Pointer(&remote)), 1, 0)
	return int(n), errno
}

// admitCopiesFrom lets the descendants of a process copy from and to this one, where Yama
// forbids that among siblings. Without Yama the call fails, and nothing is lost.
func admitCopiesFrom(ancestor int) { _ = unix.Prctl(unix.PR_SET_PTRACER, uintptr(ancestor), 0, 0, 0) }
