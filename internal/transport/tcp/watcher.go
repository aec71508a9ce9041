package tcp

import (
	"sync"
	"sync/atomic"
	"time"

	"golang.org/x/sys/unix"
)

// The watcher stands in for a program that is not polling: it wakes one that sleeps, and has the
// background goroutine poll for one that computes. It never touches a socket.
//
// To wait on the sockets while the program polls them would take a switch of context for every
// message. So the watcher then only naps, and looks whether the polling has stopped.
type watcher struct {
	poke     int // an eventfd that ends a nap
	napping  atomic.Bool
	stopping atomic.Bool
	running  sync.WaitGroup
}

// nap is how long a program is left to notice traffic by itself.
const nap = 4 * time.Millisecond

func (t *Transport) watch(endSleep, wake func()) {
	w := &t.watcher
	const poke, cork, sockets = 0, 1, 2
	fds := []unix.PollFd{{Fd: int32(w.poke)}, {Fd: int32(t.cork.fd)}, {Fd: int32(t.epoll)}}
	wait := func(fds []unix.PollFd, timeout *unix.Timespec) (poked bool) {
		for i := range fds {
			fds[i].Events, fds[i].Revents = unix.POLLIN, 0
		}
		_, _ = unix.Ppoll(fds, timeout, nil)
		if fds[cork].Revents != 0 {
			drain(t.cork.fd)
			wake()
		}
		if poked = fds[poke].Revents != 0; poked {
			drain(w.poke)
		}
		return poked
	}
	for !w.stopping.Load() {
		if wait(fds, nil); fds[sockets].Revents == 0 {
			continue
		}
		w.napping.Store(true) // before the wake, so that a later sleeper pokes
		endSleep()
		for first := true; !w.stopping.Load(); first = false {
			polls := t.polls.Load()
			if wait(fds[:sockets], new(unix.NsecToTimespec(int64(nap)))) {
				break
			}
			if t.polls.Load() == polls {
				if first {
					wake()
				}
				break
			}
		}
		w.napping.Store(false)
	}
}

// PrepareSleep sees to it that the watcher calls wake at the next event. The caller has
// announced its sleep already.
func (t *Transport) PrepareSleep() {
	t.flush()
	if t.watcher.napping.Swap(false) {
		signal(t.watcher.poke)
	}
}

func (w *watcher) stop() {
	w.stopping.Store(true)
	signal(w.poke)
	w.running.Wait()
}
