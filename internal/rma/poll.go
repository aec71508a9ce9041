package rma

import "github.com/highball-mpi/highball/internal/cpu"

// Most window calls complete without the engine, and a program may loop on any of them until
// a peer acts. That peer may in turn wait for this rank's part of a collective. So each such call
// makes progress if a task needs the caller's thread, and all but put and get do now and then in any case.

const (
	callsPerProgress       = 1024
	oversubscribedPerYield = 16 // of the calls that programs spin on
)

// poll ends a call that need not have made progress. The lock is not held.
func (w *Window) poll() {
	if w.countCalls(1) || w.engine.NeedsCaller() {
		w.progress(true)
	}
}

// fenceAndPoll is a full memory barrier, and spinPoll.
func (w *Window) fenceAndPoll(watching bool) {
	cpu.Fence()
	w.spinPoll(watching)
}

// spinPoll is poll for the calls that programs spin on. Where ranks outnumber CPUs, it lets the awaited
// one run sooner. It makes progress every time if the program may be watching its own memory, and some
// peers can reach that only by messages.
func (w *Window) spinPoll(watching bool) {
	if due := w.countCalls(w.spinWeight); due || watching && !w.allMapped || w.engine.NeedsCaller() {
		w.progress(due)
	}
}

// countCalls reports whether progress is due. Threads race on the count, since an atomic one would
// double the cost of a call, and a lost update only moves the progress to another call.
//
//go:norace
func (w *Window) countCalls(n int) (due bool) {
	if w.calls += n; w.calls < callsPerProgress {
		return false
	}
	w.calls = 0
	return true
}

func (w *Window) progress(yield bool) {
	if w.checkUsable() != nil {
		return
	}
	w.engine.Lock()
	if w.engine.Progress(); yield {
		w.engine.Yield()
	}
	w.engine.Unlock()
}
