package p2p

import (
	"runtime"
	"time"
)

// waiting is the state of the threads that are blocked in the engine.
//
// The first to block drives progress: it spins, then sleeps in the transport. Later ones park,
// which costs no thread, until there is news for them or the driver leaves.
type waiting struct {
	driven  bool
	goal    *Request // what the driver waits for, during its turn
	async   bool     // this turn is the background goroutine's
	visits  uint64   // turns made by callers
	retired bool     // the background goroutine is to do no more

	news     bool // a request completed, a message came, or there is new work
	blocked  int  // threads that are parked or asleep
	sleepers int  // those that are asleep
	parked   []parked
	spareBed []*bed
	watches  []watch

	patience  time.Duration
	idlePolls int // calls of Progress in a row that found nothing
	nextWake  time.Duration
}

type parked struct {
	request *Request // nil if any news may end the wait
	bed     *bed
}

// An idleSpell times a driver's wait since anything last happened.
type idleSpell struct {
	rests int
	since time.Duration
}

// bufferAfter is how long a waiter is idle before it spends copies on offers that no receive
// wants yet.
const bufferAfter = 5 * time.Microsecond

func (e *Engine) blockOn(r *Request, describe func(*Stall)) {
	if e.block(r, AnySource, r.settled, describe); r.stage == deserted {
		e.failDeserted(r)
	}
}

// WaitUntil blocks until finished returns true. That runs under the lock, whenever a request
// has completed, a message has come or Interrupt was called.
func (e *Engine) WaitUntil(finished func() bool) {
	e.WaitFor(finished, func(s *Stall) { s.Open = true })
}

// WaitFor is WaitUntil for a caller that can say what it waits for, should that take long.
func (e *Engine) WaitFor(finished func() bool, describe func(*Stall)) {
	if !finished() {
		e.block(nil, AnySource, finished, describe)
	}
}

// waitOnLink is WaitFor for what needs only frames to pass between this engine and p's.
func (e *Engine) waitOnLink(p *peer, finished func() bool) {
	e.WaitFor(finished, func(s *Stall) { s.Needs = func() []Pending { return []Pending{p.transferring()} } })
}

// Interrupt has every WaitUntil ask its question again.
func (e *Engine) Interrupt() { e.news = true }

// block waits for r, or else for a peer, which may be AnySource.
func (e *Engine) block(r *Request, peer int, finished func() bool, describe func(*Stall)) {
	if e.recorder != nil {
		e.blockRecorded(r, peer, finished, describe)
	} else {
		e.blockPlainly(r, vigil{}, finished, describe)
	}
}

// waitAtMost is WaitUntil with a timeout.
func (e *Engine) waitAtMost(timeout time.Duration, finished func() bool) {
	deadline := e.transport.Now() + timeout
	e.blockPlainly(nil, vigil{deadline: deadline}, func() bool { return finished() || e.transport.Now() >= deadline }, func(s *Stall) { s.Open = true })
}

func (e *Engine) blockPlainly(r *Request, v vigil, finished func() bool, describe func(*Stall)) {
	e.waiters++
	e.endPolling()
	for e.driven && !finished() {
		e.park(r, e.keepVigil(&v, e.transport.Now(), describe))
	}
	if !finished() {
		e.driven = true
		e.drive(r, finished, &v, describe)
		e.driven = false
	}
	e.endVigil(&v)
	e.passOnDriving()
}

func (e *Engine) drive(r *Request, finished func() bool, v *vigil, describe func(*Stall)) {
	const turnsPerVigil = 256 // for a driver that other traffic keeps from resting
	var idle idleSpell
	for turns := 1; ; turns++ {
		e.visit()
		e.goal = r
		progressed := e.progress()
		e.goal = nil
		if finished() {
			return
		}
		if progressed {
			idle.rests = 0
		}
		if turns%turnsPerVigil == 0 {
			e.keepVigil(v, e.transport.Now(), describe)
		}
		if e.blocked > 0 {
			e.checkWatches()
			e.spreadNews()
		}
		if e.lock.Wanted() {
			e.share()
		} else if !progressed && (e.ioTasks.running() || e.spin(&idle, e.patience)) {
			now := e.transport.Now()
			e.sleep(sooner(e.wakeSilent(now), e.keepVigil(v, now, describe)))
		}
	}
}

func sooner(a, b time.Duration) time.Duration {
	if a < 0 || b < 0 {
		return max(a, b)
	}
	return min(a, b)
}

// spin passes the time between two turns that found nothing to do, and reports when it is time
// to sleep instead.
func (e *Engine) spin(idle *idleSpell, patience time.Duration) (tired bool) {
	if idle.rests++; idle.rests == 1 { // most waits end here, before the clock is read
		e.transport.Pause(0, e.firstWatch())
		return false
	}
	now := e.transport.Now()
	if idle.rests == 2 {
		idle.since = now
	}
	waited := now - idle.since
	if waited >= min(bufferAfter, patience) && e.bufferUnmatched() {
		return false
	}
	if waited >= patience {
		return true
	}
	e.wakeSilent(now)
	e.transport.Pause(waited, e.firstWatch())
	return false
}

func (e *Engine) sleep(timeout time.Duration) {
	if e.blocked > 0 {
		e.spreadNews()
	}
	ticket, ok := e.transport.PrepareSleep()
	if !ok || e.checkWatches() {
		return
	}
	e.news = false
	e.blocked++
	e.sleepers++
	t, errand := e.transport, e.ioTasks.running()
	e.lock.Release()
	if errand { // it may be next on this thread's processor, from where others are slow to take it
		runtime.Gosched()
	}
	t.Sleep(ticket, timeout)
	e.Lock()
	e.sleepers--
	e.blocked--
}
