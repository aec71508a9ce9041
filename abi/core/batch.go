package main

import (
	"slices"
	"sync"

	"github.com/highball-mpi/highball/internal/comm"
	"github.com/highball-mpi/highball/internal/mpierr"
)

// A batch is an array of requests in comm's form, with room for what comm says about them.
type batch struct {
	handles  []handle // the program's array
	requests []comm.Request
	statuses []comm.Status
	indices  []int
}

var batches = sync.Pool{New: func() any { return new(batch) }}

// newBatch looks up handles. Its caller releases it.
func newBatch(handles []handle) *batch {
	b := batches.Get().(*batch)
	b.handles = handles
	b.requests = resize(b.requests, len(handles))
	for i := range handles {
		b.requests[i] = requestAt(handles, i)
	}
	return b
}

func requestAt(handles []handle, i int) comm.Request {
	r, ok := findRequest(handles[i])
	if !ok {
		refuseRequest(element("array_of_requests", i), handles[i])
	}
	return r
}

func (b *batch) release() { batches.Put(b) }

func resize[T any](s []T, length int) []T { return slices.Grow(s[:0], length)[:length] }

// update is updateHandle for request i.
func (b *batch) update(i int) { updateHandle(&b.handles[i], b.requests[i]) }

// roomFor returns where comm puts the statuses that will go to out: nil if they are ignored.
func (b *batch) roomFor(out []status) []comm.Status {
	if out == nil {
		return nil
	}
	b.statuses = resize(b.statuses, len(out))
	return b.statuses
}

// report hands the program the first count statuses.
func (b *batch) report(out []status, count int, err error) {
	inStatus := mpierr.ClassOf(err) == mpierr.InStatus
	if out == nil || err != nil && !inStatus {
		return
	}
	for i, from := range b.statuses[:count] {
		if err := out[i].set(from, from.Err); inStatus {
			out[i].code = codeOf(err)
		}
	}
}

func mpiStartall(handles []handle) error {
	b := newBatch(handles)
	defer b.release()
	return comm.StartAll(b.requests)
}

func completeAll(handles []handle, out []status, complete func([]comm.Request, []comm.Status) (bool, error)) (bool, error) {
	b := newBatch(handles)
	defer b.release()
	b.indices = b.indices[:0] // of the requests that get an empty status
	for i := range out {
		if b.requests[i].IsIdle() {
			b.indices = append(b.indices, i)
		}
	}
	done, err := complete(b.requests, b.roomFor(out))
	if !done {
		return false, err
	}
	b.report(out, len(out), err)
	for _, i := range b.indices {
		out[i].setEmpty()
	}
	for i := range handles {
		b.update(i)
	}
	return true, err
}

func mpiWaitall(handles []handle, out []status) error {
	_, err := completeAll(handles, out, func(r []comm.Request, s []comm.Status) (bool, error) {
		return true, comm.WaitAll(r, s)
	})
	return err
}

func mpiTestall(handles []handle, out []status) (bool, error) {
	return completeAll(handles, out, comm.TestAll)
}

func mpiRequestGetStatusAll(handles []handle, out []status) (bool, error) {
	return completeAll(handles, out, comm.PeekAll)
}

func completeAny(handles []handle, s *status, complete func([]comm.Request) (int, comm.Status, bool, error)) (int, bool, error) {
	first, end := process().Narrow(len(handles), func(i int) comm.Request { return requestAt(handles, i) })
	b := newBatch(handles[first:end])
	defer b.release()
	index, from, done, err := complete(b.requests)
	if index != comm.Undefined {
		b.update(index)
		return first + index, done, s.set(from, err)
	}
	if done {
		s.setEmpty()
	}
	return index, done, err
}

func mpiWaitany(handles []handle, s *status) (int, error) {
	index, _, err := completeAny(handles, s, func(r []comm.Request) (int, comm.Status, bool, error) {
		index, from, err := comm.WaitAny(r)
		return index, from, true, err
	})
	return index, err
}

func mpiTestany(handles []handle, s *status) (int, bool, error) {
	return completeAny(handles, s, comm.TestAny)
}

func mpiRequestGetStatusAny(handles []handle, s *status) (int, bool, error) {
	return completeAny(handles, s, comm.PeekAny)
}

func completeSome(handles []handle, indices []int32, out []status, complete func([]comm.Request, []int, []comm.Status) (int, error)) (int, error) {
	b := newBatch(handles)
	defer b.release()
	b.indices = resize(b.indices, len(handles))
	count, err := complete(b.requests, b.indices, b.roomFor(out))
	if count == comm.Undefined {
		return count, err
	}
	b.report(out, count, err)
	for i, index := range b.indices[:count] {
		indices[i] = int32(index)
		b.update(index)
	}
	return count, err
}

func mpiWaitsome(handles []handle, indices []int32, out []status) (int, error) {
	return completeSome(handles, indices, out, comm.WaitSome)
}

func mpiTestsome(handles []handle, indices []int32, out []status) (int, error) {
	return completeSome(handles, indices, out, comm.TestSome)
}

func mpiRequestGetStatusSome(handles []handle, indices []int32, out []status) (int, error) {
	return completeSome(handles, indices, out, comm.PeekSome)
}
