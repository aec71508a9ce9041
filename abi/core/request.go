package main

import (
	"github.com/highball-mpi/highball/internal/comm"
	"github.com/highball-mpi/highball/internal/mpierr"
)

// requests are numbered by package comm, and a handle adds their kind.
var requests comm.Handles

const firstRequest = requestKind << kindShift

// findRequest returns the request that h names, and whether it names one or is MPI_REQUEST_NULL.
func findRequest(h handle) (r comm.Request, ok bool) {
	if number := h - firstRequest; number < comm.HandleLimit {
		r = requests.Find(uint32(number))
	}
	return r, !r.IsNull() || h == MPI_REQUEST_NULL
}

func refuseRequest(name string, h handle) { (&table[struct{}]{kind: requestKind}).refuse(name, h) }

func asRequest(name string, h handle) comm.Request {
	r, ok := findRequest(h)
	if !ok {
		refuseRequest(name, h)
	}
	return r
}

func asLiveRequest(h handle) comm.Request {
	r := asRequest("request", h)
	if r.IsNull() {
		refuseRequest("request", h)
	}
	return r
}

func putRequest(to *handle, r comm.Request) {
	if *to = firstRequest + handle(r.Handle()); r.Handle() == 0 {
		putNoRequest(to, r)
	}
}

func putNoRequest(to *handle, r comm.Request) {
	if *to = MPI_REQUEST_NULL; !r.IsNull() {
		_ = r.Free() // the program has no way to end it
		refuse(mpierr.NoMem, "cannot make a request: %d are in use, and an integer can name no more; complete or free some", comm.HandleLimit-1)
	}
}

// updateHandle makes the program's handle null if its request has become so.
func updateHandle(h *handle, r comm.Request) {
	if r.IsNull() {
		*h = MPI_REQUEST_NULL
	}
}

func mpiStart(h *handle) error {
	r := asLiveRequest(*h)
	return r.Start()
}

func mpiCancel(h *handle) error {
	r := asLiveRequest(*h)
	return r.Cancel()
}

func mpiRequestFree(h *handle) error {
	r := asLiveRequest(*h)
	err := r.Free()
	if err == nil || r.IsNull() { // a pending generalized request lives on, for MPI_Grequest_complete
		*h = MPI_REQUEST_NULL
	}
	return err
}

func mpiWait(h *handle, s *status) error {
	r := asRequest("request", *h)
	if r.IsIdle() {
		s.setEmpty()
		return nil
	}
	err := s.setReceipt(r.WaitReceipt())
	updateHandle(h, r)
	return err
}

func mpiTest(h *handle, s *status) (bool, error) {
	r := asRequest("request", *h)
	if r.IsIdle() {
		s.setEmpty()
		return true, nil
	}
	done, err := s.setIf(r.Test())
	updateHandle(h, r)
	return done, err
}

func mpiRequestGetStatus(r comm.Request, s *status) (bool, error) {
	if r.IsIdle() {
		s.setEmpty()
		return true, nil
	}
	return s.setIf(r.Peek())
}
