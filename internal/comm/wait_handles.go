package comm

import (
	"slices"

	"github.com/highball-mpi/highball/internal/p2p"
)

// A Reporter is told what has become of each request of an array. It runs under the lock.
// One that was null or inactive has the empty status, and is idle.
type Reporter func(i int, status Status, idle bool)

// All is [Completion.All] on a binding's own array of handles, since a copy would double the cost of the call.
// It makes null the handles of the requests that end. report may be nil. If some handle is neither null nor
// a request's, it completes nothing, and returns that one's index as unknown, which is otherwise -1.
func (h *Handles) All(how Completion, handles []uintptr, report Reporter) (done bool, unknown int, err error) {
	p := h.process
	if !slices.ContainsFunc(handles, func(handle uintptr) bool { return handle != h.Null }) {
		for i := 0; report != nil && i < len(handles); i++ {
			report(i, emptyStatus(), true)
		}
		return true, -1, nil
	}
	if how == Waiting {
		p.engine.LockToPoll()
	} else if p.engine.MayBeQuiet() && h.stillPending(handles) {
		return false, -1, nil
	} else {
		p.engine.Lock()
		p.engine.ProgressAmong(len(handles))
	}
	pending, unknown := h.survey(handles)
	switch {
	case unknown >= 0:
	case pending && how != Waiting:
		p.engine.NotePoll(func(s *p2p.Stall) { describeAll(s, h.firstOf(handles)) })
		p.engine.UnlockQuiet()
		return false, -1, nil
	default:
		for i := 0; i < len(handles); i++ {
			if how != Peeking {
				if i = h.retireSucceeded(handles, i, report); i == len(handles) {
					break
				}
			}
			if failure := h.collect(handles, i, how != Peeking, report); failure != nil && err == nil {
				err = inStatus(i, failure)
			}
		}
	}
	p.engine.Unlock()
	return unknown < 0, unknown, err
}

func (h *Handles) stillPending(handles []uintptr) bool {
	pending, unknown := h.survey(handles)
	return pending && unknown < 0 && h.process.engine.Quiet()
}

// survey reports whether any of the requests is pending, and returns the index of the first handle that names none, or -1.
func (h *Handles) survey(handles []uintptr) (pending bool, unknown int) {
	entries := *h.entries.Load()
	for i, handle := range handles {
		if r := h.find(entries, handle-h.First); r.op != nil {
			pending = pending || r.seemsPending()
		} else if handle != h.Null {
			return false, i
		}
	}
	return pending, -1
}

// retireSucceeded is the Process's method of that name, from index i on. It returns the index at which it has stopped.
func (h *Handles) retireSucceeded(handles []uintptr, i int, report Reporter) int {
	p := h.process
	for ; i < len(handles); i++ {
		number := handles[i] - h.First
		entry := entryFor(p.handles.entries, uint32(number))
		op := entry.op
		switch {
		case handles[i] == h.Null && report == nil:
			continue
		case uintptr(entry.id) != number || !op.succeeded():
			return i
		case op.restart != nil:
			op.active = false
		default:
			p.end(op, entry)
			handles[i] = h.Null
		}
		if report != nil {
			report(i, op.Status, false)
		}
	}
	return i
}

// collect waits for the request at index i, and returns its error.
func (h *Handles) collect(handles []uintptr, i int, retire bool, report Reporter) error {
	p, r := h.process, h.Find(handles[i]-h.First)
	if r.pending() {
		p.engine.WaitAmong(&r.op.Request, func(s *p2p.Stall) { p.describeLater(s, h.firstOf(handles[i+1:])) })
	}
	idle, status := r.idle(), r.collect(retire)
	if idle && r.op == nil && handles[i] != h.Null { // it was in the array twice
		idle, status.Err = false, errStale()
	}
	if r.op == nil && retire {
		handles[i] = h.Null
	}
	if report != nil {
		report(i, status, idle)
	}
	return status.Err
}

// firstOf returns the requests that a stall may look at: the first that is pending, and some after it.
func (h *Handles) firstOf(handles []uintptr) (requests []Request) {
	for i := 0; i < len(handles) && len(requests) <= lookAhead; i++ {
		if r := h.Find(handles[i] - h.First); requests != nil || r.pending() {
			requests = append(requests, r)
		}
	}
	return requests
}
