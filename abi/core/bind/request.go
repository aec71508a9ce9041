package bind

import (
	"github.com/highball-mpi/highball/abi/core/arg"
	"github.com/highball-mpi/highball/abi/core/handles"
	. "github.com/highball-mpi/highball/abi/standard"
	"github.com/highball-mpi/highball/internal/comm"
	"github.com/highball-mpi/highball/internal/mpierr"
)

// requests are numbered by package comm, and a handle adds their kind.
var requests = comm.Handles{First: handles.FirstRequest, Null: MPI_REQUEST_NULL, Unknown: unknownRequest}

func AsRequest(name string, h handle) comm.Request {
	r := requests.Find(h - handles.FirstRequest)
	if r.IsNull() && h != MPI_REQUEST_NULL {
		handles.Request.Refuse(name, h)
	}
	return r
}

func asLiveRequest(h handle) comm.Request {
	r := AsRequest("request", h)
	if r.IsNull() {
		handles.Request.Refuse("request", h)
	}
	return r
}

func PutRequest(to *handle, r comm.Request) {
	if *to = handles.FirstRequest | handle(r.Handle()); *to == handles.FirstRequest {
		putNoRequest(to, r)
	}
}

func putNoRequest(to *handle, r comm.Request) {
	if *to = MPI_REQUEST_NULL; !r.IsNull() {
		_ = r.Free() // the program has no way to end it
		arg.Refuse(mpierr.NoMem, "cannot make a request: %d are in use, and an integer can name no more; complete or free some", comm.MostRequests)
	}
}

// updateHandle makes the program's handle null if its request has become so.
func updateHandle(h *handle, r comm.Request) {
	if r.IsNull() {
		*h = MPI_REQUEST_NULL
	}
}

func MPI_Start(h *handle) error {
	r := asLiveRequest(*h)
	return r.Start()
}

func MPI_Cancel(h *handle) error {
	r := asLiveRequest(*h)
	return r.Cancel()
}

func MPI_Request_free(h *handle) error {
	r := asLiveRequest(*h)
	err := r.Free()
	if err == nil || r.IsNull() { // a pending generalized request lives on, for MPI_Grequest_complete
		*h = MPI_REQUEST_NULL
	}
	return err
}

func MPI_Wait(h *handle, s *Status) error {
	r := AsRequest("request", *h)
	if r.IsIdle() {
		s.setEmpty()
		return nil
	}
	err := s.set(r.Wait())
	updateHandle(h, r)
	return err
}

func MPI_Test(h *handle, s *Status) (bool, error) {
	r := AsRequest("request", *h)
	if r.IsIdle() {
		s.setEmpty()
		return true, nil
	}
	done, err := s.setIf(r.Test())
	updateHandle(h, r)
	return done, err
}

func MPI_Request_get_status(r comm.Request, s *Status) (bool, error) {
	if r.IsIdle() {
		s.setEmpty()
		return true, nil
	}
	return s.setIf(r.Peek())
}
