package rma

import (
	"unsafe"

	"github.com/highball-mpi/highball/internal/comm"
	"github.com/highball-mpi/highball/internal/datatype"
	"github.com/highball-mpi/highball/internal/mpierr"
	"github.com/highball-mpi/highball/internal/reduce"
)

// An Accumulation is the arguments of any atomic operation: an accumulate, a get-accumulate, a
// fetch-and-op or a compare-and-swap.
type Accumulation struct {
	Target  Place
	Op      *reduce.Op      // Replace, for a compare-and-swap
	Origin  datatype.Buffer // not read under NoOp
	Result  datatype.Buffer // zero if nothing is fetched
	Compare datatype.Buffer // zero but in a compare-and-swap
}

// Accumulate issues an atomic operation.
func (w *Window) Accumulate(u *Accumulation, request *comm.Request) error {
	var a action // a literal would be built apart, and its copy would stall
	a.flags, a.op, a.element = flagAtomic, u.Op, u.Target.Type.Uniform()
	if u.Compare.Type != nil {
		a.flags |= flagCompares
	}
	if u.Result.Type != nil {
		a.flags |= flagFetches
	}
	// With no gaps anywhere, a short operation is a single run, and there is nothing to walk.
	mapped, run := w.mappedRun(u.Target)
	if run == nil || len(run) > pieceBytes || !a.plainlySuits(u.Target) && a.checkOp(u.Target) != nil || !a.element.Dense() {
		return w.routeAccumulate(&a, u, request)
	}
	operand, gives := u.Target.startIn(&u.Origin, a.gives())
	result, fetches := u.Target.startIn(&u.Result, a.fetches())
	if !gives || !fetches || operand == result {
		return w.routeAccumulate(&a, u, request)
	}
	if a.compares() {
		u.Compare.Pack(a.compare[:len(run)], 0)
	}
	w.accumulateRun(&a, mapped, unsafe.Pointer(&run[0]), len(run), operand, result)
	w.poll()
	return nil
}

// startIn returns the first byte of a buffer that is used, or nil for one that is not. It fails unless that is like the place.
func (at *Place) startIn(b *datatype.Buffer, used bool) (start unsafe.Pointer, ok bool) {
	if !used || !at.isLike(*b) {
		return nil, !used
	}
	return b.Pointer(at.Type.TrueLowerBound()), true
}

func (w *Window) routeAccumulate(a *action, u *Accumulation, request *comm.Request) error {
	size := u.Target.size()
	if !a.fetches() && a.gives() {
		size = u.Origin.Size()
	}
	mapped, offset, err := w.locate(u.Target, size)
	if err != nil {
		return err
	}
	if err := a.checkOp(u.Target); err != nil {
		return err
	}
	if err := a.checkBuffers(u); err != nil {
		return err
	}
	if a.compares() && u.Target.Rank != comm.ProcNull {
		u.Compare.Pack(a.compare[:size], 0) // it may be where the result goes
	}
	t := transfer{action: *a, origin: u.Origin, result: u.Result, at: u.Target, offset: offset, size: size}
	if a.gives() && u.Origin.Size() < size { // past the origin's data, it only reads
		front := t
		front.size = u.Origin.Size()
		if err := w.route(&front, mapped, nil); err != nil {
			return err
		}
		t.op, t.done = reduce.NoOp, front.size
	}
	return w.route(&t, mapped, request)
}

// plainlySuits is the quick form of checkOp: an action that fails it may still pass that.
func (a *action) plainlySuits(at Place) bool {
	return a.op != nil && (a.op.Suits(at.Type) || a.op == reduce.NoOp && a.fetches() && a.element != nil)
}

// checkOp checks that an accumulate's operation is defined on its target.
func (a *action) checkOp(at Place) error {
	switch {
	case a.op == nil:
		return mpierr.New(mpierr.Op, "the accumulate has no operation")
	case a.op.User():
		return mpierr.New(mpierr.Op, "only a predefined operation can accumulate, since the target does not have the program's")
	case !a.gives() && !a.fetches():
		return mpierr.New(mpierr.Op, "MPI_NO_OP serves only the accumulates that fetch")
	case at.size() == 0:
		return nil
	case a.element == nil:
		return mpierr.New(mpierr.Type, "an accumulate needs one basic type, but the target's %v mixes several", at.Type)
	case a.compares() && (at.size() != a.element.Size() || reduce.LogicalAnd.Check(a.element) != nil):
		return mpierr.New(mpierr.Type, "compare-and-swap takes one integer, logical or byte, but not %v", at.Type)
	}
	return a.op.Check(a.element)
}

// checkBuffers checks an accumulate's buffers against its target.
func (a *action) checkBuffers(u *Accumulation) error {
	switch layout, size := u.Target.Type, u.Target.size(); {
	case size > 0 && a.gives() && !suits(u.Origin, a.element):
		return mpierr.New(mpierr.Type, "the origin's %v and the target's %v differ in their basic type", u.Origin.Type, layout)
	case size > 0 && a.fetches() && !suits(u.Result, a.element):
		return mpierr.New(mpierr.Type, "the result's %v and the target's %v differ in their basic type", u.Result.Type, layout)
	case u.Target.Rank == comm.ProcNull:
	case a.fetches() && u.Result.Size() < size:
		return errShortResult(size, u.Result.Size())
	case a.gives() && u.Origin.Size() > size:
		return errLongOrigin(u.Origin.Size(), size)
	}
	return nil
}

// suits lets integers of one width pass for each other, as they do in other libraries.
func suits(b datatype.Buffer, element *datatype.Type) bool {
	own := b.Type.Uniform()
	if own == element || b.Size() == 0 {
		return true
	}
	return own != nil && (alike(own, element) ||
		own.Size() == element.Size() && reduce.BitAnd.Check(own) == nil && reduce.BitAnd.Check(element) == nil)
}
