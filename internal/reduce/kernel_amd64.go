package reduce

import (
	"unsafe"

	"golang.org/x/sys/cpu"

	"github.com/highball-mpi/highball/internal/datatype"
	"github.com/highball-mpi/highball/internal/memcopy"
	"github.com/highball-mpi/highball/internal/reduce/simd"
)

//go:generate go run -C ../../tools ./simdgen -pkg simd -out ../internal/reduce/simd/kernels_amd64.s -table ../internal/reduce/simd/kernels_amd64.go

var simdColumns = [opReplace]uint8{
	opSum: simd.Sum, opProd: simd.Prod, opMin: simd.Min, opMax: simd.Max, opBitAnd: simd.BitAnd, opBitOr: simd.BitOr, opBitXor: simd.BitXor,
	opLogicalAnd: simd.LogicalAnd, opLogicalOr: simd.LogicalOr, opLogicalXor: simd.LogicalXor,
}

func vectorKernelFor(code Code, basic datatype.Basic) vectorKernel {
	if !cpu.X86.HasAVX2 {
		return nil
	}
	if hasAVX512 && simd.AVX512[basic][simdColumns[code]] != nil {
		return simd.AVX512[basic][simdColumns[code]]
	}
	return simd.AVX2[basic][simdColumns[code]]
}

var hasAVX512 = memcopy.HasWideVectors() && cpu.X86.HasAVX512BW && cpu.X86.HasAVX512DQ && cpu.X86.HasBMI2

func changesKernelFor(code Code, basic datatype.Basic) vectorKernel {
	if !hasAVX512 {
		return nil
	}
	return simd.Changes[basic][simdColumns[code]]
}

func storeChangedKernel(size int) vectorKernel {
	switch {
	case cpu.X86.HasAVX2 && size == 4:
		return simd.StoreChanged32
	case cpu.X86.HasAVX2 && size == 8:
		return simd.StoreChanged64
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
