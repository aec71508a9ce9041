package rma

import (
	"runtime"
	"sync/atomic"

	"github.com/highball-mpi/highball/internal/cpu"
)

// An accumulateLock is a spin lock in a rank's control block. Accumulates into that rank hold it,
// and use plain instructions.
//
// An accumulate of a few aligned words of mapped memory uses atomic instructions instead, and does
// not take the lock. It first sets inAtomics in its own process's control block, and then sees that the lock
// is free and allows atomics. So whoever takes such a lock for plain instructions waits until no near process
// has inAtomics set. It then withdraws the permission, which spares the next holder that look at every process.
//
// One that only reads such words writes nothing at all. It sees that the lock has stayed free meanwhile.
type accumulateLock struct{ state uint32 }

// The state counts the turns of the lock, above these bits.
const (
	lockHeld = 1 << iota
	atomicsAllowed
	oneTurn
)

func (l *accumulateLock) load() uint32 { return atomic.LoadUint32(&l.state) }

// lock returns the state that it found.
func (l *accumulateLock) lock() uint32 {
	for tries := 0; ; tries++ {
		if state := l.load(); state&lockHeld == 0 && atomic.CompareAndSwapUint32(&l.state, state, state|lockHeld) {
			return state
		}
		backOff(tries)
	}
}

// unlock takes the state that lock returned, or that with another permission.
func (l *accumulateLock) unlock(state uint32) { cpu.Release32(&l.state, state+oneTurn) }

// beginPlain locks a target for an accumulate in plain instructions, and returns the state for endPlain.
func (w *Window) beginPlain(t *target) uint32 {
	state := t.accumulating.lock()
	if w.plainOrder.Pass(); state&atomicsAllowed != 0 {
		w.awaitAtomics()
	}
	return state &^ atomicsAllowed
}

//go:noinline
func (w *Window) awaitAtomics() {
	for i := range w.targets {
		for tries := 0; atomic.LoadUint32(&w.targets[i].inAtomics) != 0; tries++ {
			backOff(tries)
		}
	}
}

func (w *Window) endPlain(t *target, state uint32) {
	w.plainOrder.Pass()
	t.accumulating.unlock(state)
	w.noteStores()
}

// beginAtomics keeps plain accumulates off a target during atomic instructions. It takes the lock only if
// that is held or does not allow them, or if another thread has set inAtomics.
func (w *Window) beginAtomics(t *target) (locked bool) {
	if own := &w.own.inAtomics; atomic.SwapUint32(own, 1) == 0 {
		if t.accumulating.load()&(lockHeld|atomicsAllowed) == atomicsAllowed {
			return false
		}
		cpu.Release32(own, 0)
	}
	t.accumulating.lock()
	return true
}

func (w *Window) endAtomics(t *target, locked bool) {
	if locked {
		t.accumulating.unlock(t.accumulating.load()&^lockHeld | atomicsAllowed)
	} else {
		cpu.Release32(&w.own.inAtomics, 0)
	}
}

// backOff passes the time while another thread runs a few instructions, or waits for a CPU to.
func backOff(tries int) {
	const spins = 256
	if tries < spins {
		cpu.Relax()
		return
	}
	runtime.Gosched()
	cpu.Yield()
}
