package reduce

import (
	"unsafe"

	"golang.org/x/sys/cpu"

	"github.com/highball-mpi/highball/internal/datatype"
	"github.com/highball-mpi/highball/internal/reduce/avx2"
)

//go:generate go run -C ../../tools ./avx2gen -pkg avx2 -out ../internal/reduce/avx2/kernels_amd64.s -table ../internal/reduce/avx2/kernels_amd64.go

var avx2Columns = [opReplace]uint8{
	opSum: avx2.Sum, opProd: avx2.Prod, opMin: avx2.Min, opMax: avx2.Max, opBitAnd: avx2.BitAnd, opBitOr: avx2.BitOr, opBitXor: avx2.BitXor,
	opLogicalAnd: avx2.LogicalAnd, opLogicalOr: avx2.LogicalOr, opLogicalXor: avx2.LogicalXor,
}

func vectorKernelFor(code Code, basic datatype.Basic) vectorKernel {
	if !cpu.X86.HasAVX2 {
		return nil
	}
	return avx2.Kernels[basic][avx2Columns[code]]
}

func storeChangedKernel(size int) vectorKernel {
	switch {
	case cpu.X86.HasAVX2 && size == 4:
		return avx2.StoreChanged32
	case cpu.X86.HasAVX2 && size == 8:
		return avx2.StoreChanged64
	}
	return nil
}

// longDouble is x87 extended precision. Only its comparisons are done in software.
var longDouble = &format{size: 16, exponentBits: 15, fractionBits: 63, explicitOne: true}

var (
	float80Kernels    = kernels{opSum: sumFloat80, opProd: prodFloat80, opMin: longDouble.min, opMax: longDouble.max}
	complex160Kernels = kernels{opSum: sumComplex160, opProd: prodComplex160}
)

func sumComplex160(dst, left, right unsafe.Pointer, n int) { sumFloat80(dst, left, right, 2*n) }

//go:noescape
func sumFloat80(dst, left, right unsafe.Pointer, n int)

//go:noescape
func prodFloat80(dst, left, right unsafe.Pointer, n int)

//go:noescape
func prodComplex160(dst, left, right unsafe.Pointer, n int)
