package p2p

import (
	"cmp"
	"runtime"
	"time"

	"github.com/highball-mpi/highball/internal/p2p/stall"
)

// blocking is the state of the threads that wait in the engine.
//
// The first to block is the driver: it makes progress for all, spins while there is none, and then
// sleeps in the transport. Later ones park, which costs no thread, until something changes for them
// or the driver leaves.
type blocking struct {
	driven   bool     // there is a driver
	goal     *Request // what the thread that is making progress waits for
	patience time.Duration
	yields   bool // the transport has let others run when it was last asked to

	changed  bool // a request has completed, a message has come, or there is new work
	blocked  int  // threads that are parked or asleep
	sleepers int  // those that are asleep
	parked   parkedThreads
	words    watchedWords
	stalls   stall.Tracker[*Request]

	callerPasses  uint64 // passes of progress on the program's threads
	progressCount uint64 // passes, on any thread, that found something to do
}

// A waiter is one blocked call.
type waiter struct {
	request  *Request      // nil if any change may end the wait
	deadline time.Duration // at which the wait ends by itself, or 0
	timer    stall.Timer[*Request]
	failures int // how many calls of Fail it has checked itself against
	err      error
}

// block returns nil when finished returns true, or else the error of a failed peer that w depends on.
func (e *Engine) block(w *waiter, finished func() bool, describe func(*Stall)) error {
	e.stalls.EndPolling()
	for w.err == nil && !finished() {
		if !e.driven {
			e.driven = true
			e.drive(w, finished, describe)
			e.driven = false
			break
		}
		if timeout := e.check(w, describe); w.err == nil {
			e.park(w.request, timeout)
		}
	}
	e.stalls.End(&w.timer)
	if !e.driven && e.parked.resumeOne() { // it becomes the driver
		e.blocked--
	}
	return w.err
}

func (e *Engine) drive(w *waiter, finished func() bool, describe func(*Stall)) {
	const passesPerCheck = 256 // for a driver that other traffic keeps from sleeping
	var idle idleTimer
	for passes := 1; w.err == nil; passes++ {
		e.countPass()
		e.goal = w.request
		progressed := e.progress()
		e.goal = nil
		if finished() {
			return
		}
		if progressed {
			idle = idleTimer{}
		}
		if e.blocked > 0 {
			e.changed = e.changed || e.words.anyMet()
			e.notify()
		}
		switch {
		case e.lock.Wanted():
			if e.check(w, describe); w.err == nil {
				e.share()
			}
		case !progressed && (e.workers.running > 0 || !e.spin(&idle, e.patience)):
			if timeout := e.check(w, describe); w.err == nil {
				e.sleep(timeout)
			}
		case passes%passesPerCheck == 0:
			e.check(w, describe)
		}
	}
}

// check is for waits that last: it fails w if a peer that it needs has failed, and times it for the
// diagnosis. It returns the time until it should be called again.
func (e *Engine) check(w *waiter, describe func(*Stall)) time.Duration {
	if w.failures != e.failures.count {
		w.failures, w.err = e.failures.count, e.failures.ofWait(describe)
	}
	now := e.transport.Now()
	next := e.stalls.Check(&w.timer, now, e.progressCount, e.starving > 0 && w.deadline == 0, describe)
	if w.deadline != 0 {
		next = sooner(next, max(w.deadline-now, 0))
	}
	return next
}

// sooner is min for timeouts, of which a negative one means never.
func sooner(a, b time.Duration) time.Duration {
	if a < 0 || b < 0 {
		return max(a, b)
	}
	return min(a, b)
}

// An idleTimer measures the time since a pass of progress last found anything.
type idleTimer struct {
	spun  bool
	since time.Duration
}

// bufferAfter is how long a waiter is idle before it spends copies on rendezvous messages that no
// receive wants yet.
const bufferAfter = 5 * time.Microsecond

// spin pauses between two passes that found nothing to do. It returns false once it is time to sleep instead.
func (e *Engine) spin(idle *idleTimer, patience time.Duration) bool {
	var waited time.Duration
	if idle.spun { // most waits end in the first pause, before the clock is read
		now := e.transport.Now()
		idle.since = cmp.Or(idle.since, now)
		if waited = now - idle.since; waited >= min(bufferAfter, patience) && e.bufferUnmatched() {
			return true
		}
		if waited >= patience {
			return false
		}
		e.awaited.wakeSilent(now)
	}
	idle.spun = true
	e.transport.Pause(waited, e.words.first())
	return true
}

// sleep gives up the lock and the CPU until something happens, the time is up, or a peer needs a wake.
func (e *Engine) sleep(timeout time.Duration) {
	timeout = sooner(timeout, e.awaited.wakeSilent(e.transport.Now()))
	e.notify()
	ticket, ok := e.transport.PrepareSleep()
	if e.changed = ok && e.words.anyMet(); !ok || e.changed {
		return
	}
	e.blocked++
	e.sleepers++
	t, working := e.transport, e.workers.running > 0
	e.lock.Release()
	if working { // a worker may be next on this thread's processor, from where others are slow to take it
		runtime.Gosched()
	}
	t.Sleep(ticket, timeout)
	e.Lock()
	e.sleepers--
	e.blocked--
}

// park gives up the lock until something changes for r, or the time is up.
func (e *Engine) park(r *Request, timeout time.Duration) {
	e.notify()
	t := e.parked.add(r)
	e.blocked++
	e.lock.Release()
	t.wait(timeout)
	if e.Lock(); e.parked.remove(t) {
		e.blocked--
	}
}

// notify resumes the blocked threads that may have something to do, if anything has changed.
func (e *Engine) notify() {
	if !e.changed {
		return
	}
	if e.changed = false; e.sleepers > 0 {
		e.transport.EndSleep()
	}
	e.blocked -= e.parked.resumeReady(e.stalls.Inquiring())
}
