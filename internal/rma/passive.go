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
	return w.locked(func() error {
		if err := assert.check(NoCheck); err != nil || rank == comm.ProcNull {
			return err
		}
		if err := w.checkRank(rank); err != nil {
			return err
		}
		if w.currentEpoch() != epochLock {
			if err := w.checkNoAccess("lock"); err != nil {
				return err
			}
			w.setEpoch(epochLock)
		} else if w.tickets.get(rank).state != undrawn {
			return errSync("this process has locked rank %d already", rank)
		}
		if assert&NoCheck != 0 {
			w.tickets.set(rank, ticket{stall.Ticket{Exclusive: exclusive}, assumed})
		} else {
			w.acquire(rank, exclusive)
		}
		w.setOpen(rank, 1)
		return nil
	})
}

// Unlock completes the operations on a rank, and ends the epoch that Lock began.
func (w *Window) Unlock(rank int) error {
	err := w.locked(func() error {
		if rank == comm.ProcNull {
			return nil
		}
		if err := w.checkRank(rank); err != nil {
			return err
		}
		if w.currentEpoch() == epochLockAll {
			return errSync("MPI_Win_lock_all must be ended by MPI_Win_unlock_all")
		}
		if !w.tickets.get(rank).isOpen() {
			return errSync("rank %d is not locked", rank)
		}
		w.setOpen(rank, 0)
		w.giveUp(rank)
		if w.usesConnection(rank) {
			w.connectionTo(rank).flush(atTarget)
		}
		if w.tickets.set(rank, ticket{}); w.tickets.count == 0 {
			w.endAccess()
		}
		return w.takeFailure()
	})
	w.fenceAndPoll(rank == w.rank)
	return err
}

// giveUp releases a target's lock after the operations on it. A far one has yet to acknowledge that.
func (w *Window) giveUp(rank int) {
	c := w.tickets.get(rank)
	w.tickets.set(rank, ticket{c.Ticket, ending})
	switch t := w.near(rank); {
	case c.state != held:
	case t != nil:
		if w.usesConnection(rank) {
			w.connectionTo(rank).flush(atTarget)
		}
		woken := w.release(t, c.Exclusive)
		for _, waiter := range woken {
			waiter.push()
		}
		for _, waiter := range woken {
			waiter.awaitWritten()
			waiter.flush(atTarget)
		}
	default:
		connection := w.connectionTo(rank)
		connection.awaitEncoded()
		connection.sendControl(recordUnlock, w, bit(c.Exclusive))
		connection.push()
	}
}

// LockAll begins an access epoch to every rank, with shared locks. It takes those of far ranks
// only when an operation first needs them.
func (w *Window) LockAll(assert Assertion) error {
	return w.locked(func() error {
		if err := cmp.Or(assert.check(NoCheck), w.checkNoAccess("lock all ranks")); err != nil {
			return err
		}
		w.setEpoch(epochLock) // which is open to none so far
		if w.checkAll = assert&NoCheck == 0; w.checkAll {
			for i := range w.targets {
				w.acquire(w.targets[i].rank, false)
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
			w.giveUp(w.targets[i].rank)
			w.tickets.set(w.targets[i].rank, ticket{})
		}
		if w.tickets.count > 0 {
			far = w.tickets.ranks()
		}
		for _, rank := range far {
			w.giveUp(rank)
		}
		for _, rank := range far {
			w.connectionTo(rank).flush(atTarget)
		}
		w.service.flushAll(atTarget)
		for _, rank := range far {
			w.tickets.set(rank, ticket{})
		}
		w.endAccess()
		return w.takeFailure()
	})
	w.fenceAndPoll(true)
	return err
}

// Flush completes the operations on one rank: there too, unless local.
func (w *Window) Flush(rank int, local bool) error {
	t, epoch := w.near(rank), w.currentEpoch()
	if t == nil || t.memory() == nil || epoch != epochLockAll && (epoch != epochLock || atomic.LoadUint32(&t.open) == 0) {
		return w.flushConnection(rank, completionFor(local))
	}
	// Operations on mapped memory are complete already, but for their stores.
	if w.takeStores() || t == w.own {
		cpu.Fence()
	}
	w.spinPoll(t == w.own)
	return nil
}

// flushConnection is Flush where it needs the engine, or is a mistake.
func (w *Window) flushConnection(rank int, reach completion) error {
	defer w.fenceAndPoll(rank == w.rank)
	return w.locked(func() error {
		if rank == comm.ProcNull {
			return nil
		}
		if err := cmp.Or(w.checkRank(rank), w.checkPassive()); err != nil {
			return err
		}
		if w.currentEpoch() == epochLock && !w.tickets.get(rank).isOpen() {
			return errSync("rank %d is not locked", rank)
		}
		if w.usesConnection(rank) {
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
	w.fenceAndPoll(true)
	return err
}

// Sync orders this thread's loads and stores on window memory.
func (w *Window) Sync() error {
	err := w.checkUsable()
	w.fenceAndPoll(true)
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
