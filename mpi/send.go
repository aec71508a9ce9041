package mpi

import (
	"slices"

	"github.com/highball-mpi/highball/internal/comm"
	"github.com/highball-mpi/highball/internal/datatype"
)

// Send sends data to rank dest, and returns when data may be changed again. That may be
// before the message is received, or only then. Messages from one rank that match the same
// receive arrive in the order in which they were sent.
func Send[T any](c *Comm, data []T, dest, tag int) error {
	return send(c, data, dest, tag, comm.Standard)
}

// Ssend is a Send that always waits for the matching receive to begin.
func Ssend[T any](c *Comm, data []T, dest, tag int) error {
	return send(c, data, dest, tag, comm.Synchronous)
}

// Bsend is a Send that never waits: a message that cannot leave at once is copied, and the
// copies take as much memory as the receiver's delay requires.
func Bsend[T any](c *Comm, data []T, dest, tag int) error {
	return send(c, data, dest, tag, comm.Buffered)
}

func send[T any](c *Comm, data []T, dest, tag int, mode comm.Mode) error {
	buf := bufferAs(data, typeOf[T]())
	if buf.Type == nil {
		return locate(errElement[T]())
	}
	return recordWith(dest, tag, len(data)*sizeOf[T]()).endWith(c.core.Send(buf, dest, tag, mode))
}

// Isend starts a Send.
func Isend[T any](c *Comm, data []T, dest, tag int) (Request, error) {
	return isend(c, data, dest, tag, comm.Standard)
}

// Issend starts an Ssend.
func Issend[T any](c *Comm, data []T, dest, tag int) (Request, error) {
	return isend(c, data, dest, tag, comm.Synchronous)
}

func isend[T any](c *Comm, data []T, dest, tag int, mode comm.Mode) (Request, error) {
	buf := bufferAs(data, typeOf[T]())
	if buf.Type == nil {
		return Request{}, locate(errElement[T]())
	}
	span := recordWith(dest, tag, len(data)*sizeOf[T]())
	r, err := c.core.Isend(buf, dest, tag, mode)
	return Request{r}, span.endWith(err)
}

// SendInit returns a persistent request, whose every [Request.Start] sends what data then holds.
func SendInit[T any](c *Comm, data []T, dest, tag int) (Request, error) {
	return ViewOf(data).SendInit(c, dest, tag)
}

// Sendrecv sends to dest and receives from source at once, so that a ring of such calls
// cannot deadlock. If send and recv are the same slice, the new data replaces the old.
func Sendrecv[T any](c *Comm, send []T, dest, sendTag int, recv []T, source, recvTag int) (Status, error) {
	t := typeOf[T]()
	if t == nil {
		return Status{}, locate(errElement[T]())
	}
	span := recordWith(dest, sendTag, len(send)*sizeOf[T]())
	var status comm.Status
	var err error
	switch out, in := bytesOf(send), bytesOf(recv); {
	case !comm.Overlap(out, in):
		status, err = c.core.Sendrecv(bufferAs(send, t), dest, sendTag, bufferAs(recv, t), source, recvTag)
	case len(out) == len(in) && &out[0] == &in[0]:
		status, err = c.core.SendrecvReplace(bufferAs(recv, t), dest, sendTag, source, recvTag)
	default:
		status, err = c.core.Sendrecv(bufferAs(slices.Clone(send), t), dest, sendTag, bufferAs(recv, t), source, recvTag)
	}
	if span.end(); err == nil && status.Size == len(recv)*sizeOf[T]() {
		return filled(status, len(recv)), nil
	}
	return received(status, err, sizeOf[T]())
}

// Isendrecv starts a Sendrecv.
func Isendrecv[T any](c *Comm, send []T, dest, sendTag int, recv []T, source, recvTag int) (Request, error) {
	defer recordWith(dest, sendTag, len(send)*sizeOf[T]()).end()
	out, in, err := exchangeBuffers(send, recv)
	if err != nil {
		return Request{}, locate(err)
	}
	r, err := c.core.Isendrecv(out, dest, sendTag, in, source, recvTag)
	return receiving(r, err, sizeOf[T]())
}

func exchangeBuffers[T any](send, recv []T) (out, in datatype.Buffer, err error) {
	t := typeOf[T]()
	if t == nil {
		return out, in, errElement[T]()
	}
	if comm.Overlap(bytesOf(send), bytesOf(recv)) {
		send = slices.Clone(send)
	}
	return bufferAs(send, t), bufferAs(recv, t), nil
}
