package progtest

import (
	"context"
	"slices"

	"github.com/highball-mpi/highball/internal/comm"
	"github.com/highball-mpi/highball/internal/mpierr"
)

// A completionCall is one of the calls that wait for or test requests, in a form common to all.
type completionCall struct {
	name   string
	scope  scope
	blocks bool
	peeks  bool // it leaves the requests as they are

	// call fills in the indices and statuses of the requests that it finds complete, and returns
	// their number, or Undefined if it says that none is active. statuses may be nil.
	call func(requests []comm.Request, indices []int, statuses []comm.Status) (int, error)
}

// A scope says which of its requests a call completes.
type scope int

const (
	one scope = iota
	anyOne
	all
	some
)

// A pair is a kind of request and the name of a call that has found one complete.
type pair struct {
	kind requestKind
	call string
}

var completionCalls = []completionCall{
	{name: "Wait", scope: one, blocks: true, call: ofOne(func(r *comm.Request) (comm.Status, bool, error) {
		status, err := r.Wait()
		return status, true, err
	})},
	{name: "Test", scope: one, call: ofOne((*comm.Request).Test)},
	{name: "Request_get_status", scope: one, peeks: true, call: ofOne((*comm.Request).Peek)},

	{name: "Waitany", scope: anyOne, blocks: true, call: ofAny(comm.Waiting)},
	{name: "Testany", scope: anyOne, call: ofAny(comm.Testing)},
	{name: "Request_get_status_any", scope: anyOne, peeks: true, call: ofAny(comm.Peeking)},

	{name: "Waitall", scope: all, blocks: true, call: ofAll(comm.Waiting)},
	{name: "Testall", scope: all, call: ofAll(comm.Testing)},
	{name: "Request_get_status_all", scope: all, peeks: true, call: ofAll(comm.Peeking)},

	{name: "Waitsome", scope: some, blocks: true, call: ofSome(comm.Waiting)},
	{name: "Testsome", scope: some, call: ofSome(comm.Testing)},
	{name: "Request_get_status_some", scope: some, peeks: true, call: ofSome(comm.Peeking)},

	// The Go API's waits with a context.
	{name: "AwaitAny", scope: anyOne, blocks: true, call: after(comm.AwaitAny, ofAny(comm.Testing))},
	{name: "AwaitAll", scope: all, blocks: true, call: after(comm.AwaitAll, ofAll(comm.Testing))},
}

type commonForm = func([]comm.Request, []int, []comm.Status) (int, error)

func ofOne(call func(*comm.Request) (comm.Status, bool, error)) commonForm {
	return func(requests []comm.Request, indices []int, statuses []comm.Status) (int, error) {
		status, done, err := call(&requests[0])
		if indices[0], statuses[0] = 0, status; !done {
			return 0, err
		}
		return 1, err
	}
}

func ofAny(how comm.Completion) commonForm {
	return func(requests []comm.Request, indices []int, statuses []comm.Status) (int, error) {
		index, status, done, err := how.Any(comm.ArrayOf(requests))
		switch indices[0], statuses[0] = index, status; {
		case !done:
			return 0, err
		case index == comm.Undefined:
			return comm.Undefined, err
		}
		return 1, err
	}
}

func ofSome(how comm.Completion) commonForm {
	return func(requests []comm.Request, indices []int, statuses []comm.Status) (int, error) {
		n := 0
		return how.Some(comm.ArrayOf(requests), func(i int, status comm.Status, _ bool) {
			if indices[n] = i; statuses != nil {
				statuses[n] = status
			}
			n++
		})
	}
}

func ofAll(how comm.Completion) commonForm {
	return func(requests []comm.Request, indices []int, statuses []comm.Status) (int, error) {
		var report comm.Reporter
		if statuses != nil {
			report = func(i int, status comm.Status, _ bool) { statuses[i] = status }
		}
		done, err := how.All(comm.ArrayOf(requests), report)
		if !done {
			return 0, err
		}
		for i := range requests {
			indices[i] = i
		}
		return len(requests), err
	}
}

func after(await func(context.Context, []comm.Request) error, call commonForm) commonForm {
	return func(requests []comm.Request, indices []int, statuses []comm.Status) (int, error) {
		if err := await(context.Background(), requests); err != nil {
			return 0, err
		}
		return call(requests, indices, statuses)
	}
}

// A requestArray is what one call is given, again and again.
type requestArray struct {
	*player
	completionCall
	ops      []*operation // those that are done stand for null and inactive requests
	requests []comm.Request
	indices  []int
	statuses []comm.Status
}

