package stdio

import (
	"bytes"
	"runtime"
	"time"

	"golang.org/x/sys/unix"

	"github.com/highball-mpi/highball/internal/launch/control"
)

// foregroundCheck is how often a background job tries its terminal again. A shell sends no
// signal when it brings a running job to the foreground.
const foregroundCheck = 100 * time.Millisecond

// ForwardInput sends what fd holds, as credit allows, and then an empty chunk; after an error
// it sends none, since the input has not ended. It takes over the calling goroutine's thread.
func ForwardInput(fd int, credit *control.Credit, send func([]byte)) error {
	// With SIGTTIN blocked, reading the terminal from the background fails. Otherwise it
	// would stop a job that may never want input.
	runtime.LockOSThread()
	var ttin unix.Sigset_t
	ttin.Val[0] = 1 << (unix.SIGTTIN - 1)
	_ = unix.PthreadSigmask(unix.SIG_BLOCK, &ttin, nil) // fails only on bad arguments

	buffer := make([]byte, control.MaxCredit/2)
	for {
		n, err := unix.Read(fd, buffer[:min(len(buffer), credit.Await())])
		switch {
		case n > 0:
			credit.Spend(n)
			send(bytes.Clone(buffer[:n]))
		case err == unix.EAGAIN:
			await(fd, unix.POLLIN)
		case err == unix.EIO && isOurTerminal(fd):
			time.Sleep(foregroundCheck)
		case err == unix.EINTR:
		case err != nil && isFile(fd) && err != unix.EBADF:
			return err
		default: // the end, a terminal or socket that has hung up, or something unreadable, as nohup leaves
			send(nil)
			return nil
		}
	}
}

func isFile(fd int) bool {
	var s unix.Stat_t
	return unix.Fstat(fd, &s) != nil || s.Mode&unix.S_IFMT == unix.S_IFREG // a stale one has no status
}

func isOurTerminal(fd int) bool {
	_, err := unix.IoctlGetUint32(fd, unix.TIOCGPGRP)
	return err == nil
}
