package p2p

import (
	"time"

	"github.com/highball-mpi/highball/internal/transport"
)

// A process that computes makes no turns. A peer that depends on it, and has heard nothing for
// a while, nudges it; its background goroutine then makes turns until the work is done or the
// program calls again. So no thread runs, and no timer fires, in a process that nobody needs.
//
// One nudge for each silence is enough. The background goroutine leaves only after a turn that
// found nothing to do, and whatever gives it new work for a peer also puts a frame on their
// link, which ends the silence. The exception is a collective, whose next step may be set off
// by a third process: a peer that owes us one is nudged again now and then.

// wakePeriod is the time between rounds of nudges. A peer is nudged after one to two periods
// of silence, which keeps a needless nudge to about a hundredth of the wait that caused it.
const wakePeriod = 500 * time.Microsecond

// remindPeriod is the time between nudges of a peer that owes a step of a collective.
const remindPeriod = 20 * time.Millisecond

// need notes one more request that depends on p.
func (e *Engine) need(p *peer) {
	p.needs++
	e.await(p)
}

func (e *Engine) await(p *peer) {
	if p.woken || !p.awaited {
		e.news = true // a sleeping driver has to set its alarm
	}
	p.stirred = true
	if !p.awaited {
		p.awaited = true
		e.awaited = append(e.awaited, p)
	}
}

// wakeSilent nudges the peers that have gone silent, if a round is due, and returns the time until
// it should be called again.
func (e *Engine) wakeSilent(now time.Duration) time.Duration {
	if len(e.awaited) == 0 {
		return transport.Forever
	}
	if now < e.nextWake {
		return e.nextWake - now
	}
	e.nextWake = now + wakePeriod
	next := transport.Forever
	kept := e.awaited[:0]
	for _, p := range e.awaited {
		if p.awaited = p.needs > 0 || p.busy || p.stalled; !p.awaited {
			continue
		}
		kept = append(kept, p)
		if p.stirred {
			p.stirred, p.woken, next = false, false, wakePeriod
			continue
		}
		if !p.woken || p.steps > 0 && now-p.wokenAt >= remindPeriod {
			p.link.Wake()
			p.woken, p.stalled, p.wokenAt = true, false, now
		}
		if p.steps > 0 && next == transport.Forever {
			next = remindPeriod
		}
	}
	e.awaited = kept
	return next
}

// ProgressAsync is the background goroutine, and takes the lock itself. It returns when the transport is closing.
func (e *Engine) ProgressAsync() {
	e.lock.Acquire()
	t := e.transport // a wider one sleeps in this
	e.lock.Release()
	for t.AwaitWake() {
		e.Lock()
		e.progressUntilIdle()
		e.Unlock()
	}
}

// StopAsync has the background goroutine give up its work, so that Serve can return.
func (e *Engine) StopAsync() { e.retired, e.news = true, true }

func (e *Engine) progressUntilIdle() {
	const patience = 20 * time.Microsecond // the time is taken from the program
	var idle idleSpell
	for visits := e.visits; !e.retired; {
		e.async = true
		progressed := e.progress()
		e.async = false
		if e.blocked > 0 {
			e.spreadNews()
		}
		switch {
		case e.lock.Wanted():
			e.share()
		case progressed:
			idle.rests = 0
		case e.bufferUnmatched():
		case e.driven || e.visits != visits || !e.engaged() && e.linger() == transport.Forever:
			return
		case e.spin(&idle, min(patience, e.patience)):
			e.sleep(sooner(e.wakeSilent(e.transport.Now()), e.linger()))
		}
	}
}

// engaged reports whether some request is under way that needs more turns from this side.
func (e *Engine) engaged() bool {
	for _, p := range e.awaited {
		if p.needs > 0 || p.busy {
			return true
		}
	}
	return false
}
