package main

import "github.com/highball-mpi/highball/internal/comm"

func mpiSend(buf data, dest, tag int, c *comm.Comm) error {
	return c.Send(buf, dest, tag, comm.Standard)
}

func mpiSsend(buf data, dest, tag int, c *comm.Comm) error {
	return c.Send(buf, dest, tag, comm.Synchronous)
}

func mpiBsend(buf data, dest, tag int, c *comm.Comm) error {
	return c.Send(buf, dest, tag, comm.Buffered)
}

func mpiRsend(buf data, dest, tag int, c *comm.Comm) error {
	return c.Send(buf, dest, tag, comm.Ready)
}

func mpiIsend(buf data, dest, tag int, c *comm.Comm) (comm.Request, error) {
	return c.Isend(buf, dest, tag, comm.Standard)
}

func mpiIssend(buf data, dest, tag int, c *comm.Comm) (comm.Request, error) {
	return c.Isend(buf, dest, tag, comm.Synchronous)
}

func mpiIbsend(buf data, dest, tag int, c *comm.Comm) (comm.Request, error) {
	return c.Isend(buf, dest, tag, comm.Buffered)
}

func mpiIrsend(buf data, dest, tag int, c *comm.Comm) (comm.Request, error) {
	return c.Isend(buf, dest, tag, comm.Ready)
}

func mpiSendInit(buf data, dest, tag int, c *comm.Comm) (comm.Request, error) {
	return c.SendInit(buf, dest, tag, comm.Standard)
}

func mpiSsendInit(buf data, dest, tag int, c *comm.Comm) (comm.Request, error) {
	return c.SendInit(buf, dest, tag, comm.Synchronous)
}

func mpiBsendInit(buf data, dest, tag int, c *comm.Comm) (comm.Request, error) {
	return c.SendInit(buf, dest, tag, comm.Buffered)
}

func mpiRsendInit(buf data, dest, tag int, c *comm.Comm) (comm.Request, error) {
	return c.SendInit(buf, dest, tag, comm.Ready)
}

func mpiRecv(buf data, source, tag int, c *comm.Comm, s *status) error {
	return s.setReceipt(c.RecvReceipt(buf, source, tag))
}

func mpiIrecv(buf data, source, tag int, c *comm.Comm) (comm.Request, error) {
	return c.Irecv(buf, source, tag)
}

func mpiRecvInit(buf data, source, tag int, c *comm.Comm) (comm.Request, error) {
	return c.RecvInit(buf, source, tag)
}

func mpiSendrecv(send data, dest, sendTag int, recv data, source, recvTag int, c *comm.Comm, s *status) error {
	return s.set(c.Sendrecv(send, dest, sendTag, recv, source, recvTag))
}

func mpiIsendrecv(send data, dest, sendTag int, recv data, source, recvTag int, c *comm.Comm) (comm.Request, error) {
	return c.Isendrecv(send, dest, sendTag, recv, source, recvTag)
}

func mpiSendrecvReplace(buf data, dest, sendTag, source, recvTag int, c *comm.Comm, s *status) error {
	return s.set(c.SendrecvReplace(buf, dest, sendTag, source, recvTag))
}

func mpiIsendrecvReplace(buf data, dest, sendTag, source, recvTag int, c *comm.Comm) (comm.Request, error) {
	return c.IsendrecvReplace(buf, dest, sendTag, source, recvTag)
}
