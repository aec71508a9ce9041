package bind

import "github.com/highball-mpi/highball/internal/comm"

// The send modes, which the table names.
const (
	Standard    = comm.Standard
	Synchronous = comm.Synchronous
	Buffered    = comm.Buffered
	Ready       = comm.Ready
)

func MPI_Recv(buf data, source, tag int, c *comm.Comm, s *Status) error {
	return s.set(c.Recv(buf, source, tag))
}

func MPI_Sendrecv(send data, dest, sendTag int, recv data, source, recvTag int, c *comm.Comm, s *Status) error {
	return s.set(c.Sendrecv(send, dest, sendTag, recv, source, recvTag))
}

func MPI_Sendrecv_replace(buf data, dest, sendTag, source, recvTag int, c *comm.Comm, s *Status) error {
	return s.set(c.SendrecvReplace(buf, dest, sendTag, source, recvTag))
}
