// Package reduce holds MPI's reduction operations, and the kernels that compute them.
//
// A result depends on the operands and on the floating-point mode alone: never on the length or
// the alignment of a buffer, or on whether the processor has vector instructions. Integers wrap
// around. Logical operations take any non-zero value as true, and give 0 or 1.
//
// Where IEEE 754 leaves a choice, it is made once, for every width:
//   - Min and Max give the left operand if it is a NaN, or else the right one if that is.
//     So a NaN on any rank reaches the result. They order -0 before +0.
//   - Sum and Prod of two NaNs give the left one, made quiet. (The x87 keeps the larger payload.)
//   - MinLoc and MaxLoc prefer a NaN to any number. Between equal values (and -0 equals +0 here,
//     as the standard's formula has it), or two NaNs, the lower index wins.
package reduce

import (
	"github.com/highball-mpi/highball/internal/datatype"
	"github.com/highball-mpi/highball/internal/mpierr"
)

// An Op is a reduction operation. It is immutable, so threads may share it.
type Op struct {
	code        Code
	commutative bool
	user        func(in, inout datatype.Buffer)
}

// A Code stands for an operation in every process, in four bits. Users' operations all have the same.
type Code uint8

const (
	opSum Code = iota
	opProd
	opMin
	opMax
	opLogicalAnd
	opLogicalOr
	opLogicalXor
	opBitAnd
	opBitOr
	opBitXor
	opMinLoc
	opMaxLoc
	opReplace // this one and those after it have no kernels
	opNoOp
	opUser
)

// The predefined operations. Replace gives its left operand and NoOp its right: as in a
// user's function, the left is what comes in, and the right is what it is combined into.
var (
	Sum        = &Op{code: opSum, commutative: true}
	Prod       = &Op{code: opProd, commutative: true}
	Min        = &Op{code: opMin, commutative: true}
	Max        = &Op{code: opMax, commutative: true}
	LogicalAnd = &Op{code: opLogicalAnd, commutative: true}
	LogicalOr  = &Op{code: opLogicalOr, commutative: true}
	LogicalXor = &Op{code: opLogicalXor, commutative: true}
	BitAnd     = &Op{code: opBitAnd, commutative: true}
	BitOr      = &Op{code: opBitOr, commutative: true}
	BitXor     = &Op{code: opBitXor, commutative: true}
	MinLoc     = &Op{code: opMinLoc, commutative: true}
	MaxLoc     = &Op{code: opMaxLoc, commutative: true}
	Replace    = &Op{code: opReplace}
	NoOp       = &Op{code: opNoOp}
)

// NewOp returns a user's operation. fn must set inout to in op inout, and leave in as it is.
func NewOp(fn func(in, inout datatype.Buffer), commutative bool) *Op {
	return &Op{code: opUser, commutative: commutative, user: fn}
}

// Commutative reports whether the operands may change places.
func (op *Op) Commutative() bool { return op.commutative }

// User reports whether applying op runs a user's code.
func (op *Op) User() bool { return op.code == opUser }

// OneSided reports whether op is Replace or NoOp, which the standard allows in no collective.
func (op *Op) OneSided() bool { return op.code == opReplace || op.code == opNoOp }

// String returns the name of a predefined operation in C, such as MPI_SUM.
func (op *Op) String() string { return op.code.String() }

// Code returns op's code.
func (op *Op) Code() Code { return op.code }

// Op returns the predefined operation with this code.
func (c Code) Op() *Op { return predefined[c] }

var predefined = [opUser]*Op{Sum, Prod, Min, Max, LogicalAnd, LogicalOr, LogicalXor, BitAnd, BitOr, BitXor, MinLoc, MaxLoc, Replace, NoOp}

func (c Code) String() string {
	return [...]string{
		"MPI_SUM", "MPI_PROD", "MPI_MIN", "MPI_MAX", "MPI_LAND", "MPI_LOR", "MPI_LXOR", "MPI_BAND", "MPI_BOR", "MPI_BXOR",
		"MPI_MINLOC", "MPI_MAXLOC", "MPI_REPLACE", "MPI_NO_OP", "a user's operation", "an unknown operation",
	}[c%16]
}

