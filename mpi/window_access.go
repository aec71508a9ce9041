package mpi

import (
	"cmp"
	"reflect"
	"unsafe"

	"github.com/highball-mpi/highball/internal/memcopy"
	"github.com/highball-mpi/highball/internal/mpierr"
	"github.com/highball-mpi/highball/internal/reduce"
	"github.com/highball-mpi/highball/internal/rma"
)

// The operations that only accumulates have.
var (
	Replace = Op{core: reduce.Replace} // stores the origin's element
	NoOp    = Op{core: reduce.NoOp}    // leaves the target's, for an atomic read
)

func (w *Window[T]) copying(kind rma.Kind, data []T, rank, at int) *rma.Operation {
	buf := bufferAs(data, w.element)
	return &rma.Operation{Kind: kind, Origin: buf, Result: buf, Target: rma.Place{Rank: rank, Displacement: at, Count: buf.Count, Type: buf.Type}}
}

// Put copies data into a rank's slice, from index at on.
func (w *Window[T]) Put(data []T, rank, at int) error {
	defer recordWith(rank, none, len(data)*sizeOf[T]()).end()
	if memory := w.core.Mapped(rank, at, len(data)*sizeOf[T]()); memory != nil {
		memcopy.Move(memory, bytesOf(data))
		return nil
	}
	return located(w.core.Do(w.copying(rma.Put, data, rank, at)))
}

// Get fills data from a rank's slice, from index at on.
func (w *Window[T]) Get(data []T, rank, at int) error {
	defer recordWith(rank, none, len(data)*sizeOf[T]()).end()
	if memory := w.core.Mapped(rank, at, len(data)*sizeOf[T]()); memory != nil {
		memcopy.Move(bytesOf(data), memory)
		return nil
	}
	return located(w.core.Do(w.copying(rma.Get, data, rank, at)))
}

// Iput is Put, with a request that completes when data may be changed.
func (w *Window[T]) Iput(data []T, rank, at int) (Request, error) {
	defer recordWith(rank, none, len(data)*sizeOf[T]()).end()
	return started(w.core.Start(w.copying(rma.Put, data, rank, at)))
}

// Iget is Get, with a request that completes when data is filled.
func (w *Window[T]) Iget(data []T, rank, at int) (Request, error) {
	defer recordWith(rank, none, len(data)*sizeOf[T]()).end()
	return started(w.core.Start(w.copying(rma.Get, data, rank, at)))
}

// PutView is Put for scattered elements. They land as those of the view shape lie in its slice,
// which lends nothing but that pattern.
func (w *Window[T]) PutView(data View, rank, at int, shape View) error {
	return w.copyView(rma.Put, data, rank, at, shape)
}

// GetView is the Get that undoes a PutView.
func (w *Window[T]) GetView(data View, rank, at int, shape View) error {
	return w.copyView(rma.Get, data, rank, at, shape)
}

func (w *Window[T]) copyView(kind rma.Kind, data View, rank, at int, shape View) error {
	defer recordWith(rank, none, bufferBytes(data.buf)).end()
	if err := cmp.Or(data.Err(), shape.Err()); err != nil {
		return locate(err)
	}
	if data.elementSize != sizeOf[T]() || shape.elementSize != sizeOf[T]() {
		return locate(mpierr.New(mpierr.Type, "the views must be of the window's elements, of type %v", reflect.TypeFor[T]()))
	}
	target := rma.Place{Rank: rank, Displacement: at, Count: shape.buf.Count, Type: shape.buf.Type}
	return located(w.core.Do(&rma.Operation{Kind: kind, Origin: data.buf, Result: data.buf, Target: target}))
}

// combining describes an accumulate of as many elements as the longer slice has.
func (w *Window[T]) combining(o *rma.Operation, data, old []T, op Op, rank, at int) error {
	t, each, err := operandType[T](op)
	if op == Replace || op == NoOp {
		t, each, err = w.element, 1, nil
	}
	if err != nil {
		return err
	}
	o.Op, o.Target = op.core, rma.Place{Rank: rank, Displacement: at, Count: max(len(data), len(old)) * each, Type: t}
	o.Origin, o.Result = bufferAs(data, t), bufferAs(old, t)
	o.Origin.Count *= each
	o.Result.Count *= each
	return nil
}

// Accumulate combines data into a rank's slice with a predefined reduction. Each number is updated
// atomically, and one rank's accumulates take effect in order.
func (w *Window[T]) Accumulate(data []T, op Op, rank, at int) error {
	defer recordWith(rank, none, len(data)*sizeOf[T]()).end()
	o := rma.Operation{Kind: rma.Accumulate}
	if err := w.combining(&o, data, nil, op, rank, at); err != nil {
		return locate(err)
	}
	return located(w.core.Do(&o))
}

// GetAccumulate is Accumulate that also fills old with what was there. With NoOp, data may be nil.
func (w *Window[T]) GetAccumulate(data, old []T, op Op, rank, at int) error {
	defer recordWith(rank, none, len(data)*sizeOf[T]()).end()
	o := rma.Operation{Kind: rma.GetAccumulate}
	if err := w.combining(&o, data, old, op, rank, at); err != nil {
		return locate(err)
	}
	return located(w.core.Do(&o))
}

// FetchAndOp is GetAccumulate for one element. It waits for the old value, and so needs no flush.
func (w *Window[T]) FetchAndOp(value T, op Op, rank, at int) (old T, err error) {
	defer recordWith(rank, none, sizeOf[T]()).end()
	if size := sizeOf[T](); size <= 8 && w.element.Predefined() {
		var word uint64
		*(*T)(unsafe.Pointer(&word)) = value
		if word, ok := w.core.FetchWord(rank, at, op.core, w.element, word); ok {
			return *(*T)(unsafe.Pointer(&word)), nil
		}
	}
	return w.exchange(rma.GetAccumulate, value, old, op, rank, at)
}

// CompareAndSwap stores value in an integer or boolean element if that equals expected, atomically.
// It waits for what the element held, and returns that.
func (w *Window[T]) CompareAndSwap(expected, value T, rank, at int) (old T, err error) {
	defer recordWith(rank, none, sizeOf[T]()).end()
	return w.exchange(rma.CompareAndSwap, value, expected, Replace, rank, at)
}

func (w *Window[T]) exchange(kind rma.Kind, value, expected T, op Op, rank, at int) (old T, err error) {
	values, o := []T{value, expected}, rma.Operation{Kind: kind}
	if err := w.combining(&o, values[:1], values[1:], op, rank, at); err != nil {
		return old, locate(err)
	}
	o.Compare = o.Result
	r, err := w.core.Start(&o)
	if err == nil {
		_, err = r.Wait()
	}
	return values[1], located(err)
}
