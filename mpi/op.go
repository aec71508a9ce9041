package mpi

import (
	"reflect"
	"unsafe"

	"github.com/highball-mpi/highball/internal/datatype"
	"github.com/highball-mpi/highball/internal/mpierr"
	"github.com/highball-mpi/highball/internal/reduce"
)

// An Op is a reduction: an associative way to combine two elements into one.
type Op struct {
	core    *reduce.Op
	element reflect.Type // of a Go function's operands
}

// The predefined reductions. On an array, or a struct whose fields are all of one kind, they
// work field by field. Floating-point results have the same bits on every rank.
var (
	Sum  = Op{core: reduce.Sum}  // numbers
	Prod = Op{core: reduce.Prod} // numbers
	Min  = Op{core: reduce.Min}  // integers and floats
	Max  = Op{core: reduce.Max}  // integers and floats

	And = Op{core: reduce.LogicalAnd} // booleans, and integers taken as such
	Or  = Op{core: reduce.LogicalOr}  // likewise
	Xor = Op{core: reduce.LogicalXor} // likewise

	BitAnd = Op{core: reduce.BitAnd} // integers
	BitOr  = Op{core: reduce.BitOr}  // integers
	BitXor = Op{core: reduce.BitXor} // integers
)

// OpFunc makes a reduction of an associative function, whose first operand always comes from
// lower ranks than its second. The function runs inside a call to this package, and must not
// make one itself.
func OpFunc[T any](combine func(a, b T) T) Op { return newOp(combine, false) }

// CommutativeOpFunc is OpFunc for a function whose operands may be swapped, which allows
// faster algorithms.
func CommutativeOpFunc[T any](combine func(a, b T) T) Op { return newOp(combine, true) }

func newOp[T any](combine func(a, b T) T, commutative bool) Op {
	if combine == nil {
		return Op{}
	}
	return Op{element: reflect.TypeFor[T](), core: reduce.NewOp(func(in, inout datatype.Buffer) {
		left, right := sliceOf[T](in), sliceOf[T](inout)
		for i := range right {
			right[i] = combine(left[i], right[i])
		}
	}, commutative)}
}

func sliceOf[T any](buf datatype.Buffer) []T {
	return unsafe.Slice((*T)(buf.Pointer(0)), buf.Count)
}

// operandType returns the datatype as which op sees the elements of a []T, and how many of it
// each one holds.
func operandType[T any](op Op) (*datatype.Type, int, error) {
	t, goType := typeOf[T](), reflect.TypeFor[T]()
	switch {
	case op.element != nil && op.element != goType:
		return nil, 0, mpierr.New(mpierr.Op, "the reduction combines values of type %v, but the elements are of type %v", op.element, goType)
	case t == nil:
		return nil, 0, errElement[T]()
	case t.Predefined() || op.element != nil:
		return t, 1, nil
	}
	if c := compositeOf(goType); c.scalar != nil {
		return c.scalar, sizeOf[T]() / c.scalar.Size(), nil
	}
	return nil, 0, mpierr.New(mpierr.Op, "a predefined reduction cannot combine the mixed fields of %v: use OpFunc", goType)
}
