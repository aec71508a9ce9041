package shm

import (
	"math/bits"
	"slices"
	"sync/atomic"
	"unsafe"

	"github.com/highball-mpi/highball/internal/cpu"
	"github.com/highball-mpi/highball/internal/transport"
)

// polling is the state by which a reader finds the rings that hold frames.
//
// A writer publishes a record and then reads Watched, with no fence between: one would cost
// more than the message. So when a reader stops watching, a record may be on its way with no
// doorbell. It shows within a microsecond or so, and sweeps find it: one ring now and then while
// polling, and all of them before a long sleep. A reader that has left MPI does neither, so a
// writer that wakes it also rings.
type polling struct {
	active         []*link // watched, or rung and not yet found empty
	watching       int
	unwatchedRings int // doorbells from peers for whom there was no place among the watched
	polls          int
	swept          int

	prefetcher cpu.Prefetcher // of the room for another long record, between the looks of a spin
}

const (
	defaultMostPolled = 16
	pollsPerSweep     = 64
	thinAfter         = 16 // doorbells turned away, for each place among the watched
)

// Poll delivers what the active rings hold.
func (t *Transport) Poll(sink transport.Sink) (news bool) {
	if t.doorbell.rung() {
		news = true
		t.scanDoorbell()
	}
	if t.polls++; t.polls%pollsPerSweep == 0 && len(t.met) > t.watching {
		t.sweepNext()
	}
	for i := 0; i < len(t.active); i++ {
		l := t.active[i]
		if !l.In.Ready() {
			if !l.watched {
				l.listed = false
				t.active = slices.Delete(t.active, i, i+1)
				i--
			}
			continue
		}
		l.Seen()
		news = true
		if !l.drain(sink) {
			if last := len(t.active) - 1; i < last { // to the back, or it could starve the rest
				copy(t.active[i:], t.active[i+1:])
				t.active[last] = l
			}
			break
		}
	}
	return news
}

// ListQuiet lists the doorbell, and the next mark of each active ring.
func (t *Transport) ListQuiet(q *transport.Quiet) bool {
	if t.remoteJobs != nil || len(t.met) > t.watching && t.sweepNext() { // the polls that it stands for would sweep
		return false
	}
	q.Reset()
	for i := range t.doorbell.bits {
		if !q.Add((*uint64)(unsafe.Pointer(&t.doorbell.bits[i])), 0) {
			return false
		}
	}
	for _, l := range t.active {
		if mark := (*uint64)(l.In.Next()); !q.Add(mark, atomic.LoadUint64(mark)) || l.In.Ready() {
			return false
		}
	}
	return true
}

func (t *Transport) sweepNext() (found bool) {
	t.swept = (t.swept + 1) % len(t.met)
	return t.sweep(t.met[t.swept])
}

func (t *Transport) scanDoorbell() {
	for word := range t.doorbell.bits {
		if t.doorbell.bits[word].Load() == 0 {
			continue
		}
		t.doorbell.preempt()
		for rung := t.doorbell.bits[word].Swap(0); rung != 0; rung &= rung - 1 {
			// A peer that is not mapped yet is rung for by the segment exchange, when it is.
			if bit := word*64 + bits.TrailingZeros64(rung); bit == t.own.remoteBit() {
				t.remoteJobs.scan()
			} else if l := t.link(bit); l.connected() {
				t.activate(l)
				t.watch(l)
			}
		}
	}
}

func (t *Transport) activate(l *link) {
	if !l.listed {
		l.listed = true
		t.active = append(t.active, l)
	}
}

func (t *Transport) sweep(l *link) (found bool) {
	if found = l.connected() && l.In.Ready(); found {
		t.activate(l)
	}
	return found
}

func (t *Transport) watch(l *link) {
	switch {
	case l.watched || t.doorbell.asleep(): // another thread depends on the doorbell
	case t.watching < t.config.MostPolled:
		l.watched, l.delivered = true, true
		t.watching++
		atomic.StoreUint32(&l.In.Head.Watched, 1)
	default:
		if t.unwatchedRings++; t.unwatchedRings%(thinAfter*t.config.MostPolled) == 0 {
			t.thinWatched()
		}
	}
}

func (t *Transport) unwatch(l *link) {
	if l.watched {
		l.watched = false
		t.watching--
		atomic.StoreUint32(&l.In.Head.Watched, 0)
	}
}

// thinWatched makes room among the watched by dropping those that have gone quiet.
func (t *Transport) thinWatched() {
	for _, l := range t.active {
		if !l.delivered {
			t.unwatch(l)
		}
		l.delivered = false
	}
}

// ready returns an active link that holds a record, or nil.
func (t *Transport) ready() *link {
	for _, l := range t.active {
		if l.In.Ready() {
			return l
		}
	}
	return nil
}
