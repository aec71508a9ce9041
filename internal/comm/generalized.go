package comm

import (
	"cmp"

	"github.com/highball-mpi/highball/internal/mpierr"
)

// Work is what the program does by itself behind a generalized request. Its methods run on the
// thread whose call needs them, without the engine's lock, so they may call MPI.
type Work interface {
	// Query gives the status, to every call that finds the request complete.
	Query() Status
	// Cancel is told whether the request is complete already.
	Cancel(complete bool) error
	// Free comes last, once the request is both complete and null.
	Free() error
}

// A generalized is the state of a generalized request. It lies in the operation's Status.Err from
// the start: every wait and test leaves its quick path for an error, so none needs a test of its own.
type generalized struct {
	Work
	freed bool // before it was complete
}

func (*generalized) Error() string { return "the status of a generalized request has not been queried" }

// generalized returns nil for any other request, and for a stale one. The lock is held.
func (r *Request) generalized() *generalized {
	if r.op == nil || r.stale() {
		return nil
	}
	g, _ := r.op.Status.Err.(*generalized)
	return g
}

// StartGeneralized returns a request that only [Request.Complete] completes. No peer bears on it,
// so a wait that it can end is never taken for a deadlock.
func (p *Process) StartGeneralized(work Work) Request {
	p.engine.Lock()
	defer p.engine.Unlock()
	op := p.newOperation(p.self)
	p.engine.BeginExternal(&op.Request)
	op.Status.Err = &generalized{Work: work}
	return op.handle()
}

// Complete is MPI_Grequest_complete. Any thread may call it, on any copy of the request.
// If the request has been freed it ends here, and r becomes null.
func (r *Request) Complete() error {
	if r.op == nil {
		return errNullRequest()
	}
	e := r.op.process.engine
	e.Lock()
	defer e.Unlock()
	g := r.generalized()
	switch {
	case g == nil:
		return mpierr.New(mpierr.Request, "the request did not come from MPI_Grequest_start, or has ended")
	case r.op.Done():
		return mpierr.New(mpierr.Request, "the request is already complete")
	}
	if e.Complete(&r.op.Request); g.freed {
		return g.free(r)
	}
	return nil
}

// The methods below are called with the lock, and give it up while the program's code runs.

// collect is [Request.collect].
func (g *generalized) collect(r *Request, retire bool) Status {
	e := r.op.process.engine
	if retire {
		r.op.Status.Err = nil // or the next operation in this storage would pass for generalized
		r.retire()
	}
	e.Unlock()
	defer e.Lock()
	status := g.Query()
	if retire {
		status.Err = cmp.Or(g.Free(), status.Err)
	}
	return status
}

// free is [Request.Free]. Before the request is complete, it leaves r as it is, for Complete to end.
func (g *generalized) free(r *Request) error {
	if r.pending() {
		g.freed = true
		return nil
	}
	e := r.op.process.engine
	r.op.Status.Err = nil
	r.retire()
	e.Unlock()
	defer e.Lock()
	return g.Free()
}

// cancel is [Request.Cancel].
func (g *generalized) cancel(r Request) error {
	e, complete := r.op.process.engine, r.op.Done()
	e.Unlock()
	defer e.Lock()
	return g.Cancel(complete)
}
