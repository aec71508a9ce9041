package main

import (
	"sync/atomic"

	"github.com/highball-mpi/highball/internal/comm"
	"github.com/highball-mpi/highball/internal/datatype"
	"github.com/highball-mpi/highball/internal/reduce"
)

// An opObject is a predefined operation, or a function of the program's.
type opObject struct {
	predefined  *reduce.Op
	function    callback
	commutative bool
	latest      atomic.Pointer[boundOp]
}

// A boundOp is a program's function together with the datatype handle that it is given.
// The engine knows types, but not the handles by which a call named them.
type boundOp struct {
	datatype *typeObject
	op       *reduce.Op
}

var ops = table[*opObject]{kind: opKind, indexBits: objectBits}

var predefinedOps = [...]opObject{
	MPI_SUM - MPI_OP_NULL:     {predefined: reduce.Sum},
	MPI_MIN - MPI_OP_NULL:     {predefined: reduce.Min},
	MPI_MAX - MPI_OP_NULL:     {predefined: reduce.Max},
	MPI_PROD - MPI_OP_NULL:    {predefined: reduce.Prod},
	MPI_BAND - MPI_OP_NULL:    {predefined: reduce.BitAnd},
	MPI_BOR - MPI_OP_NULL:     {predefined: reduce.BitOr},
	MPI_BXOR - MPI_OP_NULL:    {predefined: reduce.BitXor},
	MPI_LAND - MPI_OP_NULL:    {predefined: reduce.LogicalAnd},
	MPI_LOR - MPI_OP_NULL:     {predefined: reduce.LogicalOr},
	MPI_LXOR - MPI_OP_NULL:    {predefined: reduce.LogicalXor},
	MPI_MINLOC - MPI_OP_NULL:  {predefined: reduce.MinLoc},
	MPI_MAXLOC - MPI_OP_NULL:  {predefined: reduce.MaxLoc},
	MPI_REPLACE - MPI_OP_NULL: {predefined: reduce.Replace},
	MPI_NO_OP - MPI_OP_NULL:   {predefined: reduce.NoOp},
}

func asOp(name string, h handle) *opObject {
	if i := h - MPI_OP_NULL; i < handle(len(predefinedOps)) && predefinedOps[i].predefined != nil {
		return &predefinedOps[i]
	}
	return ops.get(name, h).value
}

func putOp(to *handle, op *opObject) { *to = ops.add(op) }

func asReduction(_ names, h, t handle) *reduce.Op {
	op := asOp("op", h)
	if op.predefined != nil {
		return op.predefined
	}
	object, bound := asDatatype("datatype", t), op.latest.Load()
	if bound == nil || bound.datatype != object {
		apply := func(in, inout datatype.Buffer) { op.function.reduce(in, inout, object, t) }
		bound = &boundOp{object, reduce.NewOp(apply, op.commutative)}
		op.latest.Store(bound)
	}
	return bound.op
}

func mpiOpCreate(function callback, commutative bool) (*opObject, error) {
	return &opObject{function: function, commutative: commutative}, nil
}

func mpiOpFree(h *handle) error {
	ops.remove(ops.get("op", *h))
	*h = MPI_OP_NULL
	return nil
}

func mpiOpCommutative(op *opObject) (bool, error) {
	if op.predefined != nil {
		return op.predefined.Commutative(), nil
	}
	return op.commutative, nil
}

func mpiReduceLocal(in, inout data, op *reduce.Op) error {
	return comm.ReduceLocal(in, inout, op)
}
