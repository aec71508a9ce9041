package rma

import "github.com/highball-mpi/highball/internal/cpu"

// Most window calls complete without the engine, and a program may loop on any of them until
// a peer acts. That peer may in turn wait for this rank's part of a collective. So each such call
// makes a turn of progress if a task needs the caller's thread, and now and then in any case.

// poll ends a call that need not have made progress. The lock is not held.
func (w *Window) poll() {
	if w.countCalls(1) || w.engine.NeedsCaller() {
		w.makeTurn(true)
	}
}

// fenceAndPoll is a full memory barrier, and poll for the calls that programs spin on. Where ranks
// outnumber CPUs, it lets the awaited one run sooner. It makes a turn every time if the program may
// be watching its own memory, and some peers can reach that only by asking.
func (w *Window) fenceAndPoll(watching bool) {
	const callsPerYieldInCrowd = 16
	cpu.Fence()
	weight := int32(1)
	if w.service.oversubscribed {
		weight = WindowCallsPerTurn / callsPerYieldInCrowd
	}
	if due := w.countCalls(weight); due || watching && w.state.Whole == 0 || w.engine.NeedsCaller() {
		w.makeTurn(due)
	}
}

// countCalls reports whether a turn is due. Threads race on the count, since an atomic one would
// double the cost of a call, and a lost update only moves the turn.
//
//go:norace
func (w *Window) countCalls(n int32) (due bool) {
	left := w.state.CallsLeft - n
	if due = left <= 0; due {
		left = WindowCallsPerTurn
	}
	w.state.CallsLeft = left
	return due
}

func (w *Window) makeTurn(yield bool) {
	if w.checkUsable() != nil {
		return
	}
	w.engine.Lock()
	if w.engine.Progress(); yield {
		w.engine.Yield()
	}
	w.engine.Unlock()
}
