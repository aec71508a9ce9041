package main

import (
	"fmt"

	"github.com/mmcloughlin/avo/build"
)

// A width holds the instructions for integer lanes of one size.
type width struct {
	bits       int
	add, equal formula
	multiply   func() formula
	ordering   map[string]formula // the minima and maxima that are single instructions
}

var widths = []width{
	{8, binary(build.VPADDB), binary(build.VPCMPEQB), multiply8, map[string]formula{
		"MinInt": binary(build.VPMINSB), "MinUint": binary(build.VPMINUB),
		"MaxInt": binary(build.VPMAXSB), "MaxUint": binary(build.VPMAXUB),
	}},
	{16, binary(build.VPADDW), binary(build.VPCMPEQW), plain(binary(build.VPMULLW)), map[string]formula{
		"MinInt": binary(build.VPMINSW), "MinUint": binary(build.VPMINUW),
		"MaxInt": binary(build.VPMAXSW), "MaxUint": binary(build.VPMAXUW),
	}},
	{32, binary(build.VPADDD), binary(build.VPCMPEQD), plain(binary(build.VPMULLD)), map[string]formula{
		"MinInt": binary(build.VPMINSD), "MinUint": binary(build.VPMINUD),
		"MaxInt": binary(build.VPMAXSD), "MaxUint": binary(build.VPMAXUD),
	}},
	{64, binary(build.VPADDQ), binary(build.VPCMPEQQ), plain(multiply64), nil},
}

// integerKernels returns the kernels for a sign of "Int" or "Uint". Only Min and Max depend on it.
func (w width) integerKernels(sign string) []kernel {
	bits := fmt.Sprint(w.bits)
	return []kernel{
		{"Sum", bits, plain(w.add)},
		{"Prod", bits, w.multiply},
		{"Min", sign + bits, w.extreme("Min", sign)},
		{"Max", sign + bits, w.extreme("Max", sign)},
		{"LogicalAnd", bits, w.logical(func(notA, notB, one vector) vector { return andNot(or(notA, notB), one) })},
		{"LogicalOr", bits, w.logical(func(notA, notB, one vector) vector { return andNot(and(notA, notB), one) })},
		{"LogicalXor", bits, w.logical(func(notA, notB, one vector) vector { return and(xor(notA, notB), one) })},
		{"BitAnd", "", plain(and)},
		{"BitOr", "", plain(or)},
		{"BitXor", "", plain(xor)},
	}
}

// logical gives f a mask of each operand's false lanes.
func (w width) logical(f func(notA, notB, one vector) vector) func() formula {
	return func() formula {
		zero, one := constant(w.bits, 0), constant(w.bits, 1)
		return func(a, b vector) vector { return f(w.equal(a, zero), w.equal(b, zero), one) }
	}
}

func (w width) extreme(op, sign string) func() formula {
	if f := w.ordering[op+sign]; f != nil {
		return plain(f)
	}
	return plain(func(a, b vector) vector {
		takeB := beats(op, binary(build.VPCMPGTQ), b, a)
		if sign == "Uint" {
			takeB = xor(takeB, xor(a, b)) // the signed order is wrong where the top bits differ
		}
		return blend(w.bits, takeB, a, b)
	})
}

// beats returns the mask of the lanes in which op, "Min" or "Max", prefers a to b.
func beats(op string, greater formula, a, b vector) vector {
	if op == "Min" {
		return greater(b, a)
	}
	return greater(a, b)
}

// multiply8 multiplies the even bytes and the odd bytes apart, as 16-bit lanes.
func multiply8() formula {
	lowBytes, multiply := constant(16, 0xff), binary(build.VPMULLW)
	return func(a, b vector) vector {
		even := and(multiply(a, b), lowBytes)
		odd := multiply(immediate(build.VPSRLW, 8, a), andNot(lowBytes, b))
		return or(even, odd)
	}
}

// multiply64 builds the product from those of 32-bit halves.
func multiply64(a, b vector) vector {
	lowHalves, add := binary(build.VPMULUDQ), binary(build.VPADDQ)
	cross := add(lowHalves(immediate(build.VPSRLQ, 32, a), b), lowHalves(a, immediate(build.VPSRLQ, 32, b)))
	return add(lowHalves(a, b), immediate(build.VPSLLQ, 32, cross))
}
