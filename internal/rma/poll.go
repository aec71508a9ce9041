package rma

import (
	"runtime"

	"github.com/highball-mpi/highball/internal/cpu"
)

// Most window calls complete without the engine, and a program may loop on any of them until
// a peer acts. That peer may in turn wait for this rank's part of a collective. So each such call
// makes progress if a task needs the caller's thread, and all but a contiguous put or get do now and then in any case.

const callsPerProgress = 1024

// pollState is written by calls that hold no lock. Threads race on it, since atomic instructions would
// double the cost of a call, and a lost update only moves the progress to another.
type pollState struct {
	calls    int
	unfenced bool // an operation has used plain stores since the last flush

	// Where ranks outnumber CPUs, a program that spins must let the awaited rank run. One that only
	// fetches gives up its CPU, less and less often. One that puts is seldom spinning, and keeps it.
	worked bool // since the last call that programs spin on
	spins  int  // such calls since then
}

const firstYield = 16 // spins

// poll ends a call that need not have made progress. The lock is not held.
func (w *Window) poll() {
	if w.countCall() || w.engine.NeedsCaller() {
		w.progress(false)
	}
}

// fenceAndPoll is a full memory barrier, and spinPoll.
func (w *Window) fenceAndPoll(watching bool) {
	cpu.Fence()
	w.spinPoll(watching)
}

// spinPoll is poll for the calls that programs spin on. It makes progress every time if the program may be
// watching its own memory, and some peers can reach that only by messages.
func (w *Window) spinPoll(watching bool) {
	if w.countSpin() {
		w.progress(true)
	} else if w.countCall() || watching && !w.allMapped || w.engine.NeedsCaller() {
		w.progress(false)
	}
}

// countCall reports whether progress is due.
//
//go:norace
func (s *pollState) countCall() (due bool) {
	s.calls++
	return s.calls%callsPerProgress == 0
}

// countSpin reports whether to yield.
//
//go:norace
func (s *pollState) countSpin() bool {
	if s.worked {
		s.worked, s.spins = false, 1
		return false
	}
	s.spins++
	return s.spins%firstYield == 0 && (s.spins&(s.spins-1) == 0 || s.spins%callsPerProgress == 0)
}

// noteWork follows an operation that fetches nothing.
//
//go:norace
func (s *pollState) noteWork() { s.worked = true }

// noteStores follows an operation's plain stores.
//
//go:norace
func (s *pollState) noteStores() { s.unfenced = true }

// takeStores reports whether a flush needs a fence. On amd64, loads and atomic instructions need none.
// Threads may race on the flag there: stores leave a CPU in order, so a thread that finds its own
// mark cleared has had its data seen too.
//
//go:norace
func (s *pollState) takeStores() (unfenced bool) {
	unfenced, s.unfenced = s.unfenced, false
	return unfenced || runtime.GOARCH != "amd64"
}

func (w *Window) progress(yield bool) {
	if !w.usable() {
		return
	}
	w.engine.Lock()
	if w.engine.ProgressAside(); yield {
		w.engine.Yield()
	}
	w.engine.Unlock()
}
