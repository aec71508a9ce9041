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
	labels  int
	written reg.Register // the last address of the page in which it has stored, or 0

	// A minimum or maximum of numbers first tries the processor's own, at half the cost of extreme.
	native  formula
	flushes vector // not zero if that takes denormals as zero
}

func (l lane) newChanger(k kernel, combine formula) *changer {
	c := &changer{lane: l, combine: combine, written: build.GP64()}
	build.XORQ(c.written, c.written)
	if native := map[string]instruction{"Min": l.lesser, "Max": l.greater}[k.op]; native != nil && strings.HasPrefix(k.lanes, "Float") {
		one, denormal := build.GP32(), build.ZMM()
		build.MOVL(operand.U32(1), one)
		build.VPBROADCASTD(one, denormal)
		c.native = wide(native)()
		c.flushes = wide(l.xor)()(c.native(denormal, denormal), denormal)
	}
	return c
}

func (c *changer) label(name string) string {
	c.labels++
	return fmt.Sprint(name, c.labels)
}

func (c *changer) work(a, b []vector, to []operand.Mem) {
	exact, stored := c.label("exact"), c.label("stored")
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

// store skips a group with no change, unless its page has been written. On one that never has, a masked
// store of nothing takes hundreds of cycles.
func (c *changer) store(values, old []vector, to []operand.Mem, skip string) {
	const notEqual = 4
	var masks []reg.Register
	for i := range values {
		masks = append(masks, build.K())
		c.compare(operand.U8(notEqual), old[i], values[i], masks[i])
	}
	storing := c.label("storing")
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
}