// complete calls one kind of completion call until all of needed are done, and at least one
// operation. It gives that call the others as well.
func (p *player) complete(needed, others []*operation) {
	call := pick(p.chance, completionCalls...)
	for polls := p.polls(); call.blocks == polls; {
		call = pick(p.chance, completionCalls...)
	}
	ops := slices.Concat(needed, others, p.idleOperations())
	ops = p.sample(ops, len(ops))
	width := len(ops)
	if call.scope == one {
		width = 1
	}
	for part := range slices.Chunk(ops, width) {
		a := p.newArray(call, part)
		for found := false; !found || slices.ContainsFunc(needed, a.awaits); {
			found = a.callOnce() || found
		}
		if !slices.ContainsFunc(part, a.awaits) && p.oneIn(4) {
			a.callOnce()
		}
	}
	p.inCallFor = nil
	p.open = slices.DeleteFunc(p.open, func(op *operation) bool { return op.done })
}

// idleOperations draws a few null and inactive requests.
func (p *player) idleOperations() (idle []*operation) {
	for _, op := range p.sample(p.lasting, pick(p.chance, 0, 0, 3)) {
		if op != nil && op.done {
			idle = append(idle, op)
		}
	}
	for p.oneIn(4) {
		idle = append(idle, &operation{kind: "null", done: true})
	}
	return idle
}

func (p *player) newArray(call completionCall, ops []*operation) *requestArray {
	a := &requestArray{player: p, completionCall: call, ops: ops, indices: make([]int, len(ops))}
	for _, op := range ops {
		a.requests = append(a.requests, op.request)
	}
	if call.scope < all || p.oneIn(2) || slices.ContainsFunc(ops, func(op *operation) bool { return op.learn != nil }) {
		a.statuses = make([]comm.Status, len(ops))
	}
	p.inCall, p.inCallFor = call, ops
	return a
}

func (a *requestArray) awaits(op *operation) bool { return !op.done && slices.Contains(a.ops, op) }

// release does what the rank owes its own requests: now and then, and whenever the call would hang otherwise.
func (a *requestArray) release() {
	canReturn := a.scope != all && slices.ContainsFunc(a.ops, func(op *operation) bool { return !op.done && op.release == nil })
	for _, op := range a.ops {
		if op.release != nil && (a.blocks && !canReturn || a.config.Blocking || a.oneIn(8)) {
			op.release()
			op.release = nil
		}
	}
}

// callOnce makes the call, checks all that it says, and reports whether it found anything.
func (a *requestArray) callOnce() bool {
	a.release()
	active := slices.ContainsFunc(a.ops, func(op *operation) bool { return !op.done })
	count, err := a.call(a.requests, a.indices, a.statuses)
	if (count == comm.Undefined) != (!active && (a.scope == anyOne || a.scope == some)) || count == 0 && (a.blocks || !active) {
		a.failf("%s returned %d, %v", a.doing(), count, err)
	}
	var wantErr error
	for k, index := range a.indices[:max(count, 0)] {
		var status *comm.Status
		if a.statuses != nil {
			status = &a.statuses[k]
		}
		if op := a.ops[index]; !op.done {
			if a.found(index, status); op.want.Err != nil {
				wantErr = op.want.Err
			}
		} else if a.scope == anyOne || a.scope == some || status != nil && *status != emptyStatus {
			a.failf("%s gave the idle request %d the status %+v", a.doing(), index, status)
		}
	}
	if wantErr != nil && a.scope >= all {
		wantErr = mpierr.InStatus
	}
	if mpierr.ClassOf(err) != mpierr.ClassOf(wantErr) {
		a.failf("%s returned the error %v, want %v", a.doing(), err, wantErr)
	}
	a.checkHandles()
	return count != 0
}

func (a *requestArray) found(index int, status *comm.Status) {
	op, request := a.ops[index], &a.requests[index]
	if op.release != nil {
		a.failf("%s found %v complete too early", a.name, op)
	}
	a.conclude(op, status)
	a.completed[pair{op.kind, a.name}] = true
	if a.peeks {
		idle := request.IsIdle()
		if again, done, _ := request.Test(); idle || !done || status != nil && !sameStatus(again, *status) {
			a.failf("%s did not leave %v as it was: Test then gave %v, %+v", a.name, op, done, again)
		}
	}
	op.request = *request
}

// checkHandles checks that just the requests that were completed are null or, if persistent, inactive.
func (a *requestArray) checkHandles() {
	for i, op := range a.ops {
		if r := a.requests[i]; r.IsIdle() != op.done || r.IsNull() != (op.done && !op.persistent) {
			a.failf("after %s, %v has done=%v, idle=%v, null=%v", a.name, op, op.done, r.IsIdle(), r.IsNull())
		}
	}
}
