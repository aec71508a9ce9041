package comm

import (
	"slices"

	"github.com/highball-mpi/highball/internal/mpierr"
	"github.com/highball-mpi/highball/internal/p2p"
)

// A Request is a small handle on an operation; the zero Request is the null one. The call
// that completes or frees a request makes it null, unless it is persistent, and its
// operation's storage is then used again. A copy of the handle that outlives this is
// recognised by its id, and cannot touch the later operation. Sends that are complete at once have no storage.
type Request struct {
	op *operation
	id uint32
	// ElementSize is the Go API's to use. It survives completion.
	ElementSize uint32
}

// An operation is the storage behind a Request. Programs hold hundreds of thousands, so
// whatever only some kinds need is kept behind restart or the engine's Task.
type operation struct {
	p2p.Request
	process *Process // never changes, so it may be read to find the lock
	comm    *Comm
	restart func(*operation) error // set if persistent
	id      uint32                 // of the Request that stands for it, or 0; sharedID if it is shared
	shared  bool                   // it is the process's sent, and stands for many
	active  bool                   // started, and not yet completed by a wait or a test
	passes  uint16                 // how often a wait for any has chosen another while this was complete
}

// maxSpare is about the most that the free list holds, so that a burst of requests does not stay in memory.
const maxSpare = 4096

// newOperation returns an active operation on c. The lock is held.
func (p *Process) newOperation(c *Comm) *operation {
	if len(p.spare) == 0 {
		p.addSpare()
	}
	last := len(p.spare) - 1
	op := p.spare[last]
	p.spare, op.comm, op.active = p.spare[:last], c, true
	return op
}

// addSpare also makes room for the operation's return, so that recycle never has to.
//
//go:noinline
func (p *Process) addSpare() {
	p.made = min(p.made+1, maxSpare)
	p.spare = append(slices.Grow(p.spare, p.made), &operation{process: p})
}

// recycle takes back an operation that the engine is done with. The lock is held.
func (p *Process) recycle(op *operation) {
	op.id, op.passes = 0, 0
	op.SetCancellable(false)
	if n := len(p.spare); n < cap(p.spare) {
		p.spare = p.spare[:n+1]
		p.spare[n] = op
	}
}

// handle returns a Request for op, which gets only one unless it is shared. The lock is held.
func (op *operation) handle() Request { return op.process.handles.add(op) }

// Sent returns a request that is complete already, and has nothing to tell.
func (p *Process) Sent() Request {
	p.engine.Lock()
	r := p.sent.handle()
	p.engine.Unlock()
	return r
}

// finishNow completes an operation that needs nothing from the engine.
func (op *operation) finishNow(status Status) {
	op.process.engine.Begin(&op.Request)
	op.finish(status)
}

// finish completes an operation that was begun by the engine's Begin.
func (op *operation) finish(status Status) {
	op.Status = status
	op.process.engine.Complete(&op.Request)
}

// IsNull reports whether r is the null request.
func (r Request) IsNull() bool { return r.op == nil }

// IsIdle reports whether r is null or inactive. Only the thread that may complete r may ask.
func (r Request) IsIdle() bool { return r.idle() }

func (r *Request) stale() bool { return r.id != r.op.id && !r.op.process.handles.lists(r) }

// idle reports whether there is nothing to complete: r is null or inactive.
func (r *Request) idle() bool { return r.op == nil || !r.op.active && r.id == r.op.id }

// pending reports whether a wait for r would block.
func (r *Request) pending() bool {
	return r.op != nil && !r.op.Done() && r.op.active && r.id == r.op.id
}

// seemsPending is pending without the lock. It is sure only if the engine is then found Quiet.
//
//go:norace
func (r *Request) seemsPending() bool {
	return r.op != nil && r.op.Pending() && r.op.active && r.id == r.op.id
}

// outcome returns the status of a request that is not pending.
func (r *Request) outcome() Status {
	switch {
	case r.idle():
		return emptyStatus()
	case r.stale():
		return Status{Source: AnySource, Tag: AnyTag, Err: errStale()}
	}
	status := r.op.Status
	if status.Err != nil {
		if tracked, ok := status.Err.(Tracked); ok {
			tracked.Delivered()
		}
		status.Err = &requestError{status.Err, r.op.comm}
	}
	return status
}

// succeeded reports whether op is complete, with no error, and has yet to be collected.
func (op *operation) succeeded() bool { return op.Done() && op.active && op.Status.Err == nil }

// retire ends a request that is not pending: it becomes null or, if persistent, inactive.
func (r *Request) retire() {
	if op := r.op; op != nil && !op.process.retire(r) {
		r.op = nil
	}
}

// retire is [Request.retire] for one that is not null. It fails if that is stale.
func (p *Process) retire(r *Request) bool {
	op, entry := r.op, entryFor(p.handles.entries, r.id)
	listed := entry.names(r)
	switch {
	case !listed && r.id != op.id:
		return false
	case op.restart != nil:
		op.active = false
		return true
	case listed:
		p.handles.vacate(entry)
	}
	p.end(op)
	r.op = nil
	return true
}

// end frees the storage of a request that is not persistent.
func (p *Process) end(op *operation) {
	if !op.shared {
		p.recycle(op)
	}
}

// Free makes r null. An operation in flight carries on, and Finalize waits for it if it is a send.
// A pending generalized request stays, for [Request.Complete].
// A program that frees sends faster than they are received is slowed down here.
func (r *Request) Free() error {
	op := r.op
	if op == nil {
		return errNullRequest()
	}
	e := op.process.engine
	e.Lock()
	defer e.Unlock()
	switch g := r.generalized(); {
	case r.stale():
		return errStale()
	case g != nil:
		return g.free(r)
	case r.pending() || op.restart != nil:
		op.id = 0 // the collector takes it, once the engine has let go
		op.process.channels.forget(op)
		op.process.handles.remove(r)
		r.op = nil
		e.Free(&op.Request)
	default:
		r.retire()
	}
	return nil
}

// Cancel asks that a send or receive be withdrawn. The request must still be completed,
// and its status then says whether it was.
func (r Request) Cancel() error {
	op := r.op
	if op == nil {
		return errNullRequest()
	}
	p := op.process
	p.engine.Lock()
	defer p.engine.Unlock()
	switch {
	case r.stale():
		return errStale()
	case p.finalized.Load():
		return errFinalized()
	case r.generalized() != nil:
		return r.generalized().cancel(r)
	case !r.pending():
		return nil
	case !op.Cancellable():
		return &requestError{mpierr.New(mpierr.Request, "only a single send or receive can be cancelled"), op.comm}
	}
	p.engine.Cancel(&op.Request)
	return nil
}

func errNullRequest() error { return mpierr.New(mpierr.Request, "the request is null") }
