package bind

import "github.com/highball-mpi/highball/internal/comm"

func MPI_Send(buf data, dest, tag int, c *comm.Comm) error {
	return c.Send(buf, dest, tag, comm.Standard)
}

func MPI_Ssend(buf data, dest, tag int, c *comm.Comm) error {
	return c.Send(buf, dest, tag, comm.Synchronous)
}

func MPI_Bsend(buf data, dest, tag int, c *comm.Comm) error {
	return c.Send(buf, dest, tag, comm.Buffered)
}

func MPI_Rsend(buf data, dest, tag int, c *comm.Comm) error {
	return c.Send(buf, dest, tag, comm.Ready)
}

func MPI_Isend(buf data, dest, tag int, c *comm.Comm) (comm.Request, error) {
	return c.Isend(buf, dest, tag, comm.Standard)
}

func MPI_Issend(buf data, dest, tag int, c *comm.Comm) (comm.Request, error) {
	return c.Isend(buf, dest, tag, comm.Synchronous)
}

func MPI_Ibsend(buf data, dest, tag int, c *comm.Comm) (comm.Request, error) {
	return c.Isend(buf, dest, tag, comm.Buffered)
}

func MPI_Irsend(buf data, dest, tag int, c *comm.Comm) (comm.Request, error) {
	return c.Isend(buf, dest, tag, comm.Ready)
}

func MPI_Send_init(buf data, dest, tag int, c *comm.Comm) (comm.Request, error) {
	return c.SendInit(buf, dest, tag, comm.Standard)
}

func MPI_Ssend_init(buf data, dest, tag int, c *comm.Comm) (comm.Request, error) {
	return c.SendInit(buf, dest, tag, comm.Synchronous)
}

func MPI_Bsend_init(buf data, dest, tag int, c *comm.Comm) (comm.Request, error) {
	return c.SendInit(buf, dest, tag, comm.Buffered)
}

func MPI_Rsend_init(buf data, dest, tag int, c *comm.Comm) (comm.Request, error) {
	return c.SendInit(buf, dest, tag, comm.Ready)
}

func MPI_Recv(buf data, source, tag int, c *comm.Comm, s *Status) error {
	return s.setReceipt(c.RecvReceipt(buf, source, tag))
}

func MPI_Irecv(buf data, source, tag int, c *comm.Comm) (comm.Request, error) {
	return c.Irecv(buf, source, tag)
}

func MPI_Recv_init(buf data, source, tag int, c *comm.Comm) (comm.Request, error) {
	return c.RecvInit(buf, source, tag)
}

func MPI_Sendrecv(send data, dest, sendTag int, recv data, source, recvTag int, c *comm.Comm, s *Status) error {
	return s.set(c.Sendrecv(send, dest, sendTag, recv, source, recvTag))
}

func MPI_Isendrecv(send data, dest, sendTag int, recv data, source, recvTag int, c *comm.Comm) (comm.Request, error) {
	return c.Isendrecv(send, dest, sendTag, recv, source, recvTag)
}

func MPI_Sendrecv_replace(buf data, dest, sendTag, source, recvTag int, c *comm.Comm, s *Status) error {
	return s.set(c.SendrecvReplace(buf, dest, sendTag, source, recvTag))
}

func MPI_Isendrecv_replace(buf data, dest, sendTag, source, recvTag int, c *comm.Comm) (comm.Request, error) {
	return c.IsendrecvReplace(buf, dest, sendTag, source, recvTag)
}
