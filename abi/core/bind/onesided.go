package bind

import (
	"unsafe"

	"github.com/highball-mpi/highball/abi/core/arg"
	. "github.com/highball-mpi/highball/abi/standard"
	"github.com/highball-mpi/highball/internal/comm"
	"github.com/highball-mpi/highball/internal/datatype"
	"github.com/highball-mpi/highball/internal/mpierr"
	"github.com/highball-mpi/highball/internal/reduce"
	"github.com/highball-mpi/highball/internal/rma"
)

func place(rank, displacement, count int, t *datatype.Type) rma.Place {
	return rma.Place{Rank: rank, Displacement: displacement, Count: count, Type: t}
}

// AsAnytype passes a datatype handle on unchecked, since MPI_NO_OP ignores the origin's.
func AsAnytype(_ string, h handle) handle { return h }

// accumulating returns a stand-in for a program's own operation, which the window refuses.
func accumulating(op *opObject) *reduce.Op {
	if op.predefined == nil {
		return reduce.NewOp(nil, op.commutative)
	}
	return op.predefined
}

func MPI_Put(origin data, rank, at, count int, t *datatype.Type, w *window) error {
	return w.Put(origin, place(rank, at, count, t), nil)
}

func MPI_Rput(origin data, rank, at, count int, t *datatype.Type, w *window) (r comm.Request, err error) {
	return w.Started(&r, w.Put(origin, place(rank, at, count, t), &r))
}

func MPI_Get(result data, rank, at, count int, t *datatype.Type, w *window) error {
	return w.Get(result, place(rank, at, count, t), nil)
}

func MPI_Rget(result data, rank, at, count int, t *datatype.Type, w *window) (r comm.Request, err error) {
	return w.Started(&r, w.Get(result, place(rank, at, count, t), &r))
}

// The accumulates set their arguments field by field: a literal is built apart and then copied, which stalls the processor.

func accumulate(origin data, target rma.Place, op *opObject, w *window, r *comm.Request) error {
	var u rma.Accumulation
	u.Origin, u.Target, u.Op = origin, target, accumulating(op)
	return w.Accumulate(&u, r)
}

func MPI_Accumulate(origin data, rank, at, count int, t *datatype.Type, op *opObject, w *window) error {
	return accumulate(origin, place(rank, at, count, t), op, w, nil)
}

func MPI_Raccumulate(origin data, rank, at, count int, t *datatype.Type, op *opObject, w *window) (r comm.Request, err error) {
	return w.Started(&r, accumulate(origin, place(rank, at, count, t), op, w, &r))
}

func getAccumulate(origin address, count int, t handle, result data, target rma.Place, op *opObject, w *window, r *comm.Request) error {
	var u rma.Accumulation
	if u.Result, u.Target, u.Op = result, target, accumulating(op); u.Op != reduce.NoOp {
		u.Origin = AsData("origin_addr origin_count origin_datatype", origin, count, t)
	}
	return w.Accumulate(&u, r)
}

func MPI_Get_accumulate(origin address, originCount int, originType handle, result data, rank, at, count int, t *datatype.Type, op *opObject, w *window) error {
	return getAccumulate(origin, originCount, originType, result, place(rank, at, count, t), op, w, nil)
}

func MPI_Rget_accumulate(origin address, originCount int, originType handle, result data, rank, at, count int, t *datatype.Type, op *opObject, w *window) (r comm.Request, err error) {
	return w.Started(&r, getAccumulate(origin, originCount, originType, result, place(rank, at, count, t), op, w, &r))
}

// single returns one element for an operation on a rank. MPI_PROC_NULL needs none.
func single(name names, a address, t *datatype.Type, rank int) data {
	switch {
	case a >= arg.LowestAddress:
		return bufferAt(unsafe.Add(nil, a), 1, t)
	case rank == MPI_PROC_NULL:
		return data{Type: t}
	}
	return dataAt(name, a, 1, t)
}

func MPI_Fetch_and_op(origin, result address, t *datatype.Type, rank, at int, op *opObject, w *window) error {
	var u rma.Accumulation
	u.Target, u.Op = place(rank, at, 1, t), accumulating(op)
	if u.Result = single("result_addr", result, t, rank); u.Op != reduce.NoOp {
		u.Origin = single("origin_addr", origin, t, rank)
	}
	return w.Accumulate(&u, nil)
}

func MPI_Compare_and_swap(origin, compare, result address, t *datatype.Type, rank, at int, w *window) error {
	var u rma.Accumulation
	u.Target, u.Op = place(rank, at, 1, t), reduce.Replace
	u.Origin = single("origin_addr", origin, t, rank)
	u.Compare = single("compare_addr", compare, t, rank)
	u.Result = single("result_addr", result, t, rank)
	return w.Accumulate(&u, nil)
}

func MPI_Win_lock(kind, rank, assert int, w *window) error {
	if kind != MPI_LOCK_EXCLUSIVE && kind != MPI_LOCK_SHARED {
		return mpierr.New(mpierr.Locktype, "lock_type is neither MPI_LOCK_EXCLUSIVE nor MPI_LOCK_SHARED")
	}
	return w.Lock(rank, kind == MPI_LOCK_EXCLUSIVE, rma.Assertion(assert))
}
