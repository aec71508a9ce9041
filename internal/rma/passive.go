package rma

import (
	"cmp"
	"sync/atomic"

	"github.com/highball-mpi/highball/internal/comm"
	"github.com/highball-mpi/highball/internal/cpu"
	"github.com/highball-mpi/highball/internal/p2p/stall"
)

// This file has the epochs in which the target takes no part.

// Lock begins an access epoch to one rank, and waits for its turn.
func (w *Window) Lock(rank int, exclusive bool, assert Assertion) error {
	w.engine.Lock()
	t := w.near(rank)
	if t == nil || w.currentEpoch() != epochNone || assert&^NoCheck != 0 || !w.usable() {
		if err := w.checkLock(rank, assert); err != nil || rank == comm.ProcNull {
			w.engine.Unlock()
			return err
		}
	}
	w.setEpoch(epochLock)
	open := uint32(admitted)
	if w.locks++; assert&NoCheck != 0 {
		*w.ticket(rank) = ticket{stall.Ticket{Exclusive: exclusive}, assumed}
	} else {
		w.acquire(rank, t, exclusive)
		open += uint32(bit(exclusive))
	}
	t.setOpen(open)
	w.engine.Unlock()
	return nil
}

//go:noinline
func (w *Window) checkLock(rank int, assert Assertion) error {
	switch {
	case !w.usable():
		return w.whyUnusable()
	case assert&^NoCheck != 0 || uint(rank) >= uint(w.size):
		return cmp.Or(assert.check(NoCheck), w.checkTarget(rank))
	case w.currentEpoch() == epochNone:
		return nil
	case w.currentEpoch() != epochLock:
		return w.checkNoAccess("lock")
	case w.ticket(rank).state != undrawn:
		return errSync("this process has locked rank %d already", rank)
	}
	return nil
}

// Unlock completes the operations on a rank, and ends the epoch that Lock began.
func (w *Window) Unlock(rank int) (err error) {
	w.engine.Lock()
	if t := w.near(rank); t != nil && t.ticket.state == held && t.base != nil && w.currentEpoch() == epochLock && w.usable() {
		t.setOpen(closed)
		w.giveUpNear(t)
		err = w.endLock(&t.ticket)
	} else {
		err = w.unlockWithFlush(rank, t)
	}
	w.engine.Unlock()
	w.pollAfter(rank)
	return err
}

// unlockWithFlush is Unlock where operations may be outstanding, no lock was taken, or it is a mistake.
//
//go:noinline
func (w *Window) unlockWithFlush(rank int, t *target) error {
	if err := w.checkUnlock(rank); err != nil || rank == comm.ProcNull {
		cpu.Fence()
		return err
	}
	c := w.ticket(rank)
	t.setOpen(closed)
	if fenced := w.giveUp(rank, t, c); !fenced {
		if w.usesConnection(t) {
			w.connectionTo(rank).flush(atTarget)
		}
		cpu.Fence()
	}
	return w.endLock(c)
}

func (w *Window) endLock(c *ticket) error {
	c.state = undrawn
	if w.locks--; w.locks == 0 {
		w.endAccess()
	}
	return w.takeFailure()
}

func (w *Window) checkUnlock(rank int) error {
	switch {
	case !w.usable():
		return w.whyUnusable()
	case uint(rank) >= uint(w.size):
		return w.checkTarget(rank)
	case w.currentEpoch() == epochLockAll:
		return errSync("MPI_Win_lock_all must be ended by MPI_Win_unlock_all")
	case !w.ticket(rank).isOpen():
		return errSync("rank %d is not locked", rank)
	}
	return nil
}

// giveUp releases a target's lock after the operations on it. A far one has yet to acknowledge that.
// It reports whether it has completed those operations, and been a full memory barrier.
func (w *Window) giveUp(rank int, t *target, c *ticket) (fenced bool) {
	was := c.state
	switch c.state = ending; {
	case was != held:
	case t != nil:
		if w.usesConnection(t) {
			w.connectionTo(rank).flush(atTarget)
		}
		w.giveUpNear(t)
		return true
	default:
		connection := w.connectionTo(rank)
		connection.awaitEncoded()
		connection.sendControl(recordUnlock, w, bit(c.Exclusive))
		connection.push()
	}
	return false
}

