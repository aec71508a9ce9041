package rma

import (
	"math/bits"
	"slices"
	"sync/atomic"

	"github.com/highball-mpi/highball/internal/p2p"
	"github.com/highball-mpi/highball/internal/p2p/stall"
)

// A ticketLock is one rank's lock for MPI_Win_lock: a ticket lock for readers and writers, after
// Mellor-Crummey and Scott. Tickets are granted in the order drawn, and shared ones that follow each
// other together. A near origin draws its own, and needs nothing of the target. For any other, the
// target draws one and watches it. All counts wrap around.
type ticketLock struct {
	drawn    atomic.Uint64 // the next ticketNumber
	released atomic.Uint64 // all that have been, in the upper half; the exclusive ones in the lower
}

// A ticketNumber counts the tickets that came before: the exclusive ones in its upper half, and all in its lower.
type ticketNumber uint64

// turn is how many exclusive tickets came before, which is all that a shared one waits for.
func (t ticketNumber) turn() uint32 { return uint32(t >> 32) }

func (t *ticketLock) draw(exclusive bool) ticketNumber {
	for {
		drawn := t.drawn.Load()
		turn, all := ticketNumber(drawn).turn()+uint32(bit(exclusive)), uint32(drawn)+1
		if t.drawn.CompareAndSwap(drawn, uint64(turn)<<32|uint64(all)) {
			return ticketNumber(drawn)
		}
	}
}

func (t *ticketLock) grants(k ticketNumber, exclusive bool) bool {
	if exclusive {
		return uint32(t.released.Load()>>32) == uint32(k)
	}
	return uint32(t.released.Load()) == k.turn()
}

// giveBack is a full memory barrier too.
func (t *ticketLock) giveBack(exclusive bool) {
	if exclusive { // nobody else can be changing it
		released := t.released.Load()
		t.released.Store((released>>32+1)<<32 | uint64(uint32(released)+1))
	} else {
		t.released.Add(1 << 32)
	}
}

func bit(set bool) uint64 {
	if set {
		return 1
	}
	return 0
}

// A ticket is this rank's request for one target's lock.
type ticket struct {
	stall.Ticket
	state ticketState
}

type ticketState uint8

const (
	undrawn ticketState = iota
	awaited
	held
	assumed // the program has promised that nobody contends
	ending
)

func (c *ticket) isOpen() bool { return c.state == held || c.state == assumed }

func (w *Window) ticket(rank int) *ticket { return &w.standingWith(rank).ticket }

// ticketed returns the ranks for whose locks this one has asked, in order.
func (w *Window) ticketed() (ranks []int) {
	for i := range w.targets {
		if t := &w.targets[i]; t.ticket.state != undrawn {
			ranks = append(ranks, t.rank)
		}
	}
	for rank, far := range w.far {
		if far.ticket.state != undrawn {
			ranks = append(ranks, rank)
		}
	}
	slices.Sort(ranks)
	return ranks
}

// A waiter is an origin on another host that waits for this rank's lock.
type waiter struct {
	from      *connection
	number    ticketNumber
	exclusive bool
}

func (w *Window) pending(kind stall.Kind, rank int) stall.Need {
	return stall.Need{Kind: kind, Peer: w.group.Process(rank), Context: w.id}
}

func (w *Window) describeTicket(rank int) stall.Need {
	p := w.pending(stall.Lock, rank)
	p.Ticket = w.ticket(rank).Ticket
	return p
}

// acquire blocks until this rank holds a target's lock. Another thread may have asked already. t is nil for a far rank.
func (w *Window) acquire(rank int, t *target, exclusive bool) {
	if t == nil || t.ticket.state != undrawn {
		w.askForTicket(rank, exclusive)
		return
	}
	c, k := &t.ticket, t.draw(exclusive)
	if !t.grants(k, exclusive) {
		c.Exclusive, c.Placed, c.Turn, c.state = exclusive, true, k.turn(), awaited
		w.awaitTurn(t, k, exclusive)
	}
	c.Exclusive, c.Placed, c.Turn, c.state = exclusive, true, k.turn(), held
}

