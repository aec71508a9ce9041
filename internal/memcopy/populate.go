package memcopy

import (
	"os"
	"unsafe"

	"golang.org/x/sys/unix"
)

// Populate gives pages to memory that is about to be filled for the first time, in half the time of their faults.
func Populate(b []byte) {
	start := uintptr(unsafe.Pointer(unsafe.SliceData(b)))
	skew := start % uintptr(os.Getpagesize())
	_, _, _ = unix.RawSyscall(unix.SYS_MADVISE, start-skew, skew+uintptr(len(b)), unix.MADV_POPULATE_WRITE) // from Linux 5.14
}
