package bind

import (
	"context"

	"github.com/highball-mpi/highball/abi/core/handles"
	. "github.com/highball-mpi/highball/abi/standard"
	"github.com/highball-mpi/highball/internal/comm"
)

// A message has the number of the request that will receive it.

func PutMessage(to *handle, m comm.Message) {
	switch {
	case m.IsNull():
		*to = MPI_MESSAGE_NULL
	case m.IsNoProc():
		*to = MPI_MESSAGE_NO_PROC
	default:
		PutRequest(to, comm.Request(m))
		*to ^= handles.FirstRequest ^ handles.FirstMessage
	}
}

// takeMessage returns the message that *h names, and ends the handle.
func takeMessage(h *handle) comm.Message {
	m := process().NoProcMessage()
	if *h != MPI_MESSAGE_NO_PROC {
		if m = comm.Message(requests.Find(*h - handles.FirstMessage)); m.IsNull() || m.IsNoProc() {
			handles.Message.Refuse("message", *h)
		}
	}
	*h = MPI_MESSAGE_NULL
	return m
}

func MPI_Probe(source, tag int, c *comm.Comm, s *Status) error {
	return s.set(c.Probe(context.Background(), source, tag))
}

func MPI_Iprobe(source, tag int, c *comm.Comm, s *Status) (bool, error) {
	return s.setIf(c.Iprobe(source, tag))
}

func MPI_Mprobe(source, tag int, c *comm.Comm, s *Status) (comm.Message, error) {
	m, err := c.Mprobe(context.Background(), source, tag)
	if m.IsNull() {
		return m, err
	}
	return m, s.set(m.Status(), err)
}

func MPI_Improbe(source, tag int, c *comm.Comm, s *Status) (bool, comm.Message, error) {
	m, err := c.Improbe(source, tag)
	if m.IsNull() {
		return false, m, err
	}
	return true, m, s.set(m.Status(), err)
}

func MPI_Mrecv(buf data, h *handle, s *Status) error       { return s.set(takeMessage(h).Recv(buf)) }
func MPI_Imrecv(buf data, h *handle) (comm.Request, error) { return takeMessage(h).Irecv(buf) }