func (w *Window) awaitTurn(t *target, k ticketNumber, exclusive bool) {
	w.awaitTicket(t.rank, func() bool { return w.grantsOrWatch(t, k, exclusive) })
	w.engine.Interrupt()
}

// askForTicket asks a far rank, unless a ticket has been drawn already.
func (w *Window) askForTicket(rank int, exclusive bool) {
	c := w.ticket(rank)
	settled := func() bool { return c.state != awaited }
	switch c.state {
	case awaited:
		w.awaitTicket(rank, settled)
	case undrawn:
		*c = ticket{stall.Ticket{Exclusive: exclusive}, awaited}
		connection := w.connectionTo(rank)
		connection.sendControl(recordLock, w, bit(exclusive))
		connection.push()
		connection.port.Expect()
		w.awaitTicket(rank, settled)
		connection.port.Answered()
	}
}

func (w *Window) awaitTicket(rank int, granted func() bool) {
	err := w.engine.WaitFor(granted, func(s *p2p.Stall) {
		s.Needs = func() []stall.Need {
			if w.ticket(rank).state != awaited {
				return nil
			}
			return []stall.Need{w.describeTicket(rank)}
		}
	})
	if err != nil { // the target has failed, so there is nothing to unlock; the unlock gives the error
		*w.ticket(rank), w.failure = ticket{state: assumed}, err
	}
}

// grantsOrWatch reports whether a ticket's turn has come. If not, the next release will say so.
func (w *Window) grantsOrWatch(t *target, k ticketNumber, exclusive bool) bool {
	if word, own := &t.waiting[w.own.index/64], uint64(1)<<(w.own.index%64); !t.grants(k, exclusive) && atomic.LoadUint64(word)&own == 0 {
		atomic.OrUint64(word, own)
	}
	return t.grants(k, exclusive)
}

// isAwaited reports whether a near rank watches the lock.
func (t *target) isAwaited() bool {
	for i := range t.waiting {
		if atomic.LoadUint64(&t.waiting[i]) != 0 {
			return true
		}
	}
	return false
}

// wakeWaiters follows the return of a ticket for a near rank's lock. It returns the connections on which it has woken others.
//
//go:noinline
func (w *Window) wakeWaiters(t *target) (woken []*connection) {
	for i := range t.waiting {
		for set := atomic.SwapUint64(&t.waiting[i], 0); set != 0; set &= set - 1 {
			origin := &w.targets[64*i+bits.TrailingZeros64(set)]
			if origin == w.own {
				woken = append(woken, w.grantWaiters()...)
				w.engine.Interrupt()
				continue
			}
			c, kind := w.connectionTo(origin.rank), recordWake
			if origin == t { // it may be outside MPI, so this must be a request
				kind = recordRecheck
			}
			c.sendControl(kind, w, 0)
			woken = append(woken, c)
		}
	}
	return woken
}

func (w *Window) takeLockRequest(from *connection, exclusive bool) {
	k := w.own.draw(exclusive)
	w.waiters.push(waiter{from, k, exclusive})
	if w.grantWaiters(); w.waiters.len() > 0 {
		from.sendControl(recordQueued, w, uint64(k.turn()))
	}
}

// grantWaiters gives the lock to the waiters whose turn has come, and returns their connections.
func (w *Window) grantWaiters() (granted []*connection) {
	for w.waiters.len() > 0 {
		p := *w.waiters.first()
		if !w.grantsOrWatch(w.own, p.number, p.exclusive) {
			break
		}
		w.waiters.pop()
		p.from.sendControl(recordGrant, w, uint64(p.number.turn()))
		granted = append(granted, p.from)
	}
	return granted
}

func (w *Window) takeLockReply(rank int, turn uint32, granted bool) {
	c := w.ticket(rank)
	if c.Turn, c.Placed = turn, true; granted {
		c.state = held
	}
}
