package reduce

import (
	"bytes"
	"encoding/binary"
	"math"
	"math/rand/v2"
	"os"
	"testing"
	"unsafe"

	"golang.org/x/sys/unix"

	"github.com/highball-mpi/highball/internal/datatype"
)

// The target differs from both, as if a put had come since the old value was read.
func TestStoreChangedWritesOnlyTheElementsThatDiffer(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	for _, size := range []int{2, 4, 8} {
		for count := 1; count < 100; count++ {
			old, updated := make([]byte, count*size), make([]byte, count*size)
			for range count / 2 {
				updated[random.IntN(len(updated))] = 1
			}
			got, want := bytes.Repeat([]byte{9}, len(old)), bytes.Repeat([]byte{9}, len(old))
			done := StoreChanged(unsafe.Pointer(&got[0]), old, updated, size)
			for at := 0; at < done; at += size {
				if element := updated[at : at+size]; !bytes.Equal(element, old[at:at+size]) {
					copy(want[at:], element)
				}
			}
			if !bytes.Equal(got, want) || storeChangedKernel(size) != nil && len(old)-done >= vectorSize {
				t.Fatalf("%d elements of %d bytes: did %d bytes, giving %v, want %v", count, size, done, got, want)
			}
		}
	}
}

// Random elements have so many NaNs that few runs of them are all numbers.
func TestUpdateOrdersRunsOfNumbers(t *testing.T) {
	random := rand.New(rand.NewPCG(3, 4))
	values := []float64{-3, -1, math.Copysign(0, -1), 0, 5e-324, 1e-323, 1, 2, math.Inf(1), math.NaN(), -math.NaN()}
	for _, op := range []*Op{Min, Max} {
		for round := 0; round < 8000 && op.UpdateKernel(datatype.Float64) != nil; round++ {
			var left, right []byte
			for i := range 64 {
				a, b := random.NormFloat64(), random.NormFloat64()
				if i == round%80 {
					a, b = values[random.IntN(len(values))], values[random.IntN(len(values))]
				}
				left, right = binary.NativeEndian.AppendUint64(left, math.Float64bits(a)), binary.NativeEndian.AppendUint64(right, math.Float64bits(b))
			}
			for _, typ := range []*datatype.Type{datatype.Float64, datatype.Float32} {
				got := bytes.Clone(right)
				if (FloatMode{uint64(round / 80 % 2 * flushing)}).Run(func() { update(op, typ, got, left) }); !bytes.Equal(got, plainResult(op, typ, left, right)) {
					t.Fatalf("%v of %v, round %d: the bits differ", op, typ, round)
				}
			}
		}
	}
}

func TestUpdateGivesThePlainKernelsBits(t *testing.T) {
	eachKernel(t, func(t *testing.T, op *Op, typ *datatype.Type, left, right []byte) {
		if op.UpdateKernel(typ) == nil {
			return
		}
		results := plainResult(op, typ, left, right)
		for _, count := range []int{1, 2, 7, 8, 9, 17, 63, 64, 65, 161} {
			size := count * typ.Size()
			target := bytes.Clone(right)
			if update(op, typ, target[:size], left[:size]); !bytes.Equal(target, append(results[:size:size], right[size:]...)) {
				t.Fatalf("%d elements: wrong data, or a write outside it", count)
			}
		}
	})
}

// A store to memory that is only readable would end the test.
func TestUpdateStoresNothingThatStaysTheSame(t *testing.T) {
	if Max.UpdateKernel(datatype.Int64) == nil {
		return
	}
	page := os.Getpagesize()
	memory, err := unix.Mmap(-1, 0, 2*page, unix.PROT_READ|unix.PROT_WRITE, unix.MAP_PRIVATE|unix.MAP_ANONYMOUS)
	if err != nil || unix.Mprotect(memory[page:], unix.PROT_READ) != nil {
		t.Fatal(err)
	}
	defer func() { _ = unix.Munmap(memory) }()
	target, operand := memory[page-8:][:400], make([]byte, 400)
	operand[0] = 1
	if update(Max, datatype.Int64, target, operand); !bytes.Equal(target, operand) {
		t.Errorf("the target holds %v", target)
	}
}

func update(op *Op, t *datatype.Type, target, operand []byte) {
	op.UpdateKernel(t)(unsafe.Pointer(&target[0]), unsafe.Pointer(&operand[0]), unsafe.Pointer(&target[0]), len(target))
}
