package reduce

import (
	"bytes"
	"fmt"
	"math/rand/v2"
	"slices"
	"testing"
	"unsafe"

	"github.com/highball-mpi/highball/internal/datatype"
)

var arithmeticOps = []*Op{Sum, Prod, Min, Max, LogicalAnd, LogicalOr, LogicalXor, BitAnd, BitOr, BitXor, MinLoc, MaxLoc}

// eachKernel runs test on every predefined type and operation that go together, with packed operands.
func eachKernel(t *testing.T, test func(t *testing.T, op *Op, typ *datatype.Type, left, right []byte)) {
	seen := map[datatype.Basic]bool{}
	for _, typ := range datatype.AllPredefined() {
		if typ.Basic() == datatype.Opaque {
			continue
		}
		count := choose(seen[typ.Basic()] || typ.Category() == datatype.CategoryByte, 170, 2003)
		seen[typ.Basic()] = typ.Category() != datatype.CategoryByte && typ.Category() != datatype.CategoryLogical
		r := rand.New(rand.NewPCG(uint64(typ.Basic()), 1))
		left, right := randomElements(r, typ, count), randomElements(r, typ, count)
		for _, op := range arithmeticOps {
			if op.Check(typ) == nil {
				t.Run(fmt.Sprint(typ, "/", op), func(t *testing.T) { test(t, op, typ, left, right) })
			}
		}
	}
}

func randomElements(r *rand.Rand, typ *datatype.Type, count int) (stream []byte) {
	o := oracleFor(typ)
	for range count {
		stream = append(stream, o.random(r)...)
	}
	return stream
}

// place unpacks a stream into memory that is off its alignment by skew, with a margin around it.
func place(typ *datatype.Type, stream []byte, skew int) (datatype.Buffer, []byte) {
	count := len(stream) / typ.Size()
	memory := bytes.Repeat([]byte{0xa5}, count*typ.Extent()+128)
	b := datatype.At(unsafe.Pointer(&memory[0]), count, typ).Shift(32 + skew)
	b.Unpack(stream, 0)
	return b, memory
}

func packed(b datatype.Buffer) []byte {
	stream := make([]byte, b.Size())
	b.Pack(stream, 0)
	return stream
}

func plainResult(op *Op, typ *datatype.Type, left, right []byte) []byte {
	l, _ := place(typ, left, 0)
	r, _ := place(typ, right, 0)
	dst := datatype.NewBuffer(typ, l.Count)
	portable[typ.Basic()][op.code](dst.Pointer(0), l.Pointer(0), r.Pointer(0), l.Count)
	return packed(dst)
}

func TestPlainKernelsAreExact(t *testing.T) {
	eachKernel(t, func(t *testing.T, op *Op, typ *datatype.Type, left, right []byte) {
		o, size, results := oracleFor(typ), typ.Size(), plainResult(op, typ, left, right)
		for i := 0; i < len(left); i += size {
			a, b, got := left[i:i+size], right[i:i+size], results[i:i+size]
			want := o.apply(op, a, b)
			if op == Sum || op == Prod {
				got, want = o.canonical(got), o.canonical(want)
			}
			if !bytes.Equal(got, want) {
				t.Fatalf("%x and %x give %x, want %x", a, b, got, want)
			}
		}
	})
}

func TestApplyGivesThePlainKernelsBits(t *testing.T) {
	eachKernel(t, func(t *testing.T, op *Op, typ *datatype.Type, left, right []byte) {
		results := plainResult(op, typ, left, right)
		for _, count := range []int{0, 1, 2, 3, 5, 8, 15, 16, 17, 33, 63, 64, 65, 127, 128, 161, len(left) / typ.Size()} {
			size := count * typ.Size()
			for skew, target := range []string{"apart", "left", "right"} {
				l, leftMemory := place(typ, left[:size], skew)
				r, rightMemory := place(typ, right[:size], 7*skew)
				dst, memory := place(typ, make([]byte, size), count%32)
				switch target {
				case "left":
					dst, memory = l, leftMemory
				case "right":
					dst, memory = r, rightMemory
				}
				op.Apply(dst, l, r)
				if _, want := place(typ, results[:size], int(dst.Start()-uintptr(unsafe.Pointer(&memory[0])))-32); !bytes.Equal(memory, want) {
					t.Fatalf("%d elements, result %s: wrong data, or a write outside it", count, target)
				}
			}
		}
	})
}

func TestEveryFloatModeGivesThePlainKernelsBits(t *testing.T) {
	eachKernel(t, func(t *testing.T, op *Op, typ *datatype.Type, left, right []byte) {
		for _, mode := range append(slices.Clone(roundingModes[1:]), FloatMode{flushing}) {
			mode.Run(func() {
				l, _ := place(typ, left, 0)
				r, _ := place(typ, right, 0)
				if op.Apply(l, l, r); !bytes.Equal(packed(l), plainResult(op, typ, left, right)) {
					t.Errorf("the bits differ in mode %#x", mode.changed)
				}
			})
		}
	})
}

func BenchmarkApply(b *testing.B) {
	for _, op := range []*Op{Sum, Max} {
		for _, count := range []int{1, 8, 1024, 131072} {
			b.Run(fmt.Sprint(op, "/", count), func(b *testing.B) {
				x, y := datatype.NewBuffer(datatype.Float64, count), datatype.NewBuffer(datatype.Float64, count)
				b.SetBytes(int64(x.Size()))
				for b.Loop() {
					op.Apply(x, x, y)
				}
			})
		}
	}
}
