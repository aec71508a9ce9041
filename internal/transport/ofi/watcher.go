package ofi

import (
	"os"
	"sync"
	"sync/atomic"
	"time"

	"golang.org/x/sys/unix"
)

// Providers move only when they are polled. The watcher stands in for a program that is not polling:
// it wakes one that sleeps, and has the background goroutine poll for one that computes. It calls no provider.
//
// While the endpoints are armed it waits on their descriptors. After an event it only naps, and looks
// whether the polling has stopped, so that a busy program pays nothing for each message.
type watcher struct {
	poke        int // an eventfd
	endSleep    func()
	armed       atomic.Bool
	wantsArming atomic.Bool
	needsTimer  atomic.Bool // there is work that no event will announce
	stopping    atomic.Bool
	running     sync.WaitGroup
}

const (
	nap = 2 * time.Millisecond

	// With no event to go by, the time between polls doubles from the first to the last.
	firstTick, lastTick = 100 * time.Microsecond, 8 * time.Millisecond

	// slowTick serves the timers that providers run inside their polls, as for retransmission.
	slowTick = 100 * time.Millisecond
)

func (w *watcher) open() (err error) {
	w.poke, err = unix.Eventfd(0, unix.EFD_CLOEXEC|unix.EFD_NONBLOCK)
	return os.NewSyscallError("eventfd", err)
}

func (w *watcher) signal() { _, _ = unix.Write(w.poke, []byte{1, 0, 0, 0, 0, 0, 0, 0}) }

// wait reports whether a poke alone has ended it.
func (w *watcher) wait(fds []unix.PollFd, timeout time.Duration) (poked bool) {
	n, err := unix.Ppoll(fds, new(unix.NsecToTimespec(int64(timeout))), nil)
	if err != nil || fds[0].Revents == 0 {
		return false
	}
	var count [8]byte
	_, _ = unix.Read(w.poke, count[:])
	return n == 1
}

func (t *Transport) watch(wake func()) {
	w, blind := &t.watcher, false
	fds := []unix.PollFd{{Fd: int32(w.poke), Events: unix.POLLIN}}
	for _, r := range t.rails {
		fds, blind = append(fds, unix.PollFd{Fd: int32(r.WaitFD), Events: unix.POLLIN}), blind || r.WaitFD < 0
	}
	tick, seen := firstTick, uint64(0)
	for !w.stopping.Load() {
		polls := t.polls.Load()
		if !w.armed.Load() {
			if !w.wait(fds[:1], nap) && !w.armed.Load() && t.polls.Load() == polls {
				w.wantsArming.Store(true)
				wake()
			}
			continue
		}
		const pollsOfAnIdleTurn = 16
		if tick = min(2*tick, lastTick); polls-seen > pollsOfAnIdleTurn {
			tick = firstTick
		}
		timeout := slowTick
		if seen = polls; blind || w.needsTimer.Load() {
			timeout = tick
		}
		if !w.wait(fds, timeout) {
			w.armed.Store(false) // before the wake, so that a later sleeper pokes
			w.endSleep()
		}
	}
}

// disarm has somebody poll soon. It needs no lock.
func (w *watcher) disarm() {
	w.armed.Store(false)
	w.signal()
	w.endSleep()
}

func (w *watcher) setNeedsTimer(needsTimer bool) {
	if w.needsTimer.Load() != needsTimer {
		if w.needsTimer.Store(needsTimer); needsTimer && w.armed.Load() {
			w.signal()
		}
	}
}

// hurry sees to a poll within two naps, should the program stop calling.
func (w *watcher) requestPoll() {
	if w.armed.Load() {
		w.disarm()
	}
}

// arm reports whether the watcher will notice the next event.
func (t *Transport) arm() bool {
	t.keepAlive()
	t.acknowledgeAll()
	t.flush()
	for _, r := range t.rails {
		if r.repost(); !r.Arm() {
			return false
		}
	}
	w := &t.watcher
	if w.wantsArming.Store(false); !w.armed.Swap(true) {
		w.signal()
	}
	if t.cards.Arrived() { // its disarm may have come just before
		w.disarm()
	}
	return true
}

// PrepareSleep sees to it that the sleep ends at the next event. The caller has announced it already.
func (t *Transport) PrepareSleep() {
	if !t.arm() || t.news {
		t.watcher.endSleep()
	}
}

func (w *watcher) stop() error {
	if w.poke < 0 {
		return nil
	}
	w.stopping.Store(true)
	w.signal()
	w.running.Wait()
	return unix.Close(w.poke)
}
