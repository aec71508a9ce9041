package reduce

import (
	"bytes"
	"errors"
	"math/rand/v2"
	"slices"
	"testing"
	"unsafe"

	"github.com/highball-mpi/highball/internal/datatype"
	"github.com/highball-mpi/highball/internal/mpierr"
)

func over[T any](values []T, typ *datatype.Type) datatype.Buffer {
	return datatype.At(unsafe.Pointer(&values[0]), len(values), typ)
}

func must(t *datatype.Type, err error) *datatype.Type {
	if err != nil {
		panic(err)
	}
	return t
}

func TestWhichTypesHaveWhichOperations(t *testing.T) {
	arithmetic, ordering, logical := arithmeticOps[:2], arithmeticOps[2:4], arithmeticOps[4:7]
	for typ, want := range map[*datatype.Type][]*Op{
		datatype.Unsigned:   arithmeticOps[:10],
		datatype.Char:       arithmeticOps[:10],
		datatype.Aint:       arithmeticOps[:10],
		datatype.Integer:    arithmeticOps[:10],
		datatype.Real16:     slices.Concat(arithmetic, ordering),
		datatype.Complex:    arithmetic,
		datatype.Bool:       logical,
		datatype.Logical8:   logical,
		datatype.Byte:       arithmeticOps[:10],
		datatype.TwoReal:    {MinLoc, MaxLoc},
		datatype.Packed:     nil,
		datatype.Character:  arithmeticOps[:10],
		datatype.WChar:      nil,
		datatype.TwoComplex: nil,

		must(datatype.Vector(2, 1, 3, datatype.Complex)):                                               arithmetic,
		must(datatype.Struct([]int{1, 1}, []int{0, 8}, []*datatype.Type{datatype.Long, datatype.Int})): nil,
	} {
		for _, op := range arithmeticOps {
			if err := op.Check(typ); (err == nil) != slices.Contains(want, op) || err != nil && !errors.Is(err, mpierr.Op) {
				t.Errorf("%v on %v: %v", op, typ, err)
			}
		}
		if err := errors.Join(Replace.Check(typ), NoOp.Check(typ), NewOp(nil, false).Check(typ)); err != nil {
			t.Error(err)
		}
	}
}

func TestDerivedTypesAreReducedInPlace(t *testing.T) {
	r := rand.New(rand.NewPCG(1, 1))
	for element, op := range map[*datatype.Type]*Op{
		datatype.Int: Sum, datatype.Complex128: Prod, datatype.TwoInt: MaxLoc, datatype.ShortInt: MinLoc, datatype.DoubleInt: MaxLoc,
	} {
		tight := must(datatype.Resized(element, 0, element.TrueExtent()))
		for _, typ := range []*datatype.Type{
			must(datatype.Dup(element)),
			must(datatype.Contiguous(21, tight)),
			must(datatype.Vector(3, 19, 23, element)),
			must(datatype.Indexed([]int{2, 1, 3}, []int{7, 0, 2}, element)),
		} {
			count := 3 * typ.Size() / element.Size()
			left, right := randomElements(r, element, count), randomElements(r, element, count)
			a, _ := place(typ, left, 0)
			b, memory := place(typ, right, 0)
			op.Apply(b, a, b)
			if _, want := place(typ, plainResult(op, element, left, right), 0); !bytes.Equal(memory, want) {
				t.Errorf("%v on %v: wrong data, or a write to a gap", op, typ)
			}
			if n := testing.AllocsPerRun(3, func() { op.Apply(b, a, b) }); n != 0 {
				t.Errorf("%v on %v: %v allocations", op, typ, n)
			}
		}
	}
}

func TestOperandsKeepTheirSides(t *testing.T) {
	userOp := func(f func(a, b int32) int32, commutative bool) *Op {
		return NewOp(func(in, inout datatype.Buffer) {
			_, a, b := operands[int32](in.Pointer(0), in.Pointer(0), inout.Pointer(0), in.Count)
			for i := range b {
				b[i] = f(a[i], b[i])
			}
		}, commutative)
	}
	subtract, add := func(a, b int32) int32 { return a - b }, func(a, b int32) int32 { return a + b }
	for op, f := range map[*Op]func(a, b int32) int32{
		userOp(subtract, false): subtract,
		userOp(add, true):       add,
		Replace:                 func(a, _ int32) int32 { return a },
		NoOp:                    func(_, b int32) int32 { return b },
	} {
		const count = userScratch/2 + 1
		for target := range 3 {
			var values [3][count]int32
			for i := range int32(count) {
				values[1][i], values[2][i] = 5*i, i+1
			}
			want := values
			for i := range count {
				want[target][i] = f(values[1][i], values[2][i])
			}
			op.Apply(over(values[target][:], datatype.Int), over(values[1][:], datatype.Int), over(values[2][:], datatype.Int))
			if values != want {
				t.Errorf("%v, commutative %t, into buffer %d: wrong result, or a changed operand", op, op.Commutative(), target)
			}
		}
	}
}
