package bootstrap

import (
	"time"

	"golang.org/x/sys/unix"
)

// Hydra can lose a rank's last words in two ways. It drops the output that its proxy has yet to read
// when an abort comes, and the proxy dies if a reply that it owes finds the rank gone.

const hydraTimeout = 2 * time.Second

// awaitReader waits until fd, if it is a pipe, has been read. No event says so.
func awaitReader(fd int) {
	var file unix.Stat_t
	if unix.Fstat(fd, &file) != nil || file.Mode&unix.S_IFMT != unix.S_IFIFO {
		return
	}
	for started := time.Now(); time.Since(started) < hydraTimeout; time.Sleep(time.Millisecond) {
		if unread, err := unix.IoctlGetUint32(fd, unix.TIOCINQ); err != nil || unread == 0 {
			return
		}
	}
}

func awaitHangUp(socket int) {
	_, _ = unix.Poll([]unix.PollFd{{Fd: int32(socket), Events: unix.POLLRDHUP}}, int(hydraTimeout.Milliseconds()))
}
