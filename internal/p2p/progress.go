package p2p

import "github.com/highball-mpi/highball/internal/transport"

// progress does all that can be done without waiting, and reports whether there was anything.
func (e *Engine) progress() bool { return e.afterPoll(e.transport.Poll((*inbox)(e))) }

// afterPoll is the rest of a pass of progress. Frames are taken in before what is owed is written, so
// that room which the poll reported is used before anybody sleeps.
func (e *Engine) afterPoll(progressed bool) bool {
	if len(e.busy) > 0 {
		progressed = e.progressPeers() || progressed
	}
	if len(e.tasks.ready)|len(e.tasks.postponed) != 0 {
		progressed = e.tasks.run(e.async.running) || progressed
	}
	if progressed {
		e.NoteProgress()
	}
	return progressed
}

// NoteProgress tells the diagnosis that something has come from a peer, which need not be a frame.
func (e *Engine) NoteProgress() {
	e.progressCount++
	e.stalls.EndPolling()
}

// Progress makes progress once, for a caller that polls.
func (e *Engine) Progress() {
	e.countPass()
	news := e.transport.Poll((*inbox)(e))
	if e.countQuiet(); (news || e.hasWork()) && e.afterPoll(news) {
		return
	}
	if e.stalls.PolledInVain() {
		e.pausePolling()
	}
	if e.workers.running > 0 {
		e.yieldToWorkers()
	}
}

func (e *Engine) hasWork() bool { return len(e.busy)|len(e.tasks.ready)|len(e.tasks.postponed) != 0 }

// ProgressAside is Progress for a caller that has work of its own, and so is not kept from its CPU.
func (e *Engine) ProgressAside() {
	if e.countPass(); !e.progress() && !e.bufferUnmatched() && e.workers.running > 0 {
		e.yieldToWorkers()
	}
}

// pausePolling is for a caller that has polled in vain for a while.
func (e *Engine) pausePolling() {
	const longRun = 64
	if e.stalls.TimePolls(e.yields) >= longRun {
		if e.wakeSilent(); e.bufferUnmatched() {
			e.stalls.EndPolling()
			return
		}
	}
	if e.yields = e.transport.Yield(); e.yields { // what the others have sent meanwhile spares the caller another call
		e.progress()
	}
}

// countPass counts a caller's progress, and now and then looks for peers to wake. A caller whom some
// peers keep busy may still depend on another that is silent.
func (e *Engine) countPass() {
	const passesPerWake = 64
	if e.callerPasses++; e.callerPasses%passesPerWake == 0 {
		e.wakeSilent()
	}
}

//go:noinline
func (e *Engine) wakeSilent() {
	if len(e.awaited.peers) > 0 {
		e.awaited.wakeSilent(e.transport.Now())
	}
}

// LockToPoll is Lock for a call that may return without making progress, and that a program may loop
// on until a peer acts. That peer may be waiting for a postponed task.
func (e *Engine) LockToPoll() {
	if e.Lock(); len(e.tasks.postponed) > 0 {
		e.Progress()
	}
}

// Wait blocks until r is done.
func (e *Engine) Wait(r *Request) { e.WaitAmong(r, nil) }

// WaitAmong is Wait for a call that will go on to wait for other requests. Should it take long,
// others, if not nil, adds them to the stall's Also.
func (e *Engine) WaitAmong(r *Request, others func(*Stall)) {
	if r.stage == compound && others == nil && r.Task != nil && r.Task.TakeOver != nil {
		r.Task.TakeOver()
	}
	if r.stage == done {
		if len(e.tasks.postponed) > 0 { // see LockToPoll
			e.Progress()
		}
		return
	}
	var endWait func()
	if e.observer != nil {
		endWait = e.observeWait(e.peerOf(r))
	}
	if !e.spinOn(r, nil, transport.Watch{}) {
		e.blockOn(r, others)
	}
	if endWait != nil {
		endWait()
	}
}

// quickPasses of progress come before a wait takes the trouble to block.
const quickPasses = 4

// spinOn is the start of every wait, and all of most. It makes a few passes of progress. After one that has found
// nothing, the next first waits a few microseconds for a frame, or for w. It reports whether the wait is over:
// the request r is done, or else finished says so.
func (e *Engine) spinOn(r *Request, finished func() bool, w transport.Watch) (over bool) {
	if e.driven {
		return false
	}
	e.goal = r
	for pass, progressed := 0, true; !over && pass < quickPasses; pass++ {
		if e.countPass(); progressed {
			progressed = e.afterPoll(e.transport.Poll((*inbox)(e)))
		} else if progressed = e.workers.running == 0 && e.afterPoll(e.transport.Spin((*inbox)(e), w)); !progressed {
			break
		}
		if r != nil {
			over = r.stage == done
		} else {
			over = progressed && finished()
		}
	}
	e.goal = nil
	return over
}
