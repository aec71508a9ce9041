package main

import (
	"fmt"

	"github.com/mmcloughlin/avo/build"
	"github.com/mmcloughlin/avo/operand"
)

// A precision holds the instructions for floating-point lanes of one size.
type precision struct {
	bits          int
	infinity      uint64
	add, multiply formula
	addSubtract   formula // subtracts in the even lanes
	greater       formula // on the bits, as signed integers

	// permute takes one of these to put into both lanes of each complex number
	// its real part, its imaginary part, or the two parts exchanged.
	permute                    func(...operand.Op)
	real, imaginary, exchanged uint8
}

var precisions = []precision{
	{
		32, 0xff << 23, binary(build.VADDPS), binary(build.VMULPS), binary3(build.VADDSUBPS), binary(build.VPCMPGTD),
		build.VPERMILPS, 0b10_10_00_00, 0b11_11_01_01, 0b10_11_00_01,
	},
	{
		64, 0x7ff << 52, binary(build.VADDPD), binary(build.VMULPD), binary3(build.VADDSUBPD), binary(build.VPCMPGTQ),
		build.VPERMILPD, 0b0000, 0b1111, 0b0101,
	},
}

func (p precision) floatKernels() []kernel {
	lanes := fmt.Sprint("Float", p.bits)
	return []kernel{
		{"Sum", lanes, plain(p.add)},
		{"Prod", lanes, plain(p.multiply)},
		{"Min", lanes, p.extreme("Min")},
		{"Max", lanes, p.extreme("Max")},
	}
}

func (p precision) complexKernels() []kernel {
	return []kernel{
		{"Sum", fmt.Sprint("Float", p.bits), plain(p.add)},
		{"Prod", fmt.Sprint("Complex", 2*p.bits), plain(p.multiplyComplex)},
	}
}

func (p precision) multiplyComplex(a, b vector) vector {
	byReal := p.multiply(immediate(p.permute, p.real, a), b)
	byImaginary := p.multiply(immediate(p.permute, p.imaginary, a), immediate(p.permute, p.exchanged, b))
	return p.addSubtract(byReal, byImaginary)
}

// extreme compares bits. VMINPD and the like would drop a NaN, not order
// the zeros, raise an exception and heed the denormals-are-zero mode.
func (p precision) extreme(op string) func() formula {
	return func() formula {
		magnitude, infinity := constant(p.bits, 1<<(p.bits-1)-1), constant(p.bits, p.infinity)
		isNaN := func(x vector) vector { return p.greater(and(x, magnitude), infinity) }
		return func(a, b vector) vector {
			takeB := xor(beats(op, p.greater, b, a), and(a, b)) // two negative numbers are in reverse order
			return blend(p.bits, andNot(isNaN(a), or(takeB, isNaN(b))), a, b)
		}
	}
}
