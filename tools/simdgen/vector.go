package main

import (
	"github.com/mmcloughlin/avo/build"
	"github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"
)

type vector = reg.VecVirtual

// A formula emits the instructions for a op b, and returns where they leave it.
type formula func(a, b vector) vector

// A kernel is one operation on one kind of lane.
type kernel struct {
	op      string         // as in the names of package reduce
	lanes   string         // kernels with equal op and lanes are the same code
	prepare func() formula // emits the constants that the formula needs
}

// A body emits the work on one vector of each operand, and returns what emits the store.
type body func(a, b vector) (store func(to operand.Mem))

// A group emits the work on several vectors of each operand, and its stores.
type group func(a, b []vector, to []operand.Mem)

func (compute body) each(a, b []vector, to []operand.Mem) {
	stores := make([]func(operand.Mem), len(a))
	for i := range a {
		stores[i] = compute(a[i], b[i])
	}
	for i, store := range stores {
		store(to[i])
	}
}

func (k kernel) body() body {
	combine := k.prepare()
	return func(a, b vector) func(operand.Mem) {
		result := combine(a, b)
		return func(to operand.Mem) { build.VMOVDQU(result, to) }
	}
}

// storeChanged stores the lanes of b that differ from a's. A masked store leaves the others untouched.
func storeChanged(equal func(...operand.Op), maskedStore func(source, mask, to operand.Op)) func() body {
	return func() body {
		ones := constant(64, ^uint64(0))
		return func(a, b vector) func(operand.Mem) {
			differs := xor(binary(equal)(a, b), ones)
			return func(to operand.Mem) { maskedStore(b, differs, to) }
		}
	}
}

// plain is the preparation of a formula that needs no constants.
func plain(f formula) func() formula { return func() formula { return f } }

// binary makes a formula of an instruction. a is its first source, which decides between two NaNs.
func binary(instruction func(...operand.Op)) formula {
	return func(a, b vector) vector {
		result := build.YMM()
		instruction(b, a, result)
		return result
	}
}

// binary3 is binary for an instruction that has no AVX-512 form, and so a fixed signature.
func binary3(instruction func(b, a, result operand.Op)) formula {
	return binary(func(ops ...operand.Op) { instruction(ops[0], ops[1], ops[2]) })
}

// immediate emits an instruction that takes a constant byte and a vector.
func immediate(instruction func(...operand.Op), n uint8, a vector) vector {
	result := build.YMM()
	instruction(operand.U8(n), a, result)
	return result
}

var (
	and    = binary3(build.VPAND)
	andNot = binary3(build.VPANDN) // ^a & b
	or     = binary3(build.VPOR)
	xor    = binary3(build.VPXOR)
)

// constant returns a vector with value in each lane of the given bits.
func constant(bits int, value uint64) vector {
	for ; bits < 64; bits *= 2 {
		value |= value << bits
	}
	word, result := build.GP64(), build.YMM()
	build.MOVQ(operand.U64(value), word)
	build.VMOVQ(word, result.AsX())
	build.VPBROADCASTQ(result.AsX(), result)
	return result
}

// blend takes b in the lanes where mask has its sign bit set, and a in the others.
func blend(bits int, mask, a, b vector) vector {
	result := build.YMM()
	if bits == 32 {
		build.VBLENDVPS(mask, b, a, result)
	} else {
		build.VBLENDVPD(mask, b, a, result)
	}
	return result
}
