package bind

import (
	"github.com/highball-mpi/highball/abi/core/arg"
	"github.com/highball-mpi/highball/abi/core/handles"
	"github.com/highball-mpi/highball/internal/comm"
)

// This file has the calls on arrays of requests.

func unknownRequest(i int, h handle) error {
	return arg.Try(func() { handles.Request.Refuse(arg.Element("array_of_requests", i), h) })
}

// A statusArray fills the program's statuses, in the order in which they are reported.
type statusArray struct {
	out      []Status
	filled   int
	failures map[int]error
}

func (s *statusArray) add(_ int, status comm.Status, idle bool) {
	if idle { // only such a status always gets an MPI_ERROR
		s.out[s.filled].setEmpty()
	} else if s.out[s.filled].set(status, status.Err) != nil {
		if s.failures == nil {
			s.failures = map[int]error{}
		}
		s.failures[s.filled] = status.Err
	}
	s.filled++
}

// finish gives every status its MPI_ERROR, if some request has failed.
func (s *statusArray) finish() {
	for i := 0; s.failures != nil && i < s.filled; i++ {
		s.out[i].Code = codeOf(s.failures[i])
	}
}

func MPI_Startall(array []handle) error { return requests.Array(array).Start() }

func completeAll(how comm.Completion, array []handle, out []Status) (bool, error) {
	if out == nil {
		return how.All(requests.Array(array), nil)
	}
	statuses := statusArray{out: out}
	done, err := how.All(requests.Array(array), statuses.add)
	statuses.finish()
	return done, err
}

func MPI_Waitall(array []handle, out []Status) error {
	_, err := completeAll(comm.Waiting, array, out)
	return err
}

func MPI_Testall(array []handle, out []Status) (bool, error) {
	return completeAll(comm.Testing, array, out)
}

func MPI_Request_get_status_all(array []handle, out []Status) (bool, error) {
	return completeAll(comm.Peeking, array, out)
}

func completeAny(how comm.Completion, array []handle, out *Status) (int, bool, error) {
	index, status, done, err := how.Any(requests.Array(array))
	if index != comm.Undefined {
		err = out.set(status, err)
	} else if done {
		out.setEmpty()
	}
	return index, done, err
}

func MPI_Waitany(array []handle, s *Status) (int, error) {
	index, _, err := completeAny(comm.Waiting, array, s)
	return index, err
}

func MPI_Testany(array []handle, s *Status) (int, bool, error) {
	return completeAny(comm.Testing, array, s)
}

func MPI_Request_get_status_any(array []handle, s *Status) (int, bool, error) {
	return completeAny(comm.Peeking, array, s)
}

func completeSome(how comm.Completion, array []handle, indices []int32, out []Status) (int, error) {
	statuses := statusArray{out: out}
	count, err := how.Some(requests.Array(array), func(i int, status comm.Status, idle bool) {
		if indices[0], indices = int32(i), indices[1:]; out != nil {
			statuses.add(i, status, idle)
		}
	})
	statuses.finish()
	return count, err
}

func MPI_Waitsome(array []handle, indices []int32, out []Status) (int, error) {
	return completeSome(comm.Waiting, array, indices, out)
}

func MPI_Testsome(array []handle, indices []int32, out []Status) (int, error) {
	return completeSome(comm.Testing, array, indices, out)
}

func MPI_Request_get_status_some(array []handle, indices []int32, out []Status) (int, error) {
	return completeSome(comm.Peeking, array, indices, out)
}
