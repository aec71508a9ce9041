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
// not take the lock. It first sets inAtomics in its own process's control block, and then sees that
// the lock is free. So a holder of the lock waits until no near process has inAtomics set.
type accumulateLock struct{ held uint32 }

func (l *accumulateLock) isHeld() bool { return atomic.LoadUint32(&l.held) != 0 }

func (l *accumulateLock) lock() {
	for tries := 0; l.isHeld() || !atomic.CompareAndSwapUint32(&l.held, 0, 1); tries++ {
		backOff(tries)
	}
}

func (l *accumulateLock) unlock() { cpu.Release32(&l.held, 0) }

// beginPlain locks a target for an accumulate in plain instructions. words says whether others may be using
// atomic ones on the same memory.
func (w *Window) beginPlain(t *target, words bool) {
	t.accumulating.lock()
	w.plainOrder.Pass()
	for i := 0; words && i < len(w.targets); i++ {
		for tries := 0; atomic.LoadUint32(&w.targets[i].inAtomics) != 0; tries++ {
			backOff(tries)
		}
	}
}

func (w *Window) endPlain(t *target) {
	w.plainOrder.Pass()
	t.accumulating.unlock()
	w.noteStores()
}

// beginAtomics keeps plain accumulates off a target during atomic instructions, and returns the word to clear after
// them. It takes the lock only if another thread has that, or has set inAtomics.
func (w *Window) beginAtomics(t *target) *uint32 {
	if own := &w.own.inAtomics; atomic.SwapUint32(own, 1) == 0 {
		if !t.accumulating.isHeld() {
			return own
		}
		cpu.Release32(own, 0)
	}
	t.accumulating.lock()
	return &t.accumulating.held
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
