package main

import (
	"fmt"

	"github.com/mmcloughlin/avo/build"
	"github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"
)

// A changer emits a kernel that stores only the lanes that differ from the right operand's.
type changer struct {
	lane
	combine formula
	labels  int
	written reg.Register // the last address of the page in which it has stored, or 0
}

func (l lane) newChanger(combine formula) *changer {
	c := &changer{lane: l, combine: combine, written: build.GP64()}
	build.XORQ(c.written, c.written)
	return c
}

func (c *changer) label(name string) string {
	c.labels++
	return fmt.Sprint(name, c.labels)
}

func (c *changer) work(a, b []vector, to []operand.Mem) {
	const notEqual = 4
	var results []vector
	var changed []reg.Register
	for i := range a {
		results, changed = append(results, c.combine(a[i], b[i])), append(changed, build.K())
		c.compare(operand.U8(notEqual), b[i], results[i], changed[i])
	}
	c.store(results, changed, to)
}

// plainExtreme begins a minimum or maximum of numbers, at half the cost of lane.extreme: it stores a left
// element where the processor finds that it beats the right one. No such store is wrong, but one may be missing
// for a NaN or for two zeros. If so, or if denormals count as zero, it leaves p as it was, for the exact loops.
func (c *changer) plainExtreme(p pointers, op string) {
	const greaterQuietly, anyNaN, negativeZero = 0x1e, 0x81, 0x04
	p.skipUnless(unroll*wideSize, "exactly")
	flushes := c.flushes()
	build.KORTESTW(flushes, flushes)
	build.JNZ(operand.LabelRef("exactly"))
	ahead := pointers{build.GP64(), build.GP64(), build.GP64(), build.GP64()}
	p.copyTo(ahead)
	var sums, lowest []vector // -0 has the bits of the lowest integer
	for range unroll {
		sums, lowest = append(sums, wideZero()), append(lowest, wideZero())
	}
	ahead.loop("plainly", unroll, wideSize, c.move, build.ZMM, func(a, b []vector, to []operand.Mem) {
		var beaten []reg.Register
		for i := range a {
			high, low := a[i], b[i]
			if op == "Min" {
				high, low = low, high
			}
			beaten = append(beaten, build.K())
			c.compareQuietly(operand.U8(greaterQuietly), low, high, beaten[i])
			c.addQuietly(a[i], sums[i], sums[i])
			c.min(low, lowest[i], lowest[i])
		}
		c.store(a, beaten, to)
	})
	for i := 1; i < unroll; i++ {
		c.addQuietly(sums[i], sums[0], sums[0])
		c.min(lowest[i], lowest[0], lowest[0])
	}
	hasNaN, hasZero := build.K(), build.K()
	c.classify(operand.U8(anyNaN), sums[0], hasNaN)
	c.classify(operand.U8(negativeZero), lowest[0], hasZero)
	build.XORQ(c.written, c.written)
	build.KORTESTW(hasNaN, hasZero)
	build.JNZ(operand.LabelRef("exactly"))
	ahead.copyTo(p)
	build.Label("exactly")
}

func wideZero() vector {
	zero := build.ZMM()
	build.VPXORD(zero, zero, zero)
	return zero
}

// flushes returns a mask that is not empty if the floating-point mode takes denormals as zero.
func (c *changer) flushes() reg.Register {
	const equalQuietly = 0
	one, denormal, equal := build.GP32(), build.ZMM(), build.K()
	build.MOVL(operand.U32(1), one)
	build.VPBROADCASTD(one, denormal)
	c.compareQuietly(operand.U8(equalQuietly), wideZero(), denormal, equal)
	return equal
}

// store skips a group whose masks are empty, unless its page has been written. On one that never has, a masked
// store of nothing takes hundreds of cycles.
func (c *changer) store(values []vector, masks []reg.Register, to []operand.Mem) {
	storing, skip := c.label("storing"), c.label("stored")
	build.CMPQ(to[0].Base, c.written)
	build.JB(operand.LabelRef(storing))
	rest := masks[len(masks)-1]
	for i := 1; i < len(masks)-1; i++ {
		both := build.K()
		build.KORQ(masks[i], rest, both)
		rest = both
	}
	build.KORTESTQ(masks[0], rest)
	build.JZ(operand.LabelRef(skip))
	build.MOVQ(to[0].Base, c.written)
	build.ORQ(operand.U32(4<<10-1), c.written)
	build.Label(storing)
	for i := range values {
		c.move(values[i], masks[i], to[i])
	}
	build.Label(skip)
}
