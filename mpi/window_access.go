package mpi

import (
	"cmp"
	"reflect"
	"sync/atomic"

	"github.com/highball-mpi/highball/internal/comm"
	"github.com/highball-mpi/highball/internal/cpu"
	"github.com/highball-mpi/highball/internal/datatype"
	"github.com/highball-mpi/highball/internal/mpierr"
	"github.com/highball-mpi/highball/internal/reduce"
	"github.com/highball-mpi/highball/internal/rma"
)

// The operations that only accumulates have.
var (
	Replace = Op{core: reduce.Replace} // stores the origin's element
	NoOp    = Op{core: reduce.NoOp}    // leaves the target's, for an atomic read
)

func (w *Window[T]) place(data []T, rank, at int) rma.Place {
	return rma.Place{Rank: rank, Displacement: at, Count: len(data), Type: w.element}
}

// Put copies data into a rank's slice, from index at on.
func (w *Window[T]) Put(data []T, rank, at int) error {
	return recordWith(rank, none, len(data)*sizeOf[T]()).endWith(w.core.Put(bufferAs(data, w.element), w.place(data, rank, at), nil))
}

// Get fills data from a rank's slice, from index at on.
func (w *Window[T]) Get(data []T, rank, at int) error {
	return recordWith(rank, none, len(data)*sizeOf[T]()).endWith(w.core.Get(bufferAs(data, w.element), w.place(data, rank, at), nil))
}

// Iput is Put, with a request that completes when data may be changed.
func (w *Window[T]) Iput(data []T, rank, at int) (Request, error) {
	defer recordWith(rank, none, len(data)*sizeOf[T]()).end()
	var r comm.Request
	return started(w.core.Started(&r, w.core.Put(bufferAs(data, w.element), w.place(data, rank, at), &r)))
}

// Iget is Get, with a request that completes when data is filled.
func (w *Window[T]) Iget(data []T, rank, at int) (Request, error) {
	defer recordWith(rank, none, len(data)*sizeOf[T]()).end()
	var r comm.Request
	return started(w.core.Started(&r, w.core.Get(bufferAs(data, w.element), w.place(data, rank, at), &r)))
}

// PutView is Put for scattered elements. They land as those of the view shape lie in its slice,
// which lends nothing but that pattern.
func (w *Window[T]) PutView(data View, rank, at int, shape View) error {
	return w.copyView(w.core.Put, data, rank, at, shape)
}

// GetView is the Get that undoes a PutView.
func (w *Window[T]) GetView(data View, rank, at int, shape View) error {
	return w.copyView(w.core.Get, data, rank, at, shape)
}

func (w *Window[T]) copyView(move func(datatype.Buffer, rma.Place, *comm.Request) error, data View, rank, at int, shape View) error {
	defer recordWith(rank, none, bufferBytes(data.buf)).end()
	if err := cmp.Or(data.Err(), shape.Err()); err != nil {
		return locate(err)
	}
	if data.elementSize != sizeOf[T]() || shape.elementSize != sizeOf[T]() {
		return locate(mpierr.New(mpierr.Type, "the views must be of the window's elements, of type %v", reflect.TypeFor[T]()))
	}
	return located(move(data.buf, rma.Place{Rank: rank, Displacement: at, Count: shape.buf.Count, Type: shape.buf.Type}, nil))
}

// operands returns the type as which op sees the window's elements, and how many of it each one holds.
func (w *Window[T]) operands(op Op) (t *datatype.Type, each int, err error) {
	if w.element.Predefined() || op == Replace || op == NoOp {
		return w.element, 1, nil
	}
	return operandType[T](op)
}

// Accumulate combines data into a rank's slice with a predefined reduction. Each number is updated
// atomically, and one rank's accumulates take effect in order.
func (w *Window[T]) Accumulate(data []T, op Op, rank, at int) error {
	return w.accumulate(data, nil, false, op, rank, at)
}

// GetAccumulate is Accumulate that also fills old with what was there. With NoOp, data may be nil.
func (w *Window[T]) GetAccumulate(data, old []T, op Op, rank, at int) error {
	return w.accumulate(data, old, true, op, rank, at)
}

// accumulate reaches as many elements as the longer slice has.
func (w *Window[T]) accumulate(data, old []T, fetches bool, op Op, rank, at int) error {
	t, each, err := w.operands(op)
	if err != nil {
		return locate(err)
	}
	var u rma.Accumulation
	u.Op, u.Target = op.core, rma.Place{Rank: rank, Displacement: at, Count: max(len(data), len(old)) * each, Type: t}
	if u.Origin = elements(data, t, each); fetches {
		u.Result = elements(old, t, each)
	}
	return recordWith(rank, none, len(data)*sizeOf[T]()).endWith(w.core.Accumulate(&u, nil))
}

// FetchAndOp is GetAccumulate for one element. It waits for the old value, and so needs no flush.
func (w *Window[T]) FetchAndOp(value T, op Op, rank, at int) (old T, err error) {
	return w.exchange(value, old, false, op, rank, at)
}

// CompareAndSwap stores value in an integer or boolean element if that equals expected, atomically.
// It waits for what the element held, and returns that.
func (w *Window[T]) CompareAndSwap(expected, value T, rank, at int) (old T, err error) {
	return w.exchange(value, expected, true, Replace, rank, at)
}

func (w *Window[T]) exchange(value, expected T, compares bool, op Op, rank, at int) (old T, err error) {
	t, each, err := w.operands(op)
	if err != nil {
		return old, locate(err)
	}
	pair := &w.room
	if atomic.SwapUint32(&w.roomTaken, 1) != 0 {
		pair = new([2]T)
	}
	pair[0], pair[1] = value, expected
	var u rma.Accumulation
	u.Op, u.Target = op.core, rma.Place{Rank: rank, Displacement: at, Count: each, Type: t}
	if u.Origin, u.Result = elements(pair[:1], t, each), elements(pair[1:], t, each); compares {
		u.Compare = u.Result
	}
	var r comm.Request
	span := recordWith(rank, none, sizeOf[T]())
	if err = w.core.Accumulate(&u, &r); err == nil && !r.IsNull() {
		_, err = r.Wait()
	}
	if old = pair[1]; pair == &w.room {
		cpu.Release32(&w.roomTaken, 0)
	}
	return old, span.endWith(err)
}
