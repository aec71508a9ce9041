package reduce

import (
	"unsafe"

	"golang.org/x/sys/cpu"

	"github.com/highball-mpi/highball/internal/datatype"
)

//go:generate go run -C ../../tools ./avx2gen -pkg reduce -out ../internal/reduce/avx2_amd64.s -table ../internal/reduce/avx2_amd64.go

func vectorKernelFor(code Code, basic datatype.Basic) vectorKernel {
	if !cpu.X86.HasAVX2 {
		return nil
	}
	return avx2[basic][code]
}

func storeChangedKernel(size int) vectorKernel {
	switch {
	case cpu.X86.HasAVX2 && size == 4:
		return storeChanged32AVX2
	case cpu.X86.HasAVX2 && size == 8:
		return storeChanged64AVX2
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
