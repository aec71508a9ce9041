package comm

import (
	"sync/atomic"
	"unsafe"
)

// HandleLimit is above the number of every request.
const HandleLimit = 1 << 27

// MostRequests can have numbers at once.
const MostRequests = HandleLimit - 2

// Handles lets a binding name requests by numbers, and look them up with no lock.
type Handles struct {
	// A request's handle is its number plus First, which is a multiple of HandleLimit. Null is below First.
	First, Null uintptr

	// Unknown returns the error for an element of an Array that is neither null nor a request's. It runs without the lock.
	Unknown func(index int, handle uintptr) error

	process *Process
	entries *atomic.Pointer[[]handleEntry] // apart, or its Load would have the compiler move every Array's requests to the heap
	shared  handleEntry                    // free until it is needed; see mostDistinct
}

// A handleTable numbers a process's requests. The engine's lock guards it, which the calls that make
// and end a request hold anyway. It lists the sends that were complete at once, which have no other
// record, and the rest only if a binding has asked.
//
// Numbers count up, and a request lies at its number's remainder by the table's size. A number whose
// place is taken is skipped. So none comes back before the count has gone all the way round.
type handleTable struct {
	entries   []handleEntry // a power of two of them
	last      uint32
	live      int
	listsAll  bool
	published *Handles
}

type handleEntry struct {
	op *operation // nil if the entry is free
	id uint32
}

const (
	leastHandles = 1 << 8
	keptHandles  = 1 << 14 // a larger table is dropped once it is empty

	// Other libraries let a program forget the requests of its short sends, and some programs do. So
	// with this many requests live, the sends that are complete share a number that is in no table.
	mostDistinct = 1 << 20
	sharedID     = 1
)

// UseHandles has every request that p makes from now on listed in h, until it becomes null.
func (p *Process) UseHandles(h *Handles) {
	p.handles.listsAll, h.process = true, p
	p.handles.publish(h)
}

func (t *handleTable) publish(h *Handles) {
	t.published, h.entries = h, new(atomic.Pointer[[]handleEntry])
	t.resize(max(len(t.entries), leastHandles))
}

// Handle returns the number of a request that is not null, or 0 if there was none left for it.
func (r Request) Handle() uint32 { return r.id % HandleLimit }

// Find returns the request with this number, or else the null one.
func (h *Handles) Find(number uintptr) Request {
	e := entryFor(*h.entries.Load(), uint32(number))
	if uintptr(e.id) != number {
		if e = &h.shared; uintptr(e.id) != number {
			return Request{}
		}
	}
	return Request{op: e.op, id: e.id}
}

// entryFor checks no bounds: a table is never empty.
func entryFor(entries []handleEntry, id uint32) *handleEntry {
	return (*handleEntry)(unsafe.Add(unsafe.Pointer(unsafe.SliceData(entries)), uintptr(int(id)&(len(entries)-1))*unsafe.Sizeof(handleEntry{})))
}

func nextID(id uint32) uint32 { return max((id+1)%HandleLimit, sharedID+1) }

// add returns a Request for op, with a new number.
func (t *handleTable) add(op *operation) Request {
	id := nextID(t.last)
	if t.listsAll || op.shared {
		e := entryFor(t.entries, id)
		if e.op != nil || len(t.entries) > keptHandles && (t.live == 0 || t.overflows(op)) {
			return t.skipAndAdd(op)
		}
		e.op, e.id = op, id
		t.live++
	}
	if t.last = id; !op.shared {
		op.id = id
	}
	return Request{op: op, id: id}
}

func (t *handleTable) overflows(op *operation) bool { return op.shared && t.live >= mostDistinct }

// skipAndAdd is add when the next number's place is taken, or the table may have to change.
func (t *handleTable) skipAndAdd(op *operation) Request {
	switch n := len(t.entries); {
	case t.overflows(op):
		if shared := &t.published.shared; shared.op == nil { // other threads may be reading it after that
			*shared = handleEntry{op, sharedID}
		}
		return Request{op: op, id: sharedID}
	case t.live == MostRequests:
		op.id = HandleLimit
		return Request{op: op, id: op.id}
	case t.live == 0:
		t.resize(leastHandles)
	case 2*t.live >= n && n < HandleLimit:
		t.resize(2 * n)
	}
	for entryFor(t.entries, nextID(t.last)).op != nil {
		t.last = nextID(t.last)
	}
	return t.add(op)
}

func (t *handleTable) resize(size int) {
	entries := make([]handleEntry, size)
	for _, e := range t.entries {
		if e.op != nil {
			*entryFor(entries, e.id) = e
		}
	}
	t.entries = entries
	t.published.entries.Store(&entries)
}

func (e *handleEntry) names(r *Request) bool { return e.id == r.id && e.op == r.op }

func (t *handleTable) lists(r *Request) bool { return entryFor(t.entries, r.id).names(r) }

func (t *handleTable) remove(r *Request) {
	if t.lists(r) {
		t.vacate(entryFor(t.entries, r.id))
	}
}

func (t *handleTable) vacate(e *handleEntry) {
	*e = handleEntry{}
	t.live--
}
