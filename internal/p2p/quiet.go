package p2p

import "github.com/highball-mpi/highball/internal/transport"

// Most polls find nothing. After one has, the engine lists the words in which news would show, and its next
// polls only read those, with no lock. Whoever takes the lock ends that. So does the poll that is due to yield,
// to wake a peer or to time the loop, which first counts the others.
type quiet struct {
	transport.Quiet
	granted int // Left, as it was at first
}

// disturb is for whoever has taken the lock.
func (q *quiet) disturb() { q.Open, q.Version = false, q.Version+1 }

// Quiet counts as a call of Progress that has done nothing, if it returns true. It needs no lock. A
// race may make it true once too often, as if the news had come a moment later.
func (e *Engine) Quiet() bool { return e.quiet.Spare() }

// MayBeQuiet is false if Quiet would be. It counts nothing.
//
//go:norace
func (e *Engine) MayBeQuiet() bool { return e.quiet.Open }

// SharedQuiet is for a binding that spares polls by itself. It is nil if they are observed.
func (e *Engine) SharedQuiet() *transport.Quiet {
	if e.observer != nil {
		return nil
	}
	return &e.quiet.Quiet
}

// NothingToProbe is Quiet, and also says that no message waits for a receive.
//
//go:norace
func (e *Engine) NothingToProbe() bool { return e.unexpected.count == 0 && e.Quiet() }

// Pending is !r.Done() for a caller without the lock, who then asks Quiet.
//
//go:norace
func (r *Request) Pending() bool { return r.stage != done }

// UnlockQuiet is Unlock for a caller whose poll has brought it nothing.
func (e *Engine) UnlockQuiet() {
	q := &e.quiet
	if q.granted = e.stalls.PollsToSpare(); q.granted > 0 && e.quietLister != nil && !e.hasWork() && e.workers.running == 0 {
		q.Version-- // this holder has changed nothing, or there would be no polls to spare
		q.Open = e.quietLister.ListQuiet(&q.Quiet)
	}
	q.Left = q.granted
	e.Unlock()
}

// countQuiet counts the polls that have gone by the list.
func (e *Engine) countQuiet() {
	if q := &e.quiet; q.Left != q.granted {
		e.stalls.CountPolls(q.granted - max(q.Left, 0))
		q.Left, q.granted = 0, 0
	}
}
