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
//
// One that only reads such words writes nothing at all. It sees that the lock has stayed free meanwhile.
type accumulateLock struct{ turns uint32 } // odd while it is held

func (l *accumulateLock) turn() (turn uint32, free bool) {
	turn = atomic.LoadUint32(&l.turns)
	return turn, turn%2 == 0
}

func (l *accumulateLock) tryLock() bool {
	turn, free := l.turn()
	return free && atomic.CompareAndSwapUint32(&l.turns, turn, turn+1)
}

func (l *accumulateLock) lock() {
	for tries := 0; !l.tryLock(); tries++ {
		backOff(tries)
	}
}

func (l *accumulateLock) unlock() { cpu.Release32(&l.turns, atomic.LoadUint32(&l.turns)+1) }

// beginPlain locks a target for an accumulate in plain instructions. words says whether others may be using
// atomic ones on the same memory.
func (w *Window) beginPlain(t *target, words bool) {
	t.accumulating.lock()
	w.plainOrder.Pass()
	for tries, near := 0, w.targets; words && len(near) > 0; tries++ {
		if near = firstInAtomics(near); len(near) > 0 {
			backOff(tries)
		}
	}
}

// firstInAtomics returns the targets from the first whose process has inAtomics set.
func firstInAtomics(near []target) []target {
	for i := range near {
		if atomic.LoadUint32(&near[i].inAtomics) != 0 {
			return near[i:]
		}
	}
	return nil
}

func (w *Window) endPlain(t *target) {
	w.plainOrder.Pass()
	t.accumulating.unlock()
	w.noteStores()
}

// beginAtomics keeps plain accumulates off a target during atomic instructions. It takes the lock only if
// another thread has that, or has set inAtomics.
func (w *Window) beginAtomics(t *target) (locked bool) {
	if own := &w.own.inAtomics; atomic.SwapUint32(own, 1) == 0 {
		if _, free := t.accumulating.turn(); free {
			return false
		}
		cpu.Release32(own, 0)
	}
	t.accumulating.lock()
	return true
}

func (w *Window) endAtomics(t *target, locked bool) {
	if locked {
		t.accumulating.unlock()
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
