package p2p

import (
	"time"

	"github.com/highball-mpi/highball/internal/p2p/stall"
	"github.com/highball-mpi/highball/internal/transport"
)

// A Stall says what a wait is for. Every wait can fill one in, and is asked to only if it lasts: for
// the diagnosis, and to tell whether it depends on a peer that has failed.
type Stall = stall.Stall[*Request]

// NotePoll is for a caller whose Progress has brought it nothing. Should it poll in vain for long,
// describe says what for.
func (e *Engine) NotePoll(describe func(*Stall)) {
	if e.stalls.WantsNotes() {
		e.stalls.NotePoll(describe)
	}
}

// blockOn blocks until r is done. others, if not nil, adds to its Stall.
func (e *Engine) blockOn(r *Request, others func(*Stall)) {
	_ = e.block(&waiter{request: r}, r.waitIsOver, func(s *Stall) { // a failure goes in r's status
		if s.Requests = append(s.Requests, r); others != nil {
			others(s)
		}
	})
	e.failIfOrphaned(r)
}

// WaitFor blocks until finished returns true. That runs under the lock, whenever a request has
// completed, a message has come or Interrupt was called. If describe shows that only peers which have
// failed could end the wait, WaitFor returns the error that was given to Fail.
func (e *Engine) WaitFor(finished func() bool, describe func(*Stall)) error {
	if finished() {
		return nil
	}
	_, err := e.timeWait(transport.Watch{}, finished, describe, false)
	return err
}

// timeWait is WaitWatching. If timed, it returns how long that took after its spin.
func (e *Engine) timeWait(w transport.Watch, finished func() bool, describe func(*Stall), timed bool) (took time.Duration, err error) {
	var endWait func()
	if e.observer != nil {
		endWait = e.observeWait(AnySource)
	}
	if !e.spinOn(nil, finished, w) {
		if timed {
			took = -e.transport.Now()
		}
		if err = e.blockWatching(w, finished, describe); timed {
			took += e.transport.Now()
		}
	}
	if endWait != nil {
		endWait()
	}
	return took, err
}

// WaitUntil is WaitFor for what depends on no peer in particular, and so can't fail.
func (e *Engine) WaitUntil(finished func() bool) { _ = e.WaitFor(finished, describeOpen) }

func describeOpen(s *Stall) { s.Open = true }

// waitAtMost is WaitUntil with a timeout.
func (e *Engine) waitAtMost(timeout time.Duration, finished func() bool) {
	deadline := e.transport.Now() + timeout
	_ = e.block(&waiter{deadline: deadline}, func() bool { return finished() || e.transport.Now() >= deadline }, describeOpen)
}

// WaitOnLink is WaitFor for what needs only frames to pass between this engine and a peer's, and
// nothing of that peer's program.
func (e *Engine) WaitOnLink(peer int, finished func() bool) error {
	return e.WaitFor(finished, describeLink(peer))
}

// TimeOnLink is WaitOnLink for what is not yet finished. It returns how long that took, beyond its first few microseconds.
func (e *Engine) TimeOnLink(peer int, finished func() bool) (time.Duration, error) {
	return e.timeWait(transport.Watch{}, finished, describeLink(peer), true)
}

func describeLink(peer int) func(*Stall) {
	return func(s *Stall) {
		s.Needs = func() []stall.Need { return []stall.Need{{Kind: stall.Transfer, Peer: peer}} }
	}
}

// Interrupt has every WaitFor ask its question again.
func (e *Engine) Interrupt() { e.changed = true }

// Inquire has every blocked call describe itself to the stall.Reporter. A send that the budget has room
// for is taken in first: it waits only for this rank to be idle, and must not pass for a stuck one.
func (e *Engine) Inquire() {
	e.bufferUnmatched()
	e.stalls.Inquire()
	e.Interrupt()
}
