package rma

import (
	"sync/atomic"

	"github.com/highball-mpi/highball/internal/cpu"
	"github.com/highball-mpi/highball/internal/p2p"
	"github.com/highball-mpi/highball/internal/p2p/stall"
	"github.com/highball-mpi/highball/internal/transport"
)

// A notice tells a rank that another has posted, or completed. It goes as a record, recordPost or
// recordComplete. But between near ranks it is mostly a store to a noticeCounter, which takes half as long.

// A noticeCounter lies in the segment, and has one writer and one reader. It counts each kind of notice.
type noticeCounter [2]uint64

// notices is what a rank knows of one kind of notice between itself and another.
type notices struct {
	recorded, used uint64 // those that have come as records, and all that calls have used
	stored         uint64 // in the other's counter
}

func (w *Window) notices(rank int, kind recordKind) *notices {
	return &w.standingWith(rank).notices[kind-recordPost]
}

// notify sends a notice to each rank.
func (w *Window) notify(ranks []int, kind recordKind) {
	recorded := false
	for _, rank := range ranks {
		if !w.storeNotice(rank, kind) {
			c := w.connectionTo(rank)
			c.add(header{code: code{kind: kind}, window: w.id}, 0)
			c.push()
			recorded = true
		}
	}
	for i := 0; recorded && i < len(ranks); i++ {
		if ranks[i] != w.rank {
			w.connectionTo(ranks[i]).awaitWritten()
		}
	}
}

// storeNotice does without a record, unless the rank has no doorbell here, or the notice would overtake operations.
func (w *Window) storeNotice(rank int, kind recordKind) bool {
	t := w.near(rank)
	if t == nil || kind == recordComplete && w.usesConnection(t) && !w.connectionTo(rank).idle() {
		return false
	}
	var neighbour transport.Neighbour
	if t != w.own {
		if neighbour = w.engine.Neighbour(w.group.Process(rank)); neighbour == nil || neighbour.Arena() == nil {
			return false
		}
	}
	n := &t.notices[kind-recordPost]
	n.stored++
	if cpu.Release64(&t.counters[w.own.index][kind-recordPost], n.stored); t == w.own {
		w.engine.Interrupt()
	} else {
		neighbour.RingDoorbell()
	}
	return true
}

// nextNotice returns the watch for a near rank's next notice, and reports whether one has come that no call has used.
func (w *Window) nextNotice(rank int, kind recordKind) (watch transport.Watch, came bool) {
	n, counted := w.notices(rank, kind), uint64(0)
	if t := w.near(rank); t != nil {
		watch.Word = &w.own.counters[t.index][kind-recordPost]
		counted = atomic.LoadUint64(watch.Word)
		watch.Least = counted + 1
	}
	return watch, n.recorded+counted > n.used
}

func (w *Window) hasNotice(rank int, kind recordKind) bool {
	_, came := w.nextNotice(rank, kind)
	return came
}

// collect waits for a notice from each rank, and uses them up.
func (w *Window) collect(ranks []int, kind recordKind) (err error) {
	for i, rank := range ranks {
		watch, came := w.nextNotice(rank, kind)
		if !came && err == nil {
			err = w.engine.WaitWatching(watch, func() bool { return w.hasNotice(rank, kind) },
				func(s *p2p.Stall) { w.describeMissing(s, ranks[i:], kind) })
			came = err == nil
		}
		if came { // as all have, unless a rank has failed
			w.notices(rank, kind).used++
			w.engine.NoteProgress()
		}
	}
	return err
}

func (w *Window) describeMissing(s *p2p.Stall, ranks []int, kind recordKind) {
	s.Needs = func() (missing []stall.Need) {
		for _, rank := range ranks {
			if !w.hasNotice(rank, kind) {
				missing = append(missing, w.pending([...]stall.Kind{stall.Exposure, stall.Completion}[kind-recordPost], rank))
			}
		}
		return missing
	}
}
