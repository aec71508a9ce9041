package main

import (
	"fmt"
	"strings"

	"github.com/mmcloughlin/avo/build"
	"github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"
)

// A changer emits a kernel that stores only the lanes that differ from the right operand's.
type changer struct {
	lane
	combine formula
	groups  int // emitted so far, for their labels

	// A minimum or maximum of numbers first tries the processor's own, at half the cost of extreme.
	native  formula
	flushes vector // not zero if that takes denormals as zero
}

func (l lane) newChanger(k kernel, combine formula) *changer {
	c := &changer{lane: l, combine: combine}
	if native := map[string]instruction{"Min": l.lesser, "Max": l.greater}[k.op]; native != nil && strings.HasPrefix(k.lanes, "Float") {
		one, denormal := build.GP32(), build.ZMM()
		build.MOVL(operand.U32(1), one)
		build.VPBROADCASTD(one, denormal)
		c.native = wide(native)()
		c.flushes = wide(l.xor)()(c.native(denormal, denormal), denormal)
	}
	return c
}

func (c *changer) work(a, b []vector, to []operand.Mem) {
	c.groups++
	exact, stored := fmt.Sprint("exact", c.groups), fmt.Sprint("stored", c.groups)
	if c.native != nil && len(a) > 1 {
		c.store(c.tryNative(a, b, exact), b, to, stored)
		build.JMP(operand.LabelRef(stored))
		build.Label(exact)
	}
	var results []vector
	for i := range a {
		results = append(results, c.combine(a[i], b[i]))
	}
	c.store(results, b, to, stored)
	build.Label(stored)
}

// tryNative jumps to exact if a result depends on the order of the operands, as with a NaN or with two zeros.
func (c *changer) tryNative(a, b []vector, exact string) (results []vector) {
	const orDifference = 0xf6
	doubt, doubted := build.ZMM(), build.K()
	c.move(c.flushes, doubt)
	for i := range a {
		results = append(results, c.native(a[i], b[i]))
		c.logic(operand.U8(orDifference), c.native(b[i], a[i]), results[i], doubt)
	}
	build.VPTESTMD(doubt, doubt, doubted)
	build.KORTESTW(doubted, doubted)
	build.JNZ(operand.LabelRef(exact))
	return results
}

// store skips a group with no change. On a page that has never been written, a masked store of nothing
// takes hundreds of cycles.
func (c *changer) store(values, old []vector, to []operand.Mem, skip string) {
	const notEqual = 4
	var masks []reg.Register
	for i := range values {
		masks = append(masks, build.K())
		c.compare(operand.U8(notEqual), old[i], values[i], masks[i])
	}
	rest := masks[len(masks)-1]
	for i := 1; i < len(masks)-1; i++ {
		both := build.K()
		build.KORW(masks[i], rest, both)
		rest = both
	}
	build.KORTESTW(masks[0], rest)
	build.JZ(operand.LabelRef(skip))
	for i := range values {
		c.move(values[i], masks[i], to[i])
	}
}
