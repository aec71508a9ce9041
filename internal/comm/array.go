package comm

import (
	"unsafe"

	"github.com/highball-mpi/highball/internal/mpierr"
)

// An Array is the requests of one call, where the program keeps them: as Requests, or as a binding's
// handles. It is three words, so that it stays in registers.
//
// The two loops, scan and retireSucceeded, have a form for each kind, with the lookup of a handle written out. A call
// for each request would make a halo exchange take a tenth longer.
type Array struct {
	first  unsafe.Pointer
	length int
	table  *Handles // nil for Requests
}

// ArrayOf returns an Array whose calls make null the requests that end.
func ArrayOf(requests []Request) Array {
	return Array{first: unsafe.Pointer(unsafe.SliceData(requests)), length: len(requests)}
}

// Array is ArrayOf for handles.
func (h *Handles) Array(handles []uintptr) Array {
	return Array{first: unsafe.Pointer(unsafe.SliceData(handles)), length: len(handles), table: h}
}

// A Reporter is told what has become of a request of an Array. It runs under the lock.
// One that was null or inactive has the empty status, and is idle.
type Reporter func(i int, status Status, idle bool)

func (a Array) front(length int) Array { return Array{a.first, length, a.table} }

func (a Array) request(i int) *Request {
	return (*Request)(unsafe.Add(a.first, uintptr(i)*unsafe.Sizeof(Request{})))
}

func (a Array) handle(i int) *uintptr {
	return (*uintptr)(unsafe.Add(a.first, uintptr(i)*unsafe.Sizeof(uintptr(0))))
}

// at gives a stale request for a handle that names nothing. It needs no lock.
func (a Array) at(i int) Request {
	h := a.table
	if h == nil {
		return *a.request(i)
	}
	r := h.Find(*a.handle(i) - h.First)
	if r.op == nil && *a.handle(i) != h.Null {
		r.op = h.process.sent
	}
	return r
}

// process returns the process of the requests, or nil if all are null. It looks from both ends, since
// programs empty their arrays from one.
func (a Array) process() *Process {
	for low, high := 0, a.length-1; low <= high; low, high = low+1, high-1 {
		if h := a.table; h != nil {
			if *a.handle(high) != h.Null || *a.handle(low) != h.Null {
				return h.process
			}
		} else if op := a.request(high).op; op != nil {
			return op.process
		} else if op := a.request(low).op; op != nil {
			return op.process
		}
	}
	return nil
}

// A survey is a set of the states of requests. A null or inactive request has none.
type survey uint8

const (
	hasPending survey = 1 << iota
	hasComplete
	invalid // some request is not the process's, or the process has been finalized; this comes alone
)

// state has no branch, since the states of an array's requests are hard to predict.
//
//go:norace
func (op *operation) state() survey {
	var active, done survey
	if op.active {
		active = hasPending
	}
	if !op.Pending() {
		done = 1
	}
	return active << (done & 1)
}

// scan looks at the requests from index i on, up to the first that is invalid or has a state in until. It returns that
// one with its index, or else the length, and the states that it has seen. Without the lock, it is sure only if the
// engine is then found Quiet.
//
//go:norace
func (a Array) scan(p *Process, i int, until survey) (Request, int, survey) {
	var seen survey
	for ; a.table == nil && i < a.length; i++ {
		r := a.request(i)
		switch {
		case r.op == nil:
			continue
		case r.op.process != p:
			return Request{}, i, invalid
		case r.op.id == r.id:
			seen |= r.op.state()
		default: // it is shared, or stale
			seen |= hasComplete
		}
		if seen&until != 0 {
			return *r, i, seen
		}
	}
	if i >= a.length {
		return Request{}, i, seen
	}
	for h, entries := a.table, *a.table.entries.Load(); i < a.length; i++ {
		handle := *a.handle(i)
		if handle == h.Null {
			continue
		}
		e := entryFor(entries, uint32(handle))
		op := e.op
		if uintptr(e.id)+h.First != handle || op == nil {
			if op = h.shared.op; handle != h.First+sharedID || op == nil {
				return Request{}, i, invalid
			}
		}
		if seen |= op.state(); seen&until != 0 {
			return Request{op: op, id: uint32(handle - h.First)}, i, seen
		}
	}
	return Request{}, i, seen
}

// survey scans the whole array.
func (a Array) survey(p *Process) survey {
	if _, _, s := a.scan(p, 0, 0); !p.finalized.Load() {
		return s
	}
	return invalid
}

// whyInvalid is called without the lock.
//
//go:noinline
func (a Array) whyInvalid(p *Process) error {
	switch _, i, _ := a.scan(p, 0, 0); {
	case i == a.length:
		return errFinalized()
	case a.table != nil:
		return a.table.Unknown(i, *a.handle(i))
	default:
		return mpierr.New(mpierr.Request, "request %d belongs to another rank than the others", i)
	}
}

// retireSucceeded retires and reports the requests from index i on, for as long as they have succeeded. It returns
// the index at which it has stopped. If report is nil, it passes over null ones.
func (a Array) retireSucceeded(p *Process, i int, report Reporter) int {
	for ; a.table == nil && i < a.length; i++ {
		r := a.request(i)
		switch op := r.op; {
		case op == nil && report == nil:
		case op == nil || !op.succeeded() || !p.retire(r):
			return i
		case report != nil:
			report(i, op.Status, false)
		}
	}
	for entries, h := p.handles.entries, a.table; i < a.length; i++ {
		handle := a.handle(i)
		e := entryFor(entries, uint32(*handle))
		op := e.op
		switch {
		case *handle == h.Null && report == nil:
			continue
		case uintptr(e.id)+h.First != *handle || !op.succeeded():
			return i
		case op.restart != nil:
			op.active = false
		default:
			*handle = h.Null
			p.handles.vacate(e)
			p.end(op)
		}
		if report != nil {
			report(i, op.Status, false)
		}
	}
	return i
}

// collect is [Request.collect] for r, which is at index i.
func (a Array) collect(i int, r Request, retire bool) Status {
	status := r.collect(retire)
	switch {
	case r.op != nil || !retire:
	case a.table == nil:
		a.request(i).op = nil
	default:
		*a.handle(i) = a.table.Null
	}
	return status
}
