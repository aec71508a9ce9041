package comm

import (
	"cmp"
	"context"

	"github.com/highball-mpi/highball/internal/p2p"
)

// Wait blocks until r is complete. A null or inactive request gives the empty status at once.
func (r *Request) Wait() (Status, error) {
	op := r.op
	if op == nil {
		return emptyStatus(), nil
	}
	p := op.process
	if p.finalized.Load() {
		return emptyStatus(), errFinalized()
	}
	p.engine.LockToPoll()
	if r.pending() {
		p.engine.Wait(&op.Request)
	}
	status := r.collect(true)
	p.engine.Unlock()
	return status, status.Err
}

// Test is Wait if that would not block, and reports whether it was.
func (r *Request) Test() (Status, bool, error) { return r.test(true) }

// Peek is Test, but leaves the request as it is: MPI_Request_get_status.
func (r Request) Peek() (Status, bool, error) { return r.test(false) }

func (r *Request) test(retire bool) (Status, bool, error) {
	if r.op == nil {
		return emptyStatus(), true, nil
	}
	p := r.op.process
	if r.seemsPending() && p.engine.Quiet() {
		return emptyStatus(), false, nil
	}
	if p.finalized.Load() {
		return emptyStatus(), false, errFinalized()
	}
	p.engine.LockToPoll()
	if r.pending() {
		if p.engine.Progress(); r.pending() {
			p.engine.NotePoll(r.describe)
			p.engine.UnlockQuiet()
			return emptyStatus(), false, nil
		}
	}
	status := r.collect(retire)
	p.engine.Unlock()
	return status, true, status.Err
}

// collect returns the status of a request that is not pending, and may retire it. The lock is held,
// but is given up for the callbacks of a generalized request.
func (r *Request) collect(retire bool) Status {
	if op := r.op; retire && op != nil && op.succeeded() && op.process.retire(r) {
		return op.Status // nobody uses it again while the lock is held
	}
	return r.collectOther(retire)
}

//go:noinline
func (r *Request) collectOther(retire bool) Status {
	if g := r.generalized(); g != nil {
		return g.collect(r, retire)
	}
	status := r.outcome()
	if retire {
		r.retire()
	}
	return status
}

// AwaitAll blocks until WaitAll would not, or ctx ends. It leaves the requests as they are.
func AwaitAll(ctx context.Context, requests []Request) error {
	a, next := ArrayOf(requests), 0
	return a.await(ctx, func(*Process) bool {
		for next < len(requests) && (!requests[next].pending() || requests[next].op.Orphaned()) {
			next++
		}
		return next == len(requests)
	}, func(s *p2p.Stall) { a.describeAll(s, a.process(), next) })
}

// AwaitAny blocks until WaitAny would not, or ctx ends. It leaves the requests as they are.
func AwaitAny(ctx context.Context, requests []Request) error {
	a := ArrayOf(requests)
	return a.await(ctx, func(p *Process) bool { return a.survey(p) != hasPending }, a.describeAny)
}

func (a Array) await(ctx context.Context, done func(*Process) bool, describe func(*p2p.Stall)) error {
	p := a.process()
	if p == nil {
		return nil
	}
	if p.engine.Lock(); a.survey(p) == invalid {
		return a.giveUp(p, invalid)
	}
	err := p.await(ctx, func() bool { return done(p) }, describe)
	if p.engine.Unlock(); ctx.Err() == nil {
		return nil // if peers have failed, the wait that follows says so
	}
	return err
}

// await blocks until done, the end of ctx or the failure of the peers that it needs; done wins a tie. The lock is held.
func (p *Process) await(ctx context.Context, done func() bool, describe func(*p2p.Stall)) error {
	e := p.engine
	if ctx.Done() == nil {
		return e.WaitFor(done, describe)
	}
	if done() {
		return nil
	}
	ended := false
	stop := context.AfterFunc(ctx, func() {
		e.Lock()
		ended = true
		e.Interrupt()
		e.Unlock()
	})
	e.Progress() // even under a context that has ended, so that polling with one gets somewhere
	err := e.WaitFor(func() bool { return done() || ended }, func(s *p2p.Stall) {
		describe(s)
		s.Open = true
	})
	if !stop() {
		e.WaitUntil(func() bool { return ended }) // or it could reach for the lock after Finalize
	}
	if done() {
		return nil
	}
	return cmp.Or(err, context.Cause(ctx))
}
