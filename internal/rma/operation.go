package rma

import (
	"math"
	"math/bits"
	"sync/atomic"
	"unsafe"

	"github.com/highball-mpi/highball/internal/comm"
	"github.com/highball-mpi/highball/internal/datatype"
	"github.com/highball-mpi/highball/internal/mpierr"
	"github.com/highball-mpi/highball/internal/reduce"
)

// A Kind is one of the standard's one-sided operations.
type Kind uint8

// The operations, each with the fields of an [Operation] that it reads beside Target.
const (
	Put            Kind = iota // Origin
	Get                        // Result
	Accumulate                 // Origin, Op
	GetAccumulate              // Result, Op, and Origin unless Op is NoOp
	CompareAndSwap             // Origin, Compare, Result
)

// An Operation is the arguments of one call.
type Operation struct {
	Kind                    Kind
	Origin, Compare, Result datatype.Buffer
	Op                      *reduce.Op
	Target                  Place
}

// A Place is Count elements of Type in one rank's part of a window.
type Place struct {
	Rank         int
	Displacement int // in that rank's units; in a dynamic window, an address
	Count        int
	Type         *datatype.Type
}

// Do issues an operation. Its buffers are in use until its epoch ends or is flushed.
func (w *Window) Do(o *Operation) error {
	_, err := w.do(o, false)
	w.poll()
	return err
}

// Start is Do, with a request that completes when the buffers are free.
func (w *Window) Start(o *Operation) (comm.Request, error) {
	r, err := w.do(o, true)
	if w.poll(); err == nil && r.IsNull() {
		r = w.comm.Process().Sent()
	}
	return r, err
}

// do returns the null request if the operation is complete, or none was asked for.
func (w *Window) do(o *Operation, requested bool) (r comm.Request, err error) {
	t := transfer{window: w, origin: o.Origin, result: o.Result, count: o.Target.Count, layout: o.Target.Type}
	if err := w.checkUsable(); err != nil {
		return r, err
	}
	if err := t.choose(o); err != nil || o.Target.Rank == comm.ProcNull {
		return r, err
	}
	rank := o.Target.Rank
	if err := w.checkRank(rank); err != nil {
		return r, err
	}
	if t.offset, err = w.locate(&o.Target, t.size); err != nil {
		return r, err
	}
	if t.fetches() && t.gives() && t.origin.Size() < t.size { // past the origin's data, it only reads
		front := t
		front.size = t.origin.Size()
		if _, err := w.perform(&front, rank, false); err != nil {
			return r, err
		}
		t.op, t.done = reduce.NoOp, front.size
	}
	return w.perform(&t, rank, requested)
}

func (w *Window) perform(t *transfer, rank int, requested bool) (r comm.Request, err error) {
	index, near := w.nearIndex(rank)
	if near && w.targets[index].Base != nil && w.admits(index) {
		w.applyHere(t, index, w.targets[index].Base)
		return r, nil
	}
	w.engine.Lock()
	if err = w.openTo(rank); err == nil && t.size > 0 {
		r, err = w.route(t, rank, requested)
	}
	w.engine.Unlock()
	return r, err
}

// route finds a way for a transfer to memory that is not mapped. The lock is held.
func (w *Window) route(t *transfer, rank int, requested bool) (r comm.Request, err error) {
	index, near := w.nearIndex(rank)
	switch {
	case rank == w.rank && w.flavor == Dynamic:
		if err = w.checkAttached(t); err == nil {
			w.applyHere(t, index, nil)
		}
		return r, err
	case near && w.targets[index].Base != nil: // another thread has just opened the epoch
		w.applyHere(t, index, w.targets[index].Base)
		return r, nil
	}
	c := w.connectionTo(rank)
	if near && w.applyAcross(t, index, c) {
		return r, nil
	}
	if requested {
		r, t.request = w.comm.BeginRequest()
	}
	c.issue(t)
	return r, nil
}

// choose checks an operation's buffers against each other, and sets the action and the size.
func (t *transfer) choose(o *Operation) error {
	if err := t.layout.CheckCount(t.count); err != nil {
		return err
	}
	if t.count < 0 {
		return mpierr.New(mpierr.Count, "the target count, %d, is negative", t.count)
	}
	t.op, t.element, t.size = o.Op, datatype.Byte, t.count*t.layout.Size()
	switch o.Kind {
	case Put:
		t.op = reduce.Replace
	case Get:
		t.op, t.flags = reduce.NoOp, flagFetches
	case Accumulate:
		t.flags = flagAtomic
	case GetAccumulate:
		t.flags = flagAtomic | flagFetches
	case CompareAndSwap:
		t.op, t.flags = reduce.Replace, flagAtomic|flagFetches|flagCompares
	}
	if t.atomic() {
		if err := t.chooseElement(); err != nil {
			return err
		}
	}
	if o.Target.Rank == comm.ProcNull {
		return nil
	}
	if t.compares() {
		o.Compare.Pack(t.compare[:t.size], 0) // it may be where the result goes
	}
	switch room := t.size; {
	case t.fetches() && t.result.Size() < room:
		return mpierr.New(mpierr.Truncate, "the target's count and type give %d bytes, but the buffer for them has room for %d", room, t.result.Size())
	case !t.gives():
	case t.origin.Size() > room:
		return mpierr.New(mpierr.Truncate, "the origin buffer has %d bytes, but the target's count and type give %d", t.origin.Size(), room)
	case !t.fetches():
		t.size = t.origin.Size()
	}
	return nil
}