// giveUpNear releases the lock of a near rank on which no operation is outstanding.
func (w *Window) giveUpNear(t *target) {
	t.ticket.state = ending
	if t.giveBack(t.ticket.Exclusive); t.isAwaited() {
		deliverWakes(w.wakeWaiters(t))
	}
}

//go:noinline
func deliverWakes(woken []*connection) {
	for _, waiter := range woken {
		waiter.push()
	}
	for _, waiter := range woken {
		waiter.awaitWritten()
		waiter.flush(atTarget)
	}
}

// LockAll begins an access epoch to every rank, with shared locks. It takes those of far ranks
// only when an operation first needs them.
func (w *Window) LockAll(assert Assertion) error {
	return w.locked(func() error {
		if err := w.checkNewAccess(assert, "lock all ranks"); err != nil {
			return err
		}
		w.setEpoch(epochLock) // which is open to none so far
		if w.checkAll = assert&NoCheck == 0; w.checkAll {
			for i := range w.targets {
				w.acquire(w.targets[i].rank, &w.targets[i], false)
			}
		}
		w.setEpoch(epochLockAll)
		return nil
	})
}

// UnlockAll completes all operations, and ends the epoch that LockAll began.
func (w *Window) UnlockAll() error {
	err := w.locked(func() error {
		if w.currentEpoch() != epochLockAll {
			return errSync("MPI_Win_lock_all has not been called")
		}
		w.setEpoch(epochLock)
		var far []int
		for i := range w.targets {
			t := &w.targets[i]
			w.giveUp(t.rank, t, &t.ticket)
			t.ticket.state = undrawn
		}
		if len(w.far) > 0 {
			far = w.ticketed()
		}
		for _, rank := range far {
			w.giveUp(rank, nil, w.ticket(rank))
		}
		for _, rank := range far {
			w.connectionTo(rank).flush(atTarget)
		}
		w.service.flushAll(atTarget)
		for _, rank := range far {
			w.ticket(rank).state = undrawn
		}
		w.endAccess()
		return w.takeFailure()
	})
	w.fenceAndPoll()
	return err
}

// Flush completes the operations on one rank: there too, unless local.
func (w *Window) Flush(rank int, local bool) error {
	t, epoch := w.near(rank), w.currentEpoch()
	if t == nil || t.memory() == nil || epoch != epochLockAll && (epoch != epochLock || atomic.LoadUint32(&t.open) == closed) {
		return w.flushConnection(rank, completionFor(local))
	}
	// Operations on mapped memory are complete already, but for their stores. Under an exclusive lock those are left
	// for the unlock, since the target too must have the lock to read them.
	if t == w.own || atomic.LoadUint32(&t.open) != alone && w.takeStores() {
		cpu.Fence()
	}
	w.pollAfter(rank)
	return nil
}

// flushConnection is Flush where it needs the engine, or is a mistake.
func (w *Window) flushConnection(rank int, reach completion) error {
	defer w.pollAfter(rank)
	defer cpu.Fence()
	return w.locked(func() error {
		if rank == comm.ProcNull {
			return nil
		}
		if err := cmp.Or(w.checkRank(rank), w.checkPassive()); err != nil {
			return err
		}
		if w.currentEpoch() == epochLock && !w.ticket(rank).isOpen() {
			return errSync("rank %d is not locked", rank)
		}
		if w.usesConnection(w.near(rank)) {
			w.connectionTo(rank).flush(reach)
		}
		return w.takeFailure()
	})
}

// FlushAll is Flush for every rank.
func (w *Window) FlushAll(local bool) error {
	err := w.checkUsable()
	if err == nil {
		err = w.checkPassive()
	}
	if err == nil && !w.allMapped {
		w.engine.Lock()
		w.service.flushAll(completionFor(local))
		err = w.takeFailure()
		w.engine.Unlock()
	}
	w.fenceAndPoll()
	return err
}

// Sync orders this thread's loads and stores on window memory.
func (w *Window) Sync() error {
	err := w.checkUsable()
	w.fenceAndPoll()
	return err
}

func completionFor(local bool) completion {
	if local {
		return atOrigin
	}
	return atTarget
}

func (w *Window) checkPassive() error {
	if epoch := w.currentEpoch(); epoch != epochLock && epoch != epochLockAll {
		return errSync("a flush needs a lock, but the window has none")
	}
	return nil
}
