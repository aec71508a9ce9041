package main

import (
	"fmt"
	"math/bits"
	"strings"

	"github.com/mmcloughlin/avo/build"
	"github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"
)

// AVX-512 has masks for loads and stores. So its kernels take any number of elements, and each has a
// twin that stores only the lanes that differ from the right operand's.

const wideSize = 64

type instruction = func(...operand.Op)

// A lane holds the AVX-512 instructions for elements of one size.
type lane struct {
	bits                 int
	move, moveZeroing    instruction
	compare              instruction
	signs                func(vector, mask operand.Op)
	classify             instruction
	add, multiply        instruction
	addFloat, mulFloat   instruction
	min, max, minU, maxU instruction
	addQuietly           instruction // of numbers, raising no exception
	compareQuietly       instruction // the same
	and, or, xor         instruction
}

var lanes = []lane{
	{
		bits: 8, move: build.VMOVDQU8, moveZeroing: zeroing(build.VMOVDQU8_Z), compare: build.VPCMPB, add: build.VPADDB,
		min: build.VPMINSB, max: build.VPMAXSB, minU: build.VPMINUB, maxU: build.VPMAXUB, and: build.VPANDD, or: build.VPORD, xor: build.VPXORD,
	},
	{
		bits: 16, move: build.VMOVDQU16, moveZeroing: zeroing(build.VMOVDQU16_Z), compare: build.VPCMPW, add: build.VPADDW, multiply: build.VPMULLW,
		min: build.VPMINSW, max: build.VPMAXSW, minU: build.VPMINUW, maxU: build.VPMAXUW, and: build.VPANDD, or: build.VPORD, xor: build.VPXORD,
	},
	{
		32, build.VMOVDQU32, zeroing(build.VMOVDQU32_Z), build.VPCMPD, build.VPMOVD2M, build.VFPCLASSPSZ,
		build.VPADDD, build.VPMULLD, build.VADDPS, build.VMULPS, build.VPMINSD, build.VPMAXSD, build.VPMINUD, build.VPMAXUD,
		build.VADDPS_RN_SAE, build.VCMPPS_SAE, build.VPANDD, build.VPORD, build.VPXORD,
	},
	{
		64, build.VMOVDQU64, zeroing(build.VMOVDQU64_Z), build.VPCMPQ, build.VPMOVQ2M, build.VFPCLASSPDZ,
		build.VPADDQ, build.VPMULLQ, build.VADDPD, build.VMULPD, build.VPMINSQ, build.VPMAXSQ, build.VPMINUQ, build.VPMAXUQ,
		build.VADDPD_RN_SAE, build.VCMPPD_SAE, build.VPANDQ, build.VPORQ, build.VPXORQ,
	},
}

func zeroing(move func(from, mask, to operand.Op)) instruction {
	return func(ops ...operand.Op) { move(ops[0], ops[1], ops[2]) }
}

// wide is binary for AVX-512.
func wide(i instruction) func() formula {
	return plain(func(a, b vector) vector {
		result := build.ZMM()
		i(b, a, result)
		return result
	})
}

func (l lane) integerKernels(sign string) []kernel {
	bits, lesser, greater := fmt.Sprint(l.bits), l.min, l.max
	if sign == "Uint" {
		lesser, greater = l.minU, l.maxU
	}
	kernels := []kernel{
		{"Sum", bits, wide(l.add)},
		{"Min", sign + bits, wide(lesser)}, {"Max", sign + bits, wide(greater)},
		{"BitAnd", bits, wide(l.and)}, {"BitOr", bits, wide(l.or)}, {"BitXor", bits, wide(l.xor)},
	}
	if l.multiply != nil {
		kernels = append(kernels, kernel{"Prod", bits, wide(l.multiply)})
	}
	return kernels
}

func (l lane) floatKernels() []kernel {
	name := fmt.Sprint("Float", l.bits)
	return []kernel{
		{"Sum", name, wide(l.addFloat)}, {"Prod", name, wide(l.mulFloat)},
		{"Min", name, l.extreme(l.min, l.max)}, {"Max", name, l.extreme(l.max, l.min)},
	}
}

// extreme compares bits, as precision.extreme does, and for the same reasons.
func (l lane) extreme(choose, reverse instruction) func() formula {
	const anyNaN = 0x81
	return plain(func(a, b vector) vector {
		result, bothNegative := wide(choose)()(a, b), build.K()
		l.signs(wide(l.and)()(a, b), bothNegative)
		reverse(b, a, bothNegative, result)
		for _, x := range []vector{b, a} {
			isNaN := build.K()
			l.classify(operand.U8(anyNaN), x, isNaN)
			l.move(x, isNaN, result)
		}
		return result
	})
}

// emitWide writes a kernel's loops, and then its last elements under a mask. The lanes past those are
// zero, which every operation leaves as they are.
func (l lane) emitWide(name string, k kernel, changesOnly bool) {
	p, combine := begin(name), k.prepare()
	var present reg.Register
	work := body(func(a, b vector) func(operand.Mem) {
		result := combine(a, b)
		if present != nil {
			return func(to operand.Mem) { l.move(result, present, to) }
		}
		return func(to operand.Mem) { l.move(result, to) }
	}).each
	if changesOnly {
		c := l.newChanger(combine)
		if work = c.work; (k.op == "Min" || k.op == "Max") && strings.HasPrefix(k.lanes, "Float") {
			c.plainExtreme(p, k.op)
		}
	}
	p.loops(wideSize, l.move, build.ZMM, work)

	ones, a, b := build.GP64(), build.ZMM(), build.ZMM()
	present = build.K()
	build.SHRQ(operand.U8(bits.TrailingZeros(uint(l.bits/8))), p.remaining)
	build.TESTQ(p.remaining, p.remaining) // a shift by 0 sets no flags
	build.JZ(operand.LabelRef("end"))
	build.MOVQ(operand.I32(-1), ones)
	build.BZHIQ(p.remaining, ones, ones)
	build.KMOVQ(ones, present)
	l.moveZeroing(operand.Mem{Base: p.left}, present, a)
	l.moveZeroing(operand.Mem{Base: p.right}, present, b)
	work([]vector{a}, []vector{b}, []operand.Mem{{Base: p.dst}})
	build.Label("end")
	end()
}
