package bind

import (
	"math"
	"runtime"
	"sync/atomic"

	"github.com/highball-mpi/highball/abi/core/handles"
	"github.com/highball-mpi/highball/abi/core/program"
	. "github.com/highball-mpi/highball/abi/standard"
	"github.com/highball-mpi/highball/internal/comm"
	"github.com/highball-mpi/highball/internal/datatype"
	"github.com/highball-mpi/highball/internal/reduce"
)

// An opObject is a predefined operation, or a function of the program's.
type opObject struct {
	predefined  *reduce.Op
	function    program.Callback
	commutative bool
	latest      atomic.Pointer[boundOp]
}

// A boundOp is a program's function together with the datatype handle that it is given.
// The engine knows types, but not the handles by which a call named them.
type boundOp struct {
	datatype *typeObject
	op       *reduce.Op
}

// A Reduction is an operation that suits its datatype, or nil on a rank that takes no part.
type Reduction = *reduce.Op

var ops = handles.Table[*opObject]{Kind: handles.Op, IndexBits: handles.ObjectBits}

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

func PeekOp(h handle) *opObject {
	if i := h - MPI_OP_NULL; i < handle(len(predefinedOps)) && predefinedOps[i].predefined != nil {
		return &predefinedOps[i]
	}
	return nil
}

func AsOp(name string, h handle) *opObject {
	if op := PeekOp(h); op != nil {
		return op
	}
	return ops.Get(name, h)
}

func PutOp(to *handle, op *opObject) { *to = ops.Add(op) }

func PeekReduction(h, _ handle) *reduce.Op {
	if op := PeekOp(h); op != nil {
		return op.predefined
	}
	return nil
}

func AsReduction(_ names, h, t handle) *reduce.Op {
	op := AsOp("op", h)
	if op.predefined != nil {
		return op.predefined
	}
	object, bound := AsDatatype("datatype", t), op.latest.Load()
	if bound == nil || bound.datatype != object {
		apply := func(in, inout datatype.Buffer) { op.apply(in, inout, object, t) }
		bound = &boundOp{object, reduce.NewOp(apply, op.commutative)}
		op.latest.Store(bound)
	}
	return bound.op
}

// apply calls the program's function, more than once if an int cannot hold the count.
// The reduction named object by t.
func (op *opObject) apply(in, inout datatype.Buffer, object *typeObject, t handle) {
	if object.predefined == 0 {
		t = lentTypes.Borrow(object, t)
		defer lentTypes.GiveBack(object)
	}
	most := in.Count
	if !op.function.Large() {
		most = math.MaxInt32
	}
	for first := 0; first < in.Count; first += most {
		count := min(in.Count-first, most)
		op.function.Reduce(in.Slice(first, count).Start(), inout.Slice(first, count).Start(), count, t)
	}
	runtime.KeepAlive(in) // Go's scratch buffers are on the heap, where they stay while they are alive
	runtime.KeepAlive(inout)
}

func MPI_Op_create(function program.Callback, commutative bool) (*opObject, error) {
	return &opObject{function: function, commutative: commutative}, nil
}

func MPI_Op_free(h *handle) error {
	ops.Free("op", h)
	return nil
}

func MPI_Op_commutative(op *opObject) (bool, error) {
	if op.predefined != nil {
		return op.predefined.Commutative(), nil
	}
	return op.commutative, nil
}

func MPI_Reduce_local(in, inout data, op *reduce.Op) error {
	return comm.ReduceLocal(in, inout, op)
}
