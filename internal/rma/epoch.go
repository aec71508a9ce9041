package rma

import (
	"slices"
	"sync/atomic"

	"github.com/highball-mpi/highball/internal/cpu"
	"github.com/highball-mpi/highball/internal/mpierr"
)

// The kinds of access epoch. From epochStart on, only targets that are open may be reached.
const (
	epochFence = iota
	epochLockAll
	epochStart
	epochLock
	epochNone
)

// An Assertion is a set of promises that may make a synchronisation cheaper.
type Assertion int

// The promises, numbered as in the standard ABI.
const (
	NoCheck Assertion = 1024 << iota
	NoPrecede
	NoPut
	NoStore
	NoSucceed
)

func (a Assertion) check(allowed Assertion) error {
	if a&^allowed != 0 {
		return mpierr.New(mpierr.Assert, "the assertion includes one that this call does not take")
	}
	return nil
}

func errSync(format string, args ...any) error { return mpierr.New(mpierr.RMASync, format, args...) }

// locked runs body under the engine's lock, if the window can be used.
func (w *Window) locked(body func() error) error {
	w.engine.Lock()
	err := w.checkUsable()
	if err == nil {
		err = body()
	}
	w.engine.Unlock()
	return err
}

func (w *Window) currentEpoch() uint32 { return atomic.LoadUint32(&w.epoch) }

func (w *Window) setEpoch(epoch uint32) { cpu.Release32(&w.epoch, epoch) }

func (w *Window) endAccess() {
	cpu.Release32(&w.used, 0)
	w.setEpoch(epochNone)
}

// setOpen does nothing for a far rank, whose target is nil.
func (t *target) setOpen(open uint32) {
	if t != nil {
		cpu.Release32(&t.open, open)
	}
}

// admits reports whether the epoch is open to a near rank, and if so notes that it is in use.
func (w *Window) admits(t *target) bool {
	if w.currentEpoch() >= epochStart {
		return atomic.LoadUint32(&t.open) != closed
	}
	w.noteUse()
	return true
}

func (w *Window) noteUse() {
	if atomic.LoadUint32(&w.used) == 0 {
		atomic.StoreUint32(&w.used, 1)
	}
}

// usesConnection reports whether operations on a rank, near or nil, may be left outstanding.
func (w *Window) usesConnection(t *target) bool {
	return t == nil || t.base == nil && t != w.own && !w.mapped
}

// openTo sees that the epoch is open to a rank. The lock is held.
func (w *Window) openTo(rank int) error {
	switch w.currentEpoch() {
	case epochFence:
		w.noteUse()
	case epochLockAll:
		if w.checkAll {
			w.acquire(rank, w.near(rank), false)
		}
	case epochStart:
		if _, found := slices.BinarySearch(w.access, rank); !found {
			return errSync("rank %d is not in the group that MPI_Win_start was given", rank)
		}
	case epochLock:
		if !w.ticket(rank).isOpen() {
			return errSync("rank %d is not locked, though other ranks are", rank)
		}
	default:
		return errSync("no access epoch is open: fence, lock or start one first")
	}
	return nil
}

// checkNoAccess refuses a call that cannot come within an access epoch.
func (w *Window) checkNoAccess(doing string) error {
	switch w.currentEpoch() {
	case epochFence:
		if atomic.LoadUint32(&w.used) != 0 {
			return errSync("cannot %s: the operations since the last fence need another to complete them", doing)
		}
	case epochLockAll:
		return errSync("cannot %s before MPI_Win_unlock_all", doing)
	case epochStart:
		return errSync("cannot %s before MPI_Win_complete", doing)
	case epochLock:
		lowest := append(w.ticketed(), w.size)[0]
		return errSync("cannot %s before MPI_Win_unlock of rank %d", doing, lowest)
	}
	return nil
}

// checkNewAccess is for a call that begins an access epoch.
func (w *Window) checkNewAccess(assert Assertion, doing string) error {
	if err := assert.check(NoCheck); err != nil {
		return err
	}
	return w.checkNoAccess(doing)
}

// checkNoEpoch refuses a call that cannot come within any epoch but one between fences.
func (w *Window) checkNoEpoch(doing string) error {
	if err := w.checkUsable(); err != nil {
		return err
	}
	if w.exposed {
		return errSync("cannot %s before MPI_Win_wait", doing)
	}
	if w.currentEpoch() == epochFence {
		return nil
	}
	return w.checkNoAccess(doing)
}