// Check returns an error of class MPI_ERR_OP unless op is defined on t.
// A derived type has the operations of the one predefined type that it is built from.
func (op *Op) Check(t *datatype.Type) error {
	switch element := t.Uniform(); {
	case op.Suits(t), op.code >= opReplace, element == nil && t.Size() == 0:
		return nil
	case element == nil:
		return mpierr.New(mpierr.Op, "%v is not defined on a %v that mixes basic types; it needs a user's operation", op, t)
	}
	return mpierr.New(mpierr.Op, "%v is not defined on %v", op, t)
}

// Suits reports whether op is predefined, fit for a collective, and defined on t. It is the quick
// question: an operation that fails it may still pass Check.
func (op *Op) Suits(t *datatype.Type) bool {
	element := t.Uniform()
	return element != nil && defined[element.Category()]>>(op.code%16)&1 != 0
}

// Accumulates is Suits for a window, which takes Replace and NoOp too, and for a predefined type.
func (op *Op) Accumulates(element *datatype.Type) bool {
	return (defined[element.Category()]|1<<opReplace|1<<opNoOp)>>(op.code%16)&1 != 0
}

const (
	arithmetic = 1<<opSum | 1<<opProd
	ordering   = 1<<opMin | 1<<opMax
	logical    = 1<<opLogicalAnd | 1<<opLogicalOr | 1<<opLogicalXor
	bitwise    = 1<<opBitAnd | 1<<opBitOr | 1<<opBitXor
	onIntegers = arithmetic | ordering | bitwise | logical // more than the standard gives, as programs get from other MPIs
)

// defined holds the operations of each category, a bit for each code. It is never written.
var defined = [...]uint32{
	datatype.CategoryCInteger:       onIntegers,
	datatype.CategoryFortranInteger: onIntegers,
	datatype.CategoryMultiLanguage:  onIntegers,
	datatype.CategoryByte:           onIntegers,
	datatype.CategoryFloat:          arithmetic | ordering,
	datatype.CategoryComplex:        arithmetic,
	datatype.CategoryLogical:        logical,
	datatype.CategoryPair:           1<<opMinLoc | 1<<opMaxLoc,
}

// Apply sets dst to left op right, element by element. The three have one type, which has passed
// Check, and one count. dst may be left or right, but must not otherwise overlap them.
func (op *Op) Apply(dst, left, right datatype.Buffer) {
	t := dst.Type
	switch {
	case dst.Size() == 0:
	case op.code < opReplace && t.Predefined():
		op.Combine(t, dst.Pointer(0), left.Pointer(0), right.Pointer(0), dst.Count)
	case op.code < opReplace:
		op.applyDerived(dst, left, right)
	case op.code == opReplace:
		assign(dst, left)
	case op.code == opNoOp:
		assign(dst, right)
	default:
		op.applyUser(dst, left, right)
	}
}

func (op *Op) applyDerived(dst, left, right datatype.Buffer) {
	element := dst.Type.Uniform()
	size, position := element.Size(), 0
	dst.Type.VisitRuns(dst.Count, 0, dst.Size(), func(offset, length int) bool {
		if element.Dense() {
			op.Combine(element, dst.Pointer(offset), left.Pointer(offset), right.Pointer(offset), length/size)
			return true
		}
		// A pair with padding may straddle runs, so take each in the run where it begins.
		for i := (size - position%size) % size; i < length; i += size {
			op.Combine(element, dst.Pointer(offset+i), left.Pointer(offset+i), right.Pointer(offset+i), 1)
		}
		position += length
		return true
	})
}

// userScratch bounds the memory with which a user's operation gets its result into the left operand.
const userScratch = 32 << 10

func (op *Op) applyUser(dst, left, right datatype.Buffer) {
	if !same(dst, left) || same(dst, right) {
		assign(dst, right)
		op.user(left, dst)
		return
	}
	if op.commutative {
		op.user(right, dst)
		return
	}
	extent := dst.Type.Extent()
	step := min(dst.Count, max(1, userScratch/max(extent, -extent, 1)))
	scratch := datatype.NewBuffer(dst.Type, step)
	for first := 0; first < dst.Count; first += step {
		n := min(step, dst.Count-first)
		result := scratch.Slice(0, n)
		datatype.Copy(result, right.Slice(first, n))
		op.user(left.Slice(first, n), result)
		datatype.Copy(dst.Slice(first, n), result)
	}
}

func assign(dst, src datatype.Buffer) {
	if !same(dst, src) {
		datatype.Copy(dst, src)
	}
}

func same(a, b datatype.Buffer) bool { return a.Start() == b.Start() }
