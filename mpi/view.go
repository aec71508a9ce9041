package mpi

import (
	"cmp"

	"github.com/highball-mpi/highball/internal/comm"
	"github.com/highball-mpi/highball/internal/datatype"
	"github.com/highball-mpi/highball/internal/mpierr"
)

// A View is some of the elements of a slice, such as a face of a grid, to be sent or received
// where they lie. The message is just those elements in order, so the other side may use a
// plain slice or a view of another shape. Making a view of a shape that was made lately
// allocates nothing, unless it is one of [Fields] or has thousands of runs.
//
// A view that does not fit its slice makes every use of it fail, with the error that Err returns.
type View struct {
	buf         datatype.Buffer
	elementSize int
	err         error
}

// ViewOf returns the view of all of data.
func ViewOf[T any](data []T) View {
	buf := bufferOf(data)
	if buf.Type == nil {
		return View{err: errElement[T]()}
	}
	return View{buf: buf, elementSize: sizeOf[T]()}
}

// narrowed returns the view of one t at the start of v, if all of t's extent is within v.
func (v View) narrowed(t *datatype.Type, err error) View {
	if err != nil {
		return View{err: err}
	}
	if t.LowerBound() < 0 {
		return View{err: mpierr.New(mpierr.Arg, "the view begins at index %d, before its slice", t.LowerBound()/v.elementSize)}
	}
	if end := t.LowerBound() + t.Extent(); end > v.buf.Size() {
		return View{err: mpierr.New(mpierr.Count, "the view spans %d elements, but its slice has %d", end/v.elementSize, v.buf.Count)}
	}
	v.buf.Count, v.buf.Type = 1, t
	return v
}

// Strided returns the view of count runs of length elements, which begin stride elements
// apart. Column j of a matrix stored by rows is Strided(matrix[j:], rows, 1, columns).
func Strided[T any](data []T, count, length, stride int) View {
	v := ViewOf(data)
	if v.err != nil {
		return v
	}
	if stride < length {
		return View{err: mpierr.New(mpierr.Arg, "runs of %d elements cannot begin %d apart", length, stride)}
	}
	return v.narrowed(datatype.Vector(count, length, stride, v.buf.Type))
}

// Subarray returns the view of a box within an array of the given shape, whose last index
// varies fastest. The box has its first corner at start, and the given size.
func Subarray[T any](data []T, shape, start, size []int) View {
	v := ViewOf(data)
	if v.err != nil {
		return v
	}
	if len(start) != len(shape) || len(size) != len(shape) {
		return View{err: mpierr.New(mpierr.Arg, "shape has %d dimensions, but start has %d and size has %d", len(shape), len(start), len(size))}
	}
	return v.narrowed(datatype.Subarray(shape, size, start, datatype.OrderC, v.buf.Type))
}

// Indexed returns the view of runs of length elements, one at each of the indexes, in their order.
// Runs may overlap only in a view that is not received into.
func Indexed[T any](data []T, indexes []int, length int) View {
	v := ViewOf(data)
	if v.err != nil {
		return v
	}
	return v.narrowed(datatype.IndexedBlock(length, indexes, v.buf.Type))
}

// Err returns what is wrong with the view, if anything.
func (v View) Err() error {
	if v.err == nil && v.buf.Type == nil {
		return mpierr.New(mpierr.Arg, "the view is the zero View: make one with ViewOf, Strided, Subarray, Indexed or Fields")
	}
	return v.err
}

// Send is [Send] for a view.
func (v View) Send(c *Comm, dest, tag int) error {
	if v.buf.Type == nil {
		return locate(v.Err())
	}
	return recordWith(dest, tag, v.buf.Size()).endWith(c.core.Send(v.buf, dest, tag, comm.Standard))
}

// Isend is [Isend] for a view.
func (v View) Isend(c *Comm, dest, tag int) (Request, error) {
	if v.buf.Type == nil {
		return Request{}, locate(v.Err())
	}
	span := recordWith(dest, tag, v.buf.Size())
	r, err := c.core.Isend(v.buf, dest, tag, comm.Standard)
	return Request{r}, span.endWith(err)
}

// SendInit is [SendInit] for a view.
func (v View) SendInit(c *Comm, dest, tag int) (Request, error) {
	if v.buf.Type == nil {
		return Request{}, locate(v.Err())
	}
	return started(c.core.SendInit(v.buf, dest, tag, comm.Standard))
}

// Recv is [Recv] for a view.
func (v View) Recv(c *Comm, source, tag int) (Status, error) {
	if v.buf.Type == nil {
		return Status{}, locate(v.Err())
	}
	span := recordWith(source, tag, v.buf.Size())
	status, err := c.core.Recv(v.buf, source, tag)
	span.end()
	return received(status, err, v.elementSize)
}

// Irecv is [Irecv] for a view.
func (v View) Irecv(c *Comm, source, tag int) (Request, error) {
	if v.buf.Type == nil {
		return Request{}, locate(v.Err())
	}
	span := recordWith(source, tag, v.buf.Size())
	r, err := c.core.Irecv(v.buf, source, tag)
	span.end()
	return receiving(r, err, v.elementSize)
}

// RecvInit is [RecvInit] for a view.
func (v View) RecvInit(c *Comm, source, tag int) (Request, error) {
	if v.buf.Type == nil {
		return Request{}, locate(v.Err())
	}
	r, err := c.core.RecvInit(v.buf, source, tag)
	return receiving(r, err, v.elementSize)
}

// Sendrecv is [Sendrecv] from v into recv. If both view the same elements, the new data replaces
// the old. Otherwise they must have none in common.
func (v View) Sendrecv(c *Comm, dest, sendTag int, recv View, source, recvTag int) (Status, error) {
	if v.buf.Type == nil || recv.buf.Type == nil {
		return Status{}, locate(cmp.Or(v.Err(), recv.Err()))
	}
	span := recordWith(dest, sendTag, v.buf.Size())
	var status comm.Status
	var err error
	switch {
	case lowestAddress(v.buf) != lowestAddress(recv.buf):
		status, err = c.core.Sendrecv(v.buf, dest, sendTag, recv.buf, source, recvTag)
	case v.buf == recv.buf:
		status, err = c.core.SendrecvReplace(v.buf, dest, sendTag, source, recvTag)
	default:
		out := datatype.Bytes(make([]byte, v.buf.Size()))
		datatype.Copy(out, v.buf)
		status, err = c.core.Sendrecv(out, dest, sendTag, recv.buf, source, recvTag)
	}
	span.end()
	return received(status, err, recv.elementSize)
}

func lowestAddress(b datatype.Buffer) uintptr { return b.Shift(b.Type.TrueLowerBound()).Start() }
