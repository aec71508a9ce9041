package rma

import (
	"cmp"
	"slices"

	"github.com/highball-mpi/highball/internal/coll"
	"github.com/highball-mpi/highball/internal/comm"
	"github.com/highball-mpi/highball/internal/group"
	"github.com/highball-mpi/highball/internal/mpierr"
	"github.com/highball-mpi/highball/internal/p2p"
)

// This file has the epochs in which the target takes part.

// Fence completes all operations, and begins an epoch that is open to every rank. It is collective.
func (w *Window) Fence(assert Assertion) error {
	w.engine.Lock()
	err := cmp.Or(assert.check(NoStore|NoPut|NoPrecede|NoSucceed), w.checkNoEpoch("fence"))
	if err != nil {
		w.engine.Unlock()
		return err
	}
	w.service.flushAll(atTarget)
	if w.endAccess(); assert&NoSucceed == 0 {
		w.setEpoch(epochFence) // unless a lock or a start comes before any operation
	}
	failure := w.takeFailure()
	w.engine.Unlock()
	w.poll()
	// Even with NoPrecede: an origin must not reach a target that has yet to arrive.
	return cmp.Or(w.comm.Collective(&coll.Call{Kind: coll.Barrier, For: coll.WinFence}), failure)
}

// Post exposes the window to a group of origins, until Wait.
func (w *Window) Post(origins *group.Group, assert Assertion) error {
	return w.locked(func() error {
		ranks, err := w.origins.ranksOf(origins, w.group)
		if err != nil {
			return err
		}
		if err := assert.check(NoCheck | NoStore | NoPut); err != nil {
			return err
		}
		if w.exposed {
			return errSync("the window is exposed already: MPI_Win_wait must end one exposure epoch before the next")
		}
		w.exposed, w.exposure = true, ranks
		if assert&NoCheck == 0 {
			w.notify(ranks, recordPost)
		}
		return nil
	})
}

// Start begins an access epoch to a group of targets. It waits until the targets have posted.
func (w *Window) Start(targets *group.Group, assert Assertion) error {
	return w.locked(func() error {
		ranks, err := w.accessed.ranksOf(targets, w.group)
		if err != nil {
			return err
		}
		if err := w.checkNewAccess(assert, "start an access epoch"); err != nil {
			return err
		}
		w.setEpoch(epochStart)
		if assert&NoCheck == 0 {
			err = w.collect(ranks, recordPost)
		}
		w.access = ranks
		for _, rank := range ranks {
			w.near(rank).setOpen(admitted)
		}
		return err
	})
}

// Complete ends the epoch that Start began.
func (w *Window) Complete() error {
	err := w.locked(func() error {
		if w.currentEpoch() != epochStart {
			return errSync("there is no access epoch to complete: MPI_Win_start has not been called")
		}
		ranks := w.access
		for _, rank := range ranks {
			w.near(rank).setOpen(closed)
			if w.usesConnection(w.near(rank)) {
				w.connectionTo(rank).awaitEncoded()
			}
		}
		w.notify(ranks, recordComplete)
		for _, rank := range ranks {
			switch {
			case !w.usesConnection(w.near(rank)):
			case w.flavor == Dynamic: // only the target can tell whether they were in range
				w.connectionTo(rank).flush(atTarget)
			default:
				w.connectionTo(rank).flush(atOrigin)
			}
		}
		w.access = nil
		w.endAccess()
		return w.takeFailure()
	})
	w.poll()
	return err
}

// Wait ends the exposure epoch, once every origin has completed.
func (w *Window) Wait() error {
	err := w.locked(func() error {
		if !w.exposed {
			return errNotExposed()
		}
		err := w.collect(w.exposure, recordComplete)
		w.exposed = false
		return err
	})
	w.poll()
	return err
}

// Test is Wait if that would not block, and reports whether it was.
func (w *Window) Test() (ended bool, err error) {
	err = w.locked(func() error {
		if !w.exposed {
			return errNotExposed()
		}
		w.engine.Progress()
		if ended = !slices.ContainsFunc(w.exposure, func(rank int) bool { return !w.hasNotice(rank, recordComplete) }); ended {
			_ = w.collect(w.exposure, recordComplete) // which need not wait
			w.exposed = false
		} else {
			w.engine.NotePoll(func(s *p2p.Stall) { w.describeMissing(s, w.exposure, recordComplete) })
		}
		return nil
	})
	return ended, err
}

func errNotExposed() error {
	return errSync("there is no exposure epoch to end: MPI_Win_post has not been called")
}

// A lastGroup remembers the ranks of a group, since a program mostly gives the same one to each epoch.
type lastGroup struct {
	group *group.Group
	ranks []int
}

// ranksOf returns the ranks in the window of a group's members, in order. They must not be changed.
func (last *lastGroup) ranksOf(g, window *group.Group) ([]int, error) {
	if g == last.group {
		return last.ranks, nil
	}
	ranks := make([]int, g.Size())
	for i := range ranks {
		if ranks[i] = window.Rank(g.Process(i)); ranks[i] == comm.Undefined {
			return nil, mpierr.New(mpierr.Group, "rank %d of the group is not a member of the window", i)
		}
	}
	slices.Sort(ranks)
	*last = lastGroup{g, ranks}
	return ranks, nil
}
