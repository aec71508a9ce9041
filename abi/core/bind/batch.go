package bind

import (
	"slices"
	"sync"

	"github.com/highball-mpi/highball/abi/core/arg"
	"github.com/highball-mpi/highball/abi/core/handles"
	. "github.com/highball-mpi/highball/abi/standard"
	"github.com/highball-mpi/highball/internal/comm"
	"github.com/highball-mpi/highball/internal/mpierr"
)

// A batch is an array of requests in comm's form, with room for what comm says about them.
type batch struct {
	array    []handle // the program's array
	requests []comm.Request
	statuses []comm.Status
	indices  []int
}

var batches = sync.Pool{New: func() any { return new(batch) }}

// newBatch looks up the handles of an array from first on. Its caller releases it.
func newBatch(array []handle, first int) *batch {
	b := batches.Get().(*batch)
	b.array = array[first:]
	b.requests = resize(b.requests, len(b.array))
	lookUp(b.requests, array, first)
	return b
}

// lookUp fills found from an array of handles, from index first on.
func lookUp(found []comm.Request, array []handle, first int) {
	finder := requests.Finder()
	for i, h := range array[first:][:len(found)] {
		if found[i] = finder.Find(h - handles.FirstRequest); found[i].IsNull() && h != MPI_REQUEST_NULL {
			handles.Request.Refuse(arg.Element("array_of_requests", first+i), h)
			return
		}
	}
}

func (b *batch) release() { batches.Put(b) }

func resize[T any](s []T, length int) []T { return slices.Grow(s[:0], length)[:length] }

// update is updateHandle for request i.
func (b *batch) update(i int) { updateHandle(&b.array[i], b.requests[i]) }

// roomFor returns where comm puts the statuses that will go to out: nil if they are ignored.
func (b *batch) roomFor(out []Status) []comm.Status {
	if out == nil {
		return nil
	}
	b.statuses = resize(b.statuses, len(out))
	return b.statuses
}

// report hands the program the first count statuses.
func (b *batch) report(out []Status, count int, err error) {
	inStatus := mpierr.ClassOf(err) == mpierr.InStatus
	if out == nil || err != nil && !inStatus {
		return
	}
	for i, from := range b.statuses[:count] {
		if err := out[i].set(from, from.Err); inStatus {
			out[i].Code = codeOf(err)
		}
	}
}

func MPI_Startall(array []handle) error {
	b := newBatch(array, 0)
	defer b.release()
	return comm.StartAll(b.requests)
}

func completeAll(array []handle, out []Status, complete func([]comm.Request, []comm.Status) (bool, error)) (bool, error) {
	b := newBatch(array, 0)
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
	for i, r := range b.requests[:len(array)] {
		updateHandle(&array[i], r)
	}
	return true, err
}

func MPI_Waitall(array []handle, out []Status) error {
	_, err := completeAll(array, out, func(r []comm.Request, s []comm.Status) (bool, error) {
		return true, comm.WaitAll(r, s)
	})
	return err
}

func MPI_Testall(array []handle, out []Status) (bool, error) {
	return completeAll(array, out, comm.TestAll)
}

func MPI_Request_get_status_all(array []handle, out []Status) (bool, error) {
	return completeAll(array, out, comm.PeekAll)
}

func completeAny(array []handle, s *Status, complete func([]comm.Request) (int, comm.Status, bool, error)) (int, bool, error) {
	first, end := process().Narrow(len(array), func(i int) comm.Request {
		var one [1]comm.Request
		lookUp(one[:], array, i)
		return one[0]
	})
	b := newBatch(array[:end], first)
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

func MPI_Waitany(array []handle, s *Status) (int, error) {
	index, _, err := completeAny(array, s, func(r []comm.Request) (int, comm.Status, bool, error) {
		index, from, err := comm.WaitAny(r)
		return index, from, true, err
	})
	return index, err
}

func MPI_Testany(array []handle, s *Status) (int, bool, error) {
	return completeAny(array, s, comm.TestAny)
}

func MPI_Request_get_status_any(array []handle, s *Status) (int, bool, error) {
	return completeAny(array, s, comm.PeekAny)
}

func completeSome(array []handle, indices []int32, out []Status, complete func([]comm.Request, []int, []comm.Status) (int, error)) (int, error) {
	b := newBatch(array, 0)
	defer b.release()
	b.indices = resize(b.indices, len(array))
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

func MPI_Waitsome(array []handle, indices []int32, out []Status) (int, error) {
	return completeSome(array, indices, out, comm.WaitSome)
}

func MPI_Testsome(array []handle, indices []int32, out []Status) (int, error) {
	return completeSome(array, indices, out, comm.TestSome)
}

func MPI_Request_get_status_some(array []handle, indices []int32, out []Status) (int, error) {
	return completeSome(array, indices, out, comm.PeekSome)
}
