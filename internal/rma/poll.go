package rma

import (
	"runtime"

	"github.com/highball-mpi/highball/internal/cpu"
)

// Most window calls complete without the engine, and a program may loop on any of them until
// a peer acts. That peer may in turn wait for this rank's part of a collective. So each such call
// makes progress if a task needs the caller's thread, and all but a contiguous put or get do now and then in any case.

const (
	callsPerLook     = 16
	callsPerProgress = 1024
)

// pollState is written by calls that hold no lock. Threads race on it, since atomic instructions would
// double the cost of a call, and a lost update only moves the progress to another.
type pollState struct {
	calls    uint
	unfenced bool // an operation has used plain stores since the last flush

	// Where ranks outnumber CPUs, a program that spins must let the awaited rank run. One that only
	// fetches gives up its CPU, less and less often. One that puts is seldom spinning, and keeps it.
	workedAt uint // calls, as of the last operation that fetched nothing
}

// poll ends a call that need not have made progress. The lock is not held.
func (w *Window) poll() {
	if w.countCall() || w.engine.NeedsCaller() {
		w.look(false)
	}
}

// pollWatching is poll for a call after which the program may be watching its own memory. It makes
// progress every time if some peers can reach that only by messages.
func (w *Window) pollWatching() {
	if w.countCall() || !w.allMapped || w.engine.NeedsCaller() {
		w.look(!w.allMapped)
	}
}

// pollAfter is poll for a call that completes operations on a rank.
func (w *Window) pollAfter(rank int) {
	if rank == w.rank {
		w.pollWatching()
	} else {
		w.poll()
	}
}

// fenceAndPoll is a full memory barrier, and pollWatching.
func (w *Window) fenceAndPoll() {
	cpu.Fence()
	w.pollWatching()
}

//go:noinline
func (w *Window) look(needed bool) {
	progress, yield := w.due()
	if !needed && !progress && !yield && !w.engine.NeedsCaller() || !w.usable() {
		return
	}
	w.engine.Lock()
	if w.engine.ProgressAside(); yield {
		w.engine.Yield()
	}
	w.engine.Unlock()
}

// countCall reports whether to look.
//
//go:norace
func (s *pollState) countCall() bool {
	s.calls++
	return s.calls%callsPerLook == 0
}

//go:norace
func (s *pollState) due() (progress, yield bool) {
	calls := s.calls
	if calls%callsPerLook != 0 {
		return false, false
	}
	progress, idleLooks := calls%callsPerProgress == 0, (calls-s.workedAt)/callsPerLook
	return progress, idleLooks > 0 && (progress || idleLooks&(idleLooks-1) == 0)
}

// noteWork follows an operation that fetches nothing.
//
//go:norace
func (s *pollState) noteWork() { s.workedAt = s.calls }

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