func (t *transfer) chooseElement() error {
	switch {
	case t.op == nil:
		return mpierr.New(mpierr.Op, "the accumulate has no operation")
	case t.op.User():
		return mpierr.New(mpierr.Op, "only a predefined operation can accumulate, since the target does not have the program's")
	case t.op == reduce.NoOp && !t.fetches():
		return mpierr.New(mpierr.Op, "MPI_NO_OP serves only the accumulates that fetch")
	case t.size == 0:
		return nil
	}
	if t.element = t.layout.Uniform(); t.element == nil {
		return mpierr.New(mpierr.Type, "an accumulate needs one basic type, but the target's %v mixes several", t.layout)
	}
	if t.gives() && !t.suits(t.origin) {
		return mpierr.New(mpierr.Type, "the origin's %v and the target's %v differ in their basic type", t.origin.Type, t.layout)
	}
	if t.fetches() && !t.suits(t.result) {
		return mpierr.New(mpierr.Type, "the result's %v and the target's %v differ in their basic type", t.result.Type, t.layout)
	}
	if t.compares() && (t.size != t.element.Size() || reduce.LogicalAnd.Check(t.element) != nil) {
		return mpierr.New(mpierr.Type, "compare-and-swap takes one integer, logical or byte, but not %v", t.layout)
	}
	return t.op.Check(t.element)
}

// suits lets integers of one width pass for each other, as they do in other libraries.
func (t *transfer) suits(b datatype.Buffer) bool {
	element := b.Type.Uniform()
	if element == t.element || b.Size() == 0 {
		return true
	}
	return element != nil && (alike(element, t.element) ||
		element.Size() == t.element.Size() && reduce.BitAnd.Check(element) == nil && reduce.BitAnd.Check(t.element) == nil)
}

// locate returns the offset of a place in bytes. It checks the range, unless only the target can.
func (w *Window) locate(at *Place, size int) (offset int, err error) {
	if w.flavor == Dynamic {
		return at.Displacement, nil
	}
	if at.Displacement < 0 {
		return 0, mpierr.New(mpierr.Disp, "the target displacement, %d, is negative", at.Displacement)
	}
	if size == 0 {
		return 0, nil
	}
	shape := w.shapeOf(at.Rank)
	overflow, product := bits.Mul64(uint64(at.Displacement), uint64(shape.Unit))
	if overflow != 0 || product > math.MaxInt/2 {
		return 0, mpierr.New(mpierr.RMARange, "displacement %d, in units of %d bytes, is far outside rank %d's window of %d bytes",
			at.Displacement, shape.Unit, at.Rank, shape.Size)
	}
	offset = int(product)
	if low, high := at.Type.Reach(at.Count); low < -offset || high > shape.Size-offset {
		return 0, mpierr.New(mpierr.RMARange, "bytes %d to %d (displacement %d, in units of %d) are not all inside rank %d's window of %d bytes",
			offset+low, offset+high-1, at.Displacement, shape.Unit, at.Rank, shape.Size)
	}
	return offset, nil
}

// admits reports whether the epoch is open to a near rank, and if so notes that it is in use.
func (w *Window) admits(index int) bool {
	if atomic.LoadUint32(&w.state.Epoch) >= EpochStart {
		return atomic.LoadUint32(&w.targets[index].Open) != 0
	}
	w.noteUse()
	return true
}

func (w *Window) noteUse() {
	if atomic.LoadUint32(&w.state.Used) == 0 {
		atomic.StoreUint32(&w.state.Used, 1)
	}
}

// Mapped returns the bytes that a put or a get may copy itself, if there is nothing more to it.
// Otherwise it returns nil, and the caller uses Do.
func (w *Window) Mapped(rank, displacement, size int) []byte {
	index := rank - int(w.state.First)
	if uint(index) >= uint(w.state.Count) || w.engine.NeedsCaller() {
		return nil
	}
	target := &w.targets[index]
	overflow, offset := bits.Mul64(uint64(displacement), target.Unit)
	if overflow != 0 || offset >= target.Size || uint64(size) > target.Size-offset || !w.admits(index) {
		return nil
	}
	return unsafe.Slice((*byte)(unsafe.Add(target.Base, offset)), size)
}

// FetchWord is Mapped for a GetAccumulate of one element, which it performs. The element is in
// the low bytes of a word.
func (w *Window) FetchWord(rank, displacement int, op *reduce.Op, element *datatype.Type, operand uint64) (old uint64, ok bool) {
	memory := unsafe.Pointer(unsafe.SliceData(w.Mapped(rank, displacement, element.Size())))
	if memory == nil || !w.mapped || !isWord(element, memory) || op == nil || op.User() || op.Check(element) != nil {
		return 0, false
	}
	gate := w.targets[rank-int(w.state.First)].Gate
	entered := w.enter(gate)
	old = w.service.updateWord(&action{op: op, element: element}, memory, operand)
	w.leave(gate, entered)
	w.poll()
	return old, true
}
