package comm

import "sync/atomic"

// HandleLimit is above the number of every request.
const HandleLimit = 1 << 27

// Handles lets a binding name requests by numbers. The engine's lock, which the calls that make
// and end a request hold anyway, guards every change, and a lookup needs no lock.
//
// Numbers count up, and a request lies at its number's remainder by the table's size. A number whose
// place is taken is skipped. So none comes back before the count has gone all the way round.
type Handles struct {
	entries atomic.Pointer[[]handleEntry] // a power of two of them; at most half in use, but at the limit
	last    uint32
	live    int
}

type handleEntry struct {
	op *operation // nil if the entry is free
	id uint32
}

const (
	leastHandles = 1 << 8
	keptHandles  = 1 << 14 // a larger table is dropped when it empties
)

// UseHandles has every request that p makes from now on listed in h, until it becomes null.
func (p *Process) UseHandles(h *Handles) {
	h.reset()
	p.handles = h
}

func (h *Handles) reset() {
	h.entries.Store(new(make([]handleEntry, leastHandles)))
	h.live = 0
}

// Handle returns the number of a request that is not null, or 0 if there was none left for it.
func (r Request) Handle() uint32 { return r.id % HandleLimit }

// Find returns the request with this number, or else the null one.
func (h *Handles) Find(number uint32) Request {
	if e := h.entryFor(number); e.id == number {
		return Request{op: e.op, id: number}
	}
	return Request{}
}

func (h *Handles) entryFor(number uint32) *handleEntry {
	entries := *h.entries.Load()
	return &entries[int(number)&(len(entries)-1)]
}

func (h *Handles) add(op *operation) uint32 {
	if 2*h.live >= len(*h.entries.Load()) && !h.grow() {
		return HandleLimit
	}
	for {
		h.last = (h.last + 1) % HandleLimit
		if e := h.entryFor(h.last); e.op == nil && h.last != 0 {
			e.op, e.id = op, h.last
			h.live++
			return h.last
		}
	}
}

// grow doubles the table if it can, and reports whether a number is left.
func (h *Handles) grow() bool {
	old := *h.entries.Load()
	if len(old) == HandleLimit {
		return h.live < HandleLimit-1
	}
	entries := make([]handleEntry, 2*len(old))
	for _, e := range old {
		if e.op != nil {
			entries[int(e.id)&(len(entries)-1)] = e
		}
	}
	h.entries.Store(&entries)
	return true
}

func (h *Handles) remove(number uint32) {
	if e := h.entryFor(number); e.id == number {
		*e = handleEntry{}
		if h.live--; h.live == 0 && len(*h.entries.Load()) > keptHandles {
			h.reset()
		}
	}
}
