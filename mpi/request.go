package mpi

import (
	"context"
	"unsafe"

	"github.com/highball-mpi/highball/internal/comm"
)

// A Request stands for an operation in flight. It is a small value that costs no allocation.
//
// Once a wait or a test has found it complete, it is the zero Request, for which they return
// at once. A copy made earlier is harmless: it never stands for some later operation, and
// using it is at worst an [ErrRequest]. A persistent request stays valid, and can be started again.
type Request struct {
	core comm.Request // its ElementSize is 0, but for a receive
}

func started(r comm.Request, err error) (Request, error) { return Request{r}, located(err) }

func receiving(r comm.Request, err error, elementSize int) (Request, error) {
	r.ElementSize = uint32(elementSize)
	return Request{r}, located(err)
}

func cores(requests []Request) []comm.Request {
	return unsafe.Slice((*comm.Request)(unsafe.Pointer(unsafe.SliceData(requests))), len(requests))
}

func (r *Request) outcome(s comm.Status, err error) (Status, error) {
	if r.core.ElementSize == 0 {
		return Status{Source: AnySource, Tag: AnyTag, Cancelled: s.Cancelled()}, located(err)
	}
	return received(s, err, int(r.core.ElementSize))
}

// Wait blocks until the operation is complete.
func (r *Request) Wait() (Status, error) {
	span := record()
	s, err := r.core.Wait()
	span.end()
	return r.outcome(s, err)
}

// WaitContext is a Wait that gives up when ctx ends. The operation is then still in flight:
// wait again, with or without a Cancel, before touching its slices.
func (r *Request) WaitContext(ctx context.Context) (Status, error) {
	defer record().end()
	if err := comm.AwaitAll(ctx, []comm.Request{r.core}); err != nil {
		return Status{}, locate(err)
	}
	return r.Wait()
}

// Test is Wait if that would not block, and reports whether it was.
func (r *Request) Test() (Status, bool, error) {
	span := record()
	s, done, err := r.core.Test()
	span.end()
	status, err := r.outcome(s, err)
	return status, done, err
}

// Cancel asks that a send or receive be withdrawn. The request must still be waited for, and
// its status then says whether it was.
func (r *Request) Cancel() error { return record().endWith(r.core.Cancel()) }

// Start begins a persistent request that is not in flight.
func (r *Request) Start() error { return record().endWith(r.core.Start()) }

// Free gives up the request. An operation in flight carries on unobserved.
// A program that frees sends faster than they are received is slowed down here.
func (r *Request) Free() error { return record().endWith(r.core.Free()) }

// StartAll starts persistent requests, in order.
func StartAll(requests ...Request) error {
	return record().endWith(comm.ArrayOf(cores(requests)).Start())
}

// WaitAll waits for all the requests, and returns the first of their errors.
func WaitAll(requests ...Request) error {
	return record().endWith(comm.WaitAll(cores(requests), nil))
}

// TestAll is WaitAll if that would not block, and reports whether it was.
func TestAll(requests ...Request) (bool, error) {
	span := record()
	done, err := comm.Testing.All(comm.ArrayOf(cores(requests)), nil)
	return done, span.endWith(err)
}

// WaitAny waits until one of the requests is complete or ctx ends, and returns its index.
// The index is Undefined if ctx ended or none is in flight. No request is passed over for ever.
func WaitAny(ctx context.Context, requests []Request) (int, Status, error) {
	defer record().end()
	if ctx.Done() != nil {
		// Only a test can spare a long array its scan.
		if index, s, done, err := comm.Testing.Any(comm.ArrayOf(cores(requests))); done || err != nil {
			return chosen(requests, index, s, err)
		}
		if err := comm.AwaitAny(ctx, cores(requests)); err != nil {
			return Undefined, Status{}, locate(err)
		}
	}
	index, s, err := comm.WaitAny(cores(requests))
	return chosen(requests, index, s, err)
}

// TestAny completes one of the requests without blocking, and returns its index, or Undefined
// if there is none to complete.
func TestAny(requests []Request) (int, Status, error) {
	span := record()
	index, s, _, err := comm.Testing.Any(comm.ArrayOf(cores(requests)))
	span.end()
	return chosen(requests, index, s, err)
}

func chosen(requests []Request, index int, s comm.Status, err error) (int, Status, error) {
	if index == Undefined {
		return Undefined, Status{}, located(err)
	}
	status, err := requests[index].outcome(s, err)
	return index, status, err
}

// A Batch collects requests, and the errors of starting them, for one Wait. The zero Batch
// is ready, and one that is used again allocates nothing. It is for one goroutine at a time.
type Batch struct {
	requests []Request
	err      error
}

// Add takes both results of a call that starts an operation: batch.Add(mpi.Isend(...)).
func (b *Batch) Add(r Request, err error) {
	if err == nil {
		b.requests = append(b.requests, r)
	} else if b.err == nil {
		b.err = err
	}
}

// Wait waits for all the requests, and empties the batch. But if one of them failed to start,
// it returns that error at once, since the rest might never complete; they stay in the batch.
func (b *Batch) Wait() error {
	if b.err != nil {
		return b.takeError()
	}
	err := WaitAll(b.requests...)
	b.requests = b.requests[:0]
	return err
}

// WaitContext is a Wait that gives up when ctx ends, and then leaves the requests in the batch.
func (b *Batch) WaitContext(ctx context.Context) error {
	defer record().end()
	if b.err != nil {
		return b.takeError()
	}
	if err := comm.AwaitAll(ctx, cores(b.requests)); err != nil {
		return locate(err)
	}
	return b.Wait()
}

func (b *Batch) takeError() (err error) {
	err, b.err = b.err, nil
	return err
}
