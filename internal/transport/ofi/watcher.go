package ofi

import (
	"sync/atomic"
	"time"

	"github.com/highball-mpi/highball/internal/transport/netmod"
)

// Providers move only when they are polled. The watcher ends the sleep of a program that sleeps, and wakes
// the asynchronous progress of one that computes. It calls no provider.
//
// While the endpoints are armed it waits on their descriptors. After an event it only naps, and looks
// whether the polling has stopped, so that a busy program pays nothing for each message.
type watcher struct {
	netmod.Watcher
	endSleep    func()
	armed       atomic.Bool
	wantsArming atomic.Bool
	needsTimer  atomic.Bool // there is work that no event will announce

}

const (
	nap = 2 * time.Millisecond

	// With no event to go by, the time between polls doubles from the first to the last.
	firstTick, lastTick = 100 * time.Microsecond, 8 * time.Millisecond

	// slowTick serves the timers that providers run inside their polls, as for retransmission.
	slowTick = 100 * time.Millisecond
)

// Start is netmod.Network's.
func (t *Transport) Start(secret []byte, endSleep, wake func()) {
	w, blind := &t.watcher, false
	t.secret, w.endSleep = secret, endSleep
	var fds []int
	for _, r := range t.rails {
		fds, blind = append(fds, r.WaitFD), blind || r.WaitFD < 0
	}
	tick, seen := firstTick, uint64(0)
	w.Start(fds, func() {
		polls := t.polls.Load()
		if !w.armed.Load() {
			if poked, _ := w.Wait(0, nap); !poked && !w.armed.Load() && t.polls.Load() == polls {
				w.wantsArming.Store(true)
				wake()
			}
			return
		}
		const pollsWhenIdle = 16
		if tick = min(2*tick, lastTick); polls-seen > pollsWhenIdle {
			tick = firstTick
		}
		timeout := slowTick
		if seen = polls; blind || w.needsTimer.Load() {
			timeout = tick
		}
		if poked, ready := w.Wait(len(fds), timeout); ready || !poked {
			w.armed.Store(false) // before endSleep, so that a later sleeper pokes
			endSleep()
		}
	})
}

// disarm has somebody poll soon. It needs no lock.
func (w *watcher) disarm() {
	w.armed.Store(false)
	w.Poke()
	w.endSleep()
}

func (w *watcher) setNeedsTimer(needsTimer bool) {
	if w.needsTimer.Load() != needsTimer {
		if w.needsTimer.Store(needsTimer); needsTimer && w.armed.Load() {
			w.Poke()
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
		w.Poke()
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
