package main

import "github.com/highball-mpi/highball/internal/comm"

var requests = table[comm.Request]{kind: requestKind, indexBits: requestBits}

// findRequest returns the request that h names, which may be the null one.
func findRequest(h handle) (comm.Request, bool) {
	if s := requests.find(h); s != nil {
		return s.value, true
	}
	return comm.Request{}, h == MPI_REQUEST_NULL
}

func asRequest(name string, h handle) comm.Request {
	r, ok := findRequest(h)
	if !ok {
		requests.refuse(name, h)
	}
	r.Label = uint32(h)
	return r
}

func asLiveRequest(h handle) comm.Request {
	r := asRequest("request", h)
	if r.IsNull() {
		requests.refuse("request", h)
	}
	return r
}

func putRequest(to *handle, r comm.Request) {
	if r.IsNull() {
		*to = MPI_REQUEST_NULL
	} else {
		*to = requests.add(r)
	}
}

// settle ends the handle of a request that has become null.
func settle(h *handle, r comm.Request) {
	if r.IsNull() {
		if s := requests.find(*h); s != nil { // nil if it was in an array twice
			requests.remove(s)
		}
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
	if settle(h, r); err == nil {
		*h = MPI_REQUEST_NULL // a pending generalized request keeps its slot, for MPI_Grequest_complete
	}
	return err
}

func mpiWait(h *handle, s *status) error {
	r := asRequest("request", *h)
	if r.IsIdle() {
		s.setEmpty()
		return nil
	}
	err := s.set(r.Wait())
	settle(h, r)
	return err
}

func mpiTest(h *handle, s *status) (bool, error) {
	r := asRequest("request", *h)
	if r.IsIdle() {
		s.setEmpty()
		return true, nil
	}
	done, err := s.setIf(r.Test())
	settle(h, r)
	return done, err
}

func mpiRequestGetStatus(r comm.Request, s *status) (bool, error) {
	if r.IsIdle() {
		s.setEmpty()
		return true, nil
	}
	return s.setIf(r.Peek())
}
