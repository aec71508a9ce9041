package p2p

import (
	"slices"
	"time"

	"github.com/highball-mpi/highball/internal/transport"
)

// Asynchronous progress. A process that computes makes no progress. A peer that depends on it, and
// has heard nothing for a while, wakes it; its background goroutine then makes progress until the work
// is done or the program calls again. So no thread runs, and no timer fires, in a process that nobody needs.
//
// One wake for each silence is enough. The background goroutine leaves only after a pass that
// found nothing to do, and whatever gives it new work for a peer also puts a frame on their
// link, which ends the silence. The exception is a collective, whose next step may be set off
// by a third process: a peer that owes us one is woken again now and then.

// wakePeriod is the time between rounds of wakes. A peer is woken after one to two periods
// of silence, which keeps a needless wake to about a hundredth of the wait that caused it.
const wakePeriod = 500 * time.Microsecond

// rewakePeriod is the time between wakes of a peer that owes a step of a collective.
const rewakePeriod = 20 * time.Millisecond

// stayFor is how long the background goroutine stays after a frame for the Extension, so that a run
// of one-sided operations on a process that computes pays for one wake.
const stayFor = 20 * time.Millisecond

// wakeState is the part of a peer that says whether it needs a wake.
type wakeState struct {
	needs   int // our requests that can't complete unless it makes progress
	steps   int // those of them that are receives of an unattended task
	wokenAt time.Duration
	stalled bool // it had more to send than the link would take
	active  bool // something has passed on the link since the last round of wakes
	woken   bool // we have woken it, and nothing has passed since
	awaited bool // it is among the awaitedPeers
}

// awaitedPeers are those that may need a wake.
type awaitedPeers struct {
	peers     []*peer
	nextRound time.Duration
}

// need notes one more request that depends on p.
func (e *Engine) need(p *peer) {
	p.needs++
	e.await(p)
}

// await has p woken if it stays silent while anything depends on it.
func (e *Engine) await(p *peer) {
	if p.woken || !p.awaited {
		e.changed = true // a sleeping driver has to set its timeout
	}
	if p.active = true; !p.awaited {
		p.awaited, e.awaited.peers = true, append(e.awaited.peers, p)
	}
}

// wakeSilent wakes the peers that have gone silent, if a round is due, and returns the time until
// it should be called again.
func (a *awaitedPeers) wakeSilent(now time.Duration) time.Duration {
	if len(a.peers) == 0 {
		return transport.Forever
	}
	if now < a.nextRound {
		return a.nextRound - now
	}
	a.nextRound = now + wakePeriod
	next := transport.Forever
	kept := a.peers[:0]
	for _, p := range a.peers {
		if p.awaited = p.needs > 0 || p.busy || p.stalled; !p.awaited {
			continue
		}
		kept = append(kept, p)
		if p.active {
			p.active, p.woken, next = false, false, wakePeriod
			continue
		}
		if !p.woken || p.steps > 0 && now-p.wokenAt >= rewakePeriod {
			p.link.Wake()
			p.woken, p.stalled, p.wokenAt = true, false, now
		}
		if p.steps > 0 {
			next = sooner(next, rewakePeriod)
		}
	}
	a.peers = kept
	return next
}

// anyNeeded reports whether some request is under way that needs more progress on this side.
func (a *awaitedPeers) anyNeeded() bool {
	return slices.ContainsFunc(a.peers, func(p *peer) bool { return p.needs > 0 || p.busy })
}

// asyncState is the state of the background goroutine.
type asyncState struct {
	running   bool // this pass of progress is the background goroutine's
	stopped   bool
	stay      bool // a frame for the Extension has come since it last looked
	stayUntil time.Duration
}

// stayLeft returns how much longer the goroutine should wait for more frames for the Extension, or Forever if not at all.
func (a *asyncState) stayLeft(now time.Duration) time.Duration {
	if a.stay {
		a.stay, a.stayUntil = false, now+stayFor
	}
	if now >= a.stayUntil {
		return transport.Forever
	}
	return a.stayUntil - now
}

// ProgressAsync is the background goroutine, and takes the lock itself. It returns when the transport is closing.
func (e *Engine) ProgressAsync() {
	e.lock.Acquire()
	t := e.transport // a transport that later wraps this one still passes its wakes through it
	e.lock.Release()
	for t.AwaitWake() {
		e.Lock()
		e.progressUntilIdle()
		e.Unlock()
	}
}

// StopAsync has the background goroutine give up its work, so that ProgressAsync can return.
func (e *Engine) StopAsync() { e.async.stopped, e.changed = true, true }

// InAsyncProgress reports whether this is the background goroutine, which runs no user code.
func (e *Engine) InAsyncProgress() bool { return e.async.running }

func (e *Engine) progressUntilIdle() {
	const patience = 20 * time.Microsecond // the time is taken from the program
	var idle idleTimer
	for callerPasses := e.callerPasses; !e.async.stopped; {
		e.async.running = true
		progressed := e.progress()
		e.async.running = false
		e.notify()
		switch {
		case e.lock.Wanted():
			e.share()
		case progressed:
			idle = idleTimer{}
		case e.bufferUnmatched():
		case e.driven || e.callerPasses != callerPasses:
			return
		case !e.awaited.anyNeeded() && e.async.stayLeft(e.transport.Now()) == transport.Forever:
			return
		case !e.spin(&idle, min(patience, e.patience)):
			e.sleep(e.async.stayLeft(e.transport.Now()))
		}
	}
}
