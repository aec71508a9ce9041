package mpi

import (
	"context"

	"github.com/highball-mpi/highball/internal/comm"
	"github.com/highball-mpi/highball/internal/mpierr"
	_ "github.com/highball-mpi/highball/internal/p2p" // or the compiler would not inline the methods of comm.Status
)

// A Status describes a finished receive. For other operations only Cancelled has a meaning.
type Status struct {
	Source, Tag int
	Count       int  // the number of elements received
	Cancelled   bool // Request.Cancel withdrew the operation
}

// filled is received for the usual case, which needs no division: no error, and a full buffer.
func filled(s comm.Status, count int) Status {
	return Status{Source: int(s.Source), Tag: int(s.Tag), Count: count}
}

// received converts the outcome of a receive whose elements have the given size.
func received(s comm.Status, err error, elementSize int) (Status, error) {
	status := Status{int(s.Source), int(s.Tag), s.Bytes() / elementSize, s.Cancelled()}
	if err != nil || status.Count*elementSize != s.Bytes() {
		return status, receiveError(s, err, elementSize)
	}
	return status, nil
}

func receiveError(s comm.Status, err error, elementSize int) error {
	if err == nil {
		err = mpierr.New(mpierr.Type, "the message from rank %d with tag %d has %d bytes, which is no whole number of %d-byte elements",
			s.Source, s.Tag, s.Size, elementSize)
	}
	return locate(err)
}

// Recv waits for a message from rank source with the given tag, and puts it at the start of
// buf. A message that is longer than buf is an [ErrTruncate].
func Recv[T any](c *Comm, buf []T, source, tag int) (Status, error) {
	room := bufferAs(buf, typeOf[T]())
	if room.Type == nil {
		return Status{}, locate(errElement[T]())
	}
	span := recordWith(source, tag, len(buf)*sizeOf[T]())
	s, err := c.core.Recv(room, source, tag)
	span.end()
	if err == nil && s.Size == len(buf)*sizeOf[T]() {
		return filled(s, len(buf)), nil
	}
	return received(s, err, sizeOf[T]())
}

// RecvContext is a Recv that gives up when ctx ends. It then has taken no message.
func RecvContext[T any](ctx context.Context, c *Comm, buf []T, source, tag int) (Status, error) {
	defer recordWith(source, tag, len(buf)*sizeOf[T]()).end()
	r, err := Irecv(c, buf, source, tag)
	if err != nil {
		return Status{}, err
	}
	ended := comm.AwaitAll(ctx, []comm.Request{r.core})
	if ended != nil {
		if err := r.Cancel(); err != nil {
			return Status{}, err
		}
	}
	status, err := r.Wait()
	if status.Cancelled {
		return status, locate(ended)
	}
	return status, err
}

// RecvAlloc is a Recv into a new slice of just the message's length.
func RecvAlloc[T any](c *Comm, source, tag int) ([]T, Status, error) {
	return RecvAllocContext[T](context.Background(), c, source, tag)
}

// RecvAllocContext is a RecvAlloc that gives up when ctx ends. It then has taken no message.
func RecvAllocContext[T any](ctx context.Context, c *Comm, source, tag int) ([]T, Status, error) {
	defer recordWith(source, tag, none).end()
	if typeOf[T]() == nil {
		return nil, Status{}, locate(errElement[T]())
	}
	m, err := c.Mprobe(ctx, source, tag)
	if err != nil {
		return nil, Status{}, err
	}
	buf := make([]T, (m.Bytes+sizeOf[T]()-1)/sizeOf[T]())
	status, err := Mrecv(m, buf)
	return buf[:status.Count], status, err
}

// Irecv starts a Recv.
func Irecv[T any](c *Comm, buf []T, source, tag int) (Request, error) {
	room := bufferAs(buf, typeOf[T]())
	if room.Type == nil {
		return Request{}, locate(errElement[T]())
	}
	span := recordWith(source, tag, len(buf)*sizeOf[T]())
	r, err := c.core.Irecv(room, source, tag)
	span.end()
	return receiving(r, err, sizeOf[T]())
}

// RecvInit returns a persistent request, whose every [Request.Start] receives into buf.
func RecvInit[T any](c *Comm, buf []T, source, tag int) (Request, error) {
	return ViewOf(buf).RecvInit(c, source, tag)
}
