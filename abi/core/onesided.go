package main

import (
	"github.com/highball-mpi/highball/internal/comm"
	"github.com/highball-mpi/highball/internal/datatype"
	"github.com/highball-mpi/highball/internal/group"
	"github.com/highball-mpi/highball/internal/mpierr"
	"github.com/highball-mpi/highball/internal/reduce"
	"github.com/highball-mpi/highball/internal/rma"
)

func place(rank, displacement, count int, t *datatype.Type) rma.Place {
	return rma.Place{Rank: rank, Displacement: displacement, Count: count, Type: t}
}

// asAnytype leaves the check until it is known whether the type matters.
func asAnytype(_ string, h handle) handle { return h }

// accumulating returns a stand-in for a program's own operation, which the window refuses.
func accumulating(op *opObject) *reduce.Op {
	if op.predefined == nil {
		return reduce.NewOp(nil, op.commutative)
	}
	return op.predefined
}

func mpiPut(origin data, rank, at, count int, t *datatype.Type, w *window) error {
	return w.Put(origin, place(rank, at, count, t), nil)
}

func mpiRput(origin data, rank, at, count int, t *datatype.Type, w *window) (r comm.Request, err error) {
	return w.Started(&r, w.Put(origin, place(rank, at, count, t), &r))
}

func mpiGet(result data, rank, at, count int, t *datatype.Type, w *window) error {
	return w.Get(result, place(rank, at, count, t), nil)
}

func mpiRget(result data, rank, at, count int, t *datatype.Type, w *window) (r comm.Request, err error) {
	return w.Started(&r, w.Get(result, place(rank, at, count, t), &r))
}

func mpiAccumulate(origin data, rank, at, count int, t *datatype.Type, op *opObject, w *window) error {
	return w.Accumulate(&rma.Accumulation{Origin: origin, Op: accumulating(op), Target: place(rank, at, count, t)}, nil)
}

func mpiRaccumulate(origin data, rank, at, count int, t *datatype.Type, op *opObject, w *window) (r comm.Request, err error) {
	return w.Started(&r, w.Accumulate(&rma.Accumulation{Origin: origin, Op: accumulating(op), Target: place(rank, at, count, t)}, &r))
}

func getAccumulate(origin address, count int, t handle, result data, target rma.Place, op *opObject) *rma.Accumulation {
	o := &rma.Accumulation{Result: result, Op: accumulating(op), Target: target}
	if o.Op != reduce.NoOp {
		o.Origin = asData("origin_addr origin_count origin_datatype", origin, count, t)
	}
	return o
}

func mpiGetAccumulate(origin address, originCount int, originType handle, result data, rank, at, count int, t *datatype.Type, op *opObject, w *window) error {
	return w.Accumulate(getAccumulate(origin, originCount, originType, result, place(rank, at, count, t), op), nil)
}

func mpiRgetAccumulate(origin address, originCount int, originType handle, result data, rank, at, count int, t *datatype.Type, op *opObject, w *window) (r comm.Request, err error) {
	return w.Started(&r, w.Accumulate(getAccumulate(origin, originCount, originType, result, place(rank, at, count, t), op), &r))
}

// single returns one element for an operation on a rank. MPI_PROC_NULL needs none.
func single(name names, a address, t *datatype.Type, rank int) data {
	if rank == MPI_PROC_NULL {
		return data{Type: t}
	}
	return dataAt(name, a, 1, t)
}

func mpiFetchAndOp(origin, result address, t *datatype.Type, rank, at int, op *opObject, w *window) error {
	o := rma.Accumulation{Result: single("result_addr", result, t, rank), Op: accumulating(op), Target: place(rank, at, 1, t)}
	if o.Op != reduce.NoOp {
		o.Origin = single("origin_addr", origin, t, rank)
	}
	return w.Accumulate(&o, nil)
}

func mpiCompareAndSwap(origin, compare, result address, t *datatype.Type, rank, at int, w *window) error {
	return w.Accumulate(&rma.Accumulation{
		Op: reduce.Replace, Target: place(rank, at, 1, t),
		Origin: single("origin_addr", origin, t, rank), Compare: single("compare_addr", compare, t, rank), Result: single("result_addr", result, t, rank),
	}, nil)
}

func mpiWinFence(assert int, w *window) error { return w.Fence(rma.Assertion(assert)) }
func mpiWinComplete(w *window) error          { return w.Complete() }
func mpiWinWait(w *window) error              { return w.Wait() }
func mpiWinTest(w *window) (bool, error)      { return w.Test() }

func mpiWinStart(g *group.Group, assert int, w *window) error {
	return w.Start(g, rma.Assertion(assert))
}
func mpiWinPost(g *group.Group, assert int, w *window) error { return w.Post(g, rma.Assertion(assert)) }

func mpiWinLock(kind, rank, assert int, w *window) error {
	if kind != MPI_LOCK_EXCLUSIVE && kind != MPI_LOCK_SHARED {
		return mpierr.New(mpierr.Locktype, "lock_type is neither MPI_LOCK_EXCLUSIVE nor MPI_LOCK_SHARED")
	}
	return w.Lock(rank, kind == MPI_LOCK_EXCLUSIVE, rma.Assertion(assert))
}

func mpiWinUnlock(rank int, w *window) error     { return w.Unlock(rank) }
func mpiWinLockAll(assert int, w *window) error  { return w.LockAll(rma.Assertion(assert)) }
func mpiWinUnlockAll(w *window) error            { return w.UnlockAll() }
func mpiWinFlush(rank int, w *window) error      { return w.Flush(rank, false) }
func mpiWinFlushLocal(rank int, w *window) error { return w.Flush(rank, true) }
func mpiWinFlushAll(w *window) error             { return w.FlushAll(false) }
func mpiWinFlushLocalAll(w *window) error        { return w.FlushAll(true) }
func mpiWinSync(w *window) error                 { return w.Sync() }
