package bind

import (
	"context"

	"github.com/highball-mpi/highball/abi/core/handles"
	. "github.com/highball-mpi/highball/abi/standard"
	"github.com/highball-mpi/highball/internal/comm"
)

var messages = handles.Table[*comm.Message]{Kind: handles.Message, IndexBits: handles.MessageBits}

func PutMessage(to *handle, m *comm.Message) {
	switch {
	case m == nil:
		*to = MPI_MESSAGE_NULL
	case m.Status().Source == comm.ProcNull:
		*to = MPI_MESSAGE_NO_PROC
	default:
		*to = messages.Add(m)
	}
}

// takeMessage returns the message that *h names, and ends the handle.
func takeMessage(h *handle) *comm.Message {
	if *h != MPI_MESSAGE_NO_PROC {
		return messages.Free("message", h)
	}
	*h = MPI_MESSAGE_NULL
	return process().NoProcMessage()
}

func MPI_Probe(source, tag int, c *comm.Comm, s *Status) error {
	return s.set(c.Probe(context.Background(), source, tag))
}

func MPI_Iprobe(source, tag int, c *comm.Comm, s *Status) (bool, error) {
	return s.setIf(c.Iprobe(source, tag))
}

func MPI_Mprobe(source, tag int, c *comm.Comm, s *Status) (*comm.Message, error) {
	m, err := c.Mprobe(context.Background(), source, tag)
	if m == nil {
		return nil, err
	}
	return m, s.set(m.Status(), err)
}

func MPI_Improbe(source, tag int, c *comm.Comm, s *Status) (bool, *comm.Message, error) {
	m, err := c.Improbe(source, tag)
	if m == nil {
		return false, nil, err
	}
	return true, m, s.set(m.Status(), err)
}

func MPI_Mrecv(buf data, h *handle, s *Status) error       { return s.set(takeMessage(h).Recv(buf)) }
func MPI_Imrecv(buf data, h *handle) (comm.Request, error) { return takeMessage(h).Irecv(buf) }
