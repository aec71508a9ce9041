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

// Most calls on arrays of requests work on copies in comm's form. Those of a short array lie on the stack.

const shortArray = comm.ShortArray

// A spill holds the copies for a longer array. Its zero value holds nothing.
type spill struct{ room *spillRoom }

type spillRoom struct {
	requests []comm.Request
	statuses []comm.Status
	indices  []int
}

var spillRooms = sync.Pool{New: func() any { return new(spillRoom) }}

func spillFor(length int) spill {
	if length <= shortArray {
		return spill{}
	}
	return spill{spillRooms.Get().(*spillRoom)}
}

func (s spill) release() {
	if s.room != nil {
		spillRooms.Put(s.room)
	}
}

func resize[T any](s *[]T, length int) []T {
	*s = slices.Grow((*s)[:0], length)
	return (*s)[:length]
}

// requests returns the room for so many.
func (s spill) requests(short *[shortArray]comm.Request, length int) []comm.Request {
	if s.room == nil {
		return short[:length]
	}
	return resize(&s.room.requests, length)
}

// statuses returns where comm puts the statuses that will go to out.
func (s spill) statuses(short *[shortArray]comm.Status, out []Status) []comm.Status {
	if s.room == nil {
		return short[:len(out)]
	}
	return resize(&s.room.statuses, len(out))
}

func (s spill) indices(short *[shortArray]int, length int) []int {
	if s.room == nil {
		return short[:length]
	}
	return resize(&s.room.indices, length)
}

// lookUp fills found from an array of handles, of which the first has that index. It returns their process, unless all are null.
func lookUp(found []comm.Request, array []handle, first int) *comm.Process {
	p, n := requests.FindAll(found, array)
	if n < len(array) {
		refuseRequest(array[n], first+n)
	}
	return p
}

//go:noinline
func refuseRequest(h handle, i int) { handles.Request.Refuse(arg.Element("array_of_requests", i), h) }

// report hands the program its statuses.
func report(out []Status, statuses []comm.Status, err error) {
	inStatus := err != nil && mpierr.ClassOf(err) == mpierr.InStatus
	if err != nil && !inStatus {
		return
	}
	for i, from := range statuses {
		if err := out[i].set(from, from.Err); inStatus {
			out[i].Code = codeOf(err)
		}
	}
}

func MPI_Startall(array []handle) error {
	s := spillFor(len(array))
	found := s.requests(new([shortArray]comm.Request), len(array))
	lookUp(found, array, 0)
	err := comm.StartAll(found)
	s.release()
	return err
}

func completeAll(how comm.Completion, array []handle, out []Status) (bool, error) {
	if out != nil {
		return completeWithStatuses(how, array, out)
	}
	done, unknown, err := requests.All(how, array, nil)
	if unknown >= 0 {
		refuseRequest(array[unknown], unknown)
	}
	return done, err
}

func completeWithStatuses(how comm.Completion, array []handle, out []Status) (bool, error) {
	var failures map[int]error
	done, unknown, err := requests.All(how, array, func(i int, status comm.Status, idle bool) {
		if idle { // only such a status always gets an MPI_ERROR
			out[i].setEmpty()
		} else if out[i].set(status, status.Err) != nil {
			if failures == nil {
				failures = map[int]error{}
			}
			failures[i] = status.Err
		}
	})
	if unknown >= 0 {
		refuseRequest(array[unknown], unknown)
	}
	for i := 0; failures != nil && i < len(out); i++ {
		out[i].Code = codeOf(failures[i])
	}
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
	nulls := comm.LeadingNulls(array, func(h handle) bool { return h == MPI_REQUEST_NULL })
	if how != comm.Peeking && len(array) <= shortArray && nulls < len(array) && requests.Find(array[nulls]-handles.FirstRequest).Drains(nulls) {
		return nulls, true, MPI_Wait(&array[nulls], out)
	}
	return searchAny(how, array, nulls, out)
}

//go:noinline
func searchAny(how comm.Completion, array []handle, nulls int, out *Status) (int, bool, error) {
	first, end := 0, len(array)
	if len(array) > shortArray {
		first, end = process().Narrow(len(array), nulls, func(i int) comm.Request {
			var one [1]comm.Request
			lookUp(one[:], array[i:i+1], i)
			return one[0]
		})
	}
	s := spillFor(end - first)
	found := s.requests(new([shortArray]comm.Request), end-first)
	p := lookUp(found, array[first:end], first)
	index, status, done, err := how.AnyOf(p, found)
	if index != comm.Undefined {
		updateHandle(&array[first+index], found[index])
		index, err = first+index, out.set(status, err)
	} else if done {
		out.setEmpty()
	}
	s.release()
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
	s := spillFor(len(array))
	found := s.requests(new([shortArray]comm.Request), len(array))
	p := lookUp(found, array, 0)
	complete := s.indices(new([shortArray]int), len(array))
	var statuses []comm.Status
	if out != nil {
		statuses = s.statuses(new([shortArray]comm.Status), out)
	}
	count, err := how.SomeOf(p, found, complete, statuses)
	if count > 0 && out != nil {
		report(out, statuses[:count], err)
	}
	for i, index := range complete[:max(count, 0)] {
		indices[i] = int32(index)
		updateHandle(&array[index], found[index])
	}
	s.release()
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
