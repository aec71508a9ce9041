package rma

import (
	"math"
	"math/bits"
	"unsafe"

	"github.com/highball-mpi/highball/internal/comm"
	"github.com/highball-mpi/highball/internal/datatype"
	"github.com/highball-mpi/highball/internal/memcopy"
	"github.com/highball-mpi/highball/internal/mpierr"
	"github.com/highball-mpi/highball/internal/reduce"
)

// Every operation is checked and located here. One on mapped memory then completes at once, with no
// lock, and any other becomes a transfer. Its buffers are in use until its epoch ends or is flushed.
// For MPI_Rput and the like, request points to a null request, and is otherwise nil. An operation that
// is left pending sets it to one that completes when the buffers are free.

// A Place is Count elements of Type in one rank's part of a window.
type Place struct {
	Rank         int
	Displacement int // in that rank's units; in a dynamic window, an address
	Count        int
	Type         *datatype.Type
}

func (at Place) size() int { return at.Count * at.Type.Size() }

// Started returns the request of an operation that was given r, or a complete one if it needed none.
func (w *Window) Started(r *comm.Request, err error) (comm.Request, error) {
	if err == nil && r.IsNull() {
		return w.comm.Process().Sent(), nil
	}
	return *r, err
}

// Put copies origin to a place.
func (w *Window) Put(origin datatype.Buffer, at Place, request *comm.Request) error {
	if _, memory, length := w.mappedRun(at); memory != nil && at.isLike(origin) {
		memcopy.Move(memory, origin.Pointer(0), length)
		w.noteStores()
		w.noteWork()
		w.engine.RunPostponed()
		return nil
	}
	return w.routePut(origin, at, request)
}

//go:noinline
func (w *Window) routePut(origin datatype.Buffer, at Place, request *comm.Request) error {
	size := origin.Size()
	mapped, offset, err := w.locate(at, size)
	switch {
	case err != nil:
		return err
	case size > at.size() && at.Rank != comm.ProcNull:
		return errLongOrigin(size, at.size())
	}
	var t transfer
	t.op, t.element, t.origin, t.at, t.offset, t.size = reduce.Replace, datatype.Byte, origin, at, offset, size
	return w.route(&t, mapped, request)
}

// Get copies a place to result.
func (w *Window) Get(result datatype.Buffer, at Place, request *comm.Request) error {
	if _, memory, length := w.mappedRun(at); memory != nil && at.isLike(result) {
		memcopy.Move(result.Pointer(0), memory, length)
		w.engine.RunPostponed()
		return nil
	}
	return w.routeGet(result, at, request)
}

//go:noinline
func (w *Window) routeGet(result datatype.Buffer, at Place, request *comm.Request) error {
	size := at.size()
	mapped, offset, err := w.locate(at, size)
	switch {
	case err != nil:
		return err
	case size > result.Size() && at.Rank != comm.ProcNull:
		return errShortResult(size, result.Size())
	}
	var t transfer
	t.flags, t.op, t.element, t.result, t.at, t.offset, t.size = flagFetches, reduce.NoOp, datatype.Byte, result, at, offset, size
	return w.route(&t, mapped, request)
}

// mappedRun returns the bytes of a place, if they are one run that this process may load and store now.
// Most are. For the others, and for every mistake, it returns nil, and the caller asks locate.
func (w *Window) mappedRun(at Place) (t *target, memory unsafe.Pointer, length int) {
	const small = 1 << 31 // no product of two overflows
	if t = w.near(at.Rank); t == nil || !at.Type.Plain() || uint(at.Displacement|t.shape.Unit|(at.Count-1)) >= small {
		return nil, nil, 0
	}
	base, offset, length := t.memory(), at.Displacement*t.shape.Unit, at.size()
	if base == nil || length > t.shape.Size-offset || !w.admits(t) {
		return nil, nil, 0
	}
	return t, unsafe.Add(base, offset), length
}

// isLike reports whether a buffer is in host memory, and has the place's own type and count.
func (at Place) isLike(b datatype.Buffer) bool {
	return b.Type == at.Type && b.Count == at.Count && b.OnHost()
}

// locate checks the place of an operation of size bytes, and returns its offset in bytes. It also
// returns the target, if this process can load and store the place, and the epoch is open to it.
// In a dynamic window only the target can check the range.
func (w *Window) locate(at Place, size int) (mapped *target, offset int, err error) {
	if err := at.Type.CheckCount(at.Count); err != nil {
		return nil, 0, err
	}
	switch {
	case uint(at.Rank) >= uint(w.size):
		return nil, 0, w.checkTarget(at.Rank)
	case w.flavor == Dynamic:
		return nil, at.Displacement, nil
	}
	shape := w.shapeOf(at.Rank)
	overflow, product := bits.Mul64(uint64(at.Displacement), uint64(shape.Unit))
	offset = int(product)
	if low, high := at.Type.Reach(at.Count); overflow != 0 || product > math.MaxInt/2 || low < -offset || high > shape.Size-offset {
		return nil, 0, checkOutside(at, size, shape)
	}
	if t := w.near(at.Rank); t != nil && t.memory() != nil && w.admits(t) {
		return t, offset, nil
	}
	return nil, offset, nil
}

// checkOutside refuses a place that is not inside the target's part, unless no data goes there.
func checkOutside(at Place, size int, shape Shape) error {
	switch {
	case at.Displacement < 0:
		return mpierr.New(mpierr.Disp, "the target displacement, %d, is negative", at.Displacement)
	case size == 0:
		return nil
	case at.Displacement > math.MaxInt/2/shape.Unit:
		return mpierr.New(mpierr.RMARange, "displacement %d, in units of %d bytes, is far outside rank %d's window of %d bytes",
			at.Displacement, shape.Unit, at.Rank, shape.Size)
	}
	offset := at.Displacement * shape.Unit
	low, high := at.Type.Reach(at.Count)
	return mpierr.New(mpierr.RMARange, "bytes %d to %d (displacement %d, in units of %d) are not all inside rank %d's window of %d bytes",
		offset+low, offset+high-1, at.Displacement, shape.Unit, at.Rank, shape.Size)
}

func errLongOrigin(size, room int) error {
	return mpierr.New(mpierr.Truncate, "the origin buffer has %d bytes, but the target's count and type give %d", size, room)
}

func errShortResult(size, room int) error {
	return mpierr.New(mpierr.Truncate, "the target's count and type give %d bytes, but the buffer for them has room for %d", size, room)
}
