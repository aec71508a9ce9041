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
	// With no gaps anywhere, a short operation is a single run, and there is nothing to walk.
	t, memory, length := w.mappedRun(u.Target)
	element := u.Target.Type.Uniform()
	if memory == nil || length > pieceBytes || element == nil || !element.Dense() || u.Op == nil || !u.Op.Accumulates(element) {
		return w.routeAccumulate(u, request)
	}
	var a action // a literal would be built apart, and its copy would stall
	var operand, result unsafe.Pointer
	if a.flags, a.op, a.element = flagAtomic, u.Op, element; a.gives() {
		if !u.Target.isLike(u.Origin) {
			return w.routeAccumulate(u, request)
		}
		operand = u.Origin.Pointer(0)
	}
	if u.Result.Type != nil {
		if !u.Target.isLike(u.Result) {
			return w.routeAccumulate(u, request)
		}
		result, a.flags = u.Result.Pointer(0), flagAtomic|flagFetches
	}
	if operand == result || u.Compare.Type != nil && !a.takeComparand(u.Compare, length) {
		return w.routeAccumulate(u, request)
	}
	w.accumulateRun(&a, t, memory, length, operand, result)
	w.poll()
	return nil
}

// takeComparand makes the action a compare-and-swap of so many bytes, unless they are not one integer, logical or byte.
func (a *action) takeComparand(compare datatype.Buffer, size int) bool {
	if size != a.element.Size() || !reduce.LogicalAnd.Suits(a.element) {
		return false
	}
	a.flags |= flagCompares
	compare.Pack(a.compare[:size], 0) // it may be where the result goes
	return true
}

//go:noinline
func (w *Window) routeAccumulate(u *Accumulation, request *comm.Request) error {
	var t transfer
	a := &t.action
	if a.flags, a.op, a.element = flagAtomic, u.Op, u.Target.Type.Uniform(); u.Result.Type != nil {
		a.flags |= flagFetches
	}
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
	compare := u.Compare
	if u.Target.Rank == comm.ProcNull { // no buffer is read
		compare.Count = 0
	}
	if compare.Type != nil && u.Target.size() > 0 && !a.takeComparand(compare, u.Target.size()) {
		return mpierr.New(mpierr.Type, "compare-and-swap takes one integer, logical or byte, but not %v", u.Target.Type)
	}
	if err := a.checkBuffers(u); err != nil {
		return err
	}
	t.origin, t.result, t.at, t.offset, t.size = u.Origin, u.Result, u.Target, offset, size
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
