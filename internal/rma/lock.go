package rma

import (
	"math/bits"
	"sync/atomic"

	"github.com/highball-mpi/highball/internal/p2p"
)

// A turnstile is one rank's lock: a ticket lock for readers and writers, after Mellor-Crummey and
// Scott. Claims are served in the order of their tickets, and shared ones that follow each other
// together. A near origin draws its own ticket, and needs nothing of the target. For any other,
// the target draws one and watches it. All counts wrap around.
type turnstile struct {
	drawn                 atomic.Uint64 // the next ticket
	ended, endedExclusive atomic.Uint32
}

// A ticket counts the claims that came before: the exclusive ones in its upper half, and all in its lower.
type ticket uint64

func (t ticket) turn() uint32 { return uint32(t >> 32) }

func (t *turnstile) draw(exclusive bool) ticket {
	for {
		drawn := t.drawn.Load()
		turn, all := ticket(drawn).turn()+uint32(bit(exclusive)), uint32(drawn)+1
		if t.drawn.CompareAndSwap(drawn, uint64(turn)<<32|uint64(all)) {
			return ticket(drawn)
		}
	}
}

func (t *turnstile) lets(k ticket, exclusive bool) bool {
	if exclusive {
		return t.ended.Load() == uint32(k)
	}
	return t.endedExclusive.Load() == k.turn()
}

func bit(set bool) uint64 {
	if set {
		return 1
	}
	return 0
}

// A claim is this rank's on one target's lock.
type claim struct {
	p2p.Ticket
	state claimState
}

type claimState uint8

const (
	unclaimed claimState = iota
	awaited
	held
	assumed // the program has promised that nobody contends
	ending
)

func (c claim) isOpen() bool { return c.state == held || c.state == assumed }

// A petition is a far origin's claim on this rank's lock, while it waits.
type petition struct {
	from      *channel
	ticket    ticket
	exclusive bool
}

func (w *Window) describeClaim(rank int) p2p.Pending {
	p := w.pending(p2p.PendingLock, rank)
	p.Ticket = w.claims[rank].Ticket
	return p
}

// acquire blocks until this rank holds a target's lock. Another thread may have asked already.
func (w *Window) acquire(rank int, exclusive bool) {
	index, near := w.nearIndex(rank)
	settled := func() bool { return w.claims[rank].state != awaited }
	switch state := w.claims[rank].state; {
	case state == awaited:
		w.awaitClaim(rank, settled)
	case state != unclaimed:
	case near:
		k := w.controls[index].draw(exclusive)
		c := claim{p2p.Ticket{Exclusive: exclusive, Placed: true, Turn: k.turn()}, awaited}
		if !w.controls[index].lets(k, exclusive) {
			w.claims[rank] = c
			w.awaitClaim(rank, func() bool { return w.letsOrWatch(index, k, exclusive) })
			w.engine.Interrupt()
		}
		c.state = held
		w.claims[rank] = c
	default:
		w.claims[rank] = claim{p2p.Ticket{Exclusive: exclusive}, awaited}
		c := w.channelTo(rank)
		c.tell(recordLock, w, bit(exclusive))
		c.stream.Push()
		c.stream.Expect()
		w.awaitClaim(rank, settled)
		c.stream.Receive()
	}
}

func (w *Window) awaitClaim(rank int, granted func() bool) {
	w.engine.WaitFor(granted, func(s *p2p.Stall) {
		s.Needs = func() []p2p.Pending {
			if w.claims[rank].state != awaited {
				return nil
			}
			return []p2p.Pending{w.describeClaim(rank)}
		}
	})
}

func (w *Window) waitingFor(index int) []uint64 {
	words := waitingWords(len(w.near))
	return w.waiting[index*words:][:words]
}

// letsOrWatch reports whether a ticket's turn has come. If not, the next release will say so.
func (w *Window) letsOrWatch(index int, k ticket, exclusive bool) bool {
	t := &w.controls[index].turnstile
	if word, own := &w.waitingFor(index)[w.me/64], uint64(1)<<(w.me%64); !t.lets(k, exclusive) && atomic.LoadUint64(word)&own == 0 {
		atomic.OrUint64(word, own)
	}
	return t.lets(k, exclusive)
}

// release ends a claim on a near rank's lock, and returns the channels on which it has woken others.
func (w *Window) release(index int, exclusive bool) (woken []*channel) {
	t := &w.controls[index].turnstile
	if exclusive {
		t.endedExclusive.Add(1)
	}
	t.ended.Add(1)
	waiting := w.waitingFor(index)
	for i := range waiting {
		if atomic.LoadUint64(&waiting[i]) == 0 {
			continue
		}
		for set := atomic.SwapUint64(&waiting[i], 0); set != 0; set &= set - 1 {
			waiter := 64*i + bits.TrailingZeros64(set)
			if waiter == w.me {
				woken = append(woken, w.admit()...)
				w.engine.Interrupt()
				continue
			}
			c, kind := w.channelTo(w.near[waiter]), recordWake
			if waiter == index { // it may be outside MPI, so this must be a request
				kind = recordAdmit
			}
			c.tell(kind, w, 0)
			woken = append(woken, c)
		}
	}
	return woken
}

func (w *Window) takePetition(from *channel, exclusive bool) {
	k := w.controls[w.me].draw(exclusive)
	w.petitions.push(petition{from, k, exclusive})
	if w.admit(); w.petitions.len() > 0 {
		from.tell(recordPlace, w, uint64(k.turn()))
	}
}

// admit grants the petitions whose turn has come, and returns their channels.
func (w *Window) admit() (granted []*channel) {
	for w.petitions.len() > 0 {
		p := *w.petitions.first()
		if !w.letsOrWatch(w.me, p.ticket, p.exclusive) {
			break
		}
		w.petitions.pop()
		p.from.tell(recordGrant, w, uint64(p.ticket.turn()))
		granted = append(granted, p.from)
	}
	return granted
}

func (w *Window) takeVerdict(rank int, turn uint32, granted bool) {
	c := w.claims[rank]
	if c.Turn, c.Placed = turn, true; granted {
		c.state = held
	}
	w.claims[rank] = c
}
