package reduce

import (
	"unsafe"

	"github.com/highball-mpi/highball/internal/datatype"
)

// A kernel sets dst[i] to left[i] op right[i] for n consecutive elements of one predefined type.
// The pointers need no alignment, and dst may equal either operand.
type kernel func(dst, left, right unsafe.Pointer, n int)

// kernels holds the operations of one kind of arithmetic, by code.
type kernels [opReplace]kernel

// portable holds the kernels that define every result. It is never written.
var portable = [datatype.Basics]kernels{
	datatype.BasicInt8:   integerKernels[int8](),
	datatype.BasicInt16:  integerKernels[int16](),
	datatype.BasicInt32:  integerKernels[int32](),
	datatype.BasicInt64:  integerKernels[int64](),
	datatype.BasicUint8:  integerKernels[uint8](),
	datatype.BasicUint16: integerKernels[uint16](),
	datatype.BasicUint32: integerKernels[uint32](),
	datatype.BasicUint64: integerKernels[uint64](),
	datatype.BasicInt128: int128Kernels,

	datatype.BasicFloat16:  binary16.kernels(),
	datatype.BasicFloat32:  floatKernels[float32, int32](),
	datatype.BasicFloat64:  floatKernels[float64, int64](),
	datatype.BasicFloat80:  float80Kernels,
	datatype.BasicFloat128: binary128.kernels(),

	datatype.BasicComplex32:  binary16.complexKernels(),
	datatype.BasicComplex64:  complexKernels[float32](),
	datatype.BasicComplex128: complexKernels[float64](),
	datatype.BasicComplex160: complex160Kernels,
	datatype.BasicComplex256: binary128.complexKernels(),

	datatype.BasicLongDoubleInt32: longDouble.pairKernels(),
	datatype.BasicInt16Int32:      pairKernels[int16, int32](),
	datatype.BasicInt32Int32:      pairKernels[int32, int32](),
	datatype.BasicInt64Int32:      pairKernels[int64, int32](),
	datatype.BasicFloat32Int32:    pairKernels[float32, int32](),
	datatype.BasicFloat64Int32:    pairKernels[float64, int32](),
	datatype.BasicFloat32Float32:  pairKernels[float32, float32](),
	datatype.BasicFloat64Float64:  pairKernels[float64, float64](),
}

// A vectorKernel is a kernel for a number of bytes, a positive multiple of vectorSize.
type vectorKernel func(dst, left, right unsafe.Pointer, bytes int)

const vectorSize = 32

// Combine is Apply for n consecutive elements of a predefined type, and an operation that is neither
// a user's nor one-sided.
func (op *Op) Combine(t *datatype.Type, dst, left, right unsafe.Pointer, n int) {
	if bytes := n * t.Size(); bytes >= 2*vectorSize {
		if vector := vectorKernelFor(op.code, t.Basic()); vector != nil {
			whole := bytes &^ (vectorSize - 1)
			vector(dst, left, right, whole)
			if whole == bytes {
				return
			}
			dst, left, right = unsafe.Add(dst, whole), unsafe.Add(left, whole), unsafe.Add(right, whole)
			n = (bytes - whole) / t.Size()
		}
	}
	portable[t.Basic()][op.code](dst, left, right, n)
}

// operands views a kernel's arguments as slices.
func operands[T any](dst, left, right unsafe.Pointer, n int) (d, l, r []T) {
	return unsafe.Slice((*T)(dst), n), unsafe.Slice((*T)(left), n), unsafe.Slice((*T)(right), n)
}
