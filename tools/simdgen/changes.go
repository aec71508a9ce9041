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
	kernel
	combine formula
	groups  int // emitted so far, for their labels
}

func (c *changer) work(a, b []vector, to []operand.Mem) {
	const notEqual = 4
	c.groups++
	exact, stored := fmt.Sprint("exact", c.groups), fmt.Sprint("stored", c.groups)
	if len(a) > 1 && strings.HasPrefix(c.lanes, "Float") && (c.op == "Min" || c.op == "Max") {
		c.store(a, c.compareAsNumbers(a, b, exact), to, stored)
		build.JMP(operand.LabelRef(stored))
		build.Label(exact)
	}
	var results []vector
	var changed []reg.Register
	for i := range a {
		results, changed = append(results, c.combine(a[i], b[i])), append(changed, build.K())
		c.compare(operand.U8(notEqual), b[i], results[i], changed[i])
	}
	c.store(results, changed, to, stored)
	build.Label(stored)
}

// compareAsNumbers returns the lanes in which a wins, at half the cost of extreme. It jumps to exact if a pair
// that differs has no order as numbers: NaNs, zeros, or denormals that count as zero.
func (c *changer) compareAsNumbers(a, b []vector, exact string) (wins []reg.Register) {
	const less, greater, xorOfAll, orDifference = 0x11, 0x1e, 0x96, 0xf6
	beats, doubt := map[string]uint8{"Min": less, "Max": greater}[c.op], build.ZMM()
	c.xor(a[0], a[0], doubt)
	for i := range a {
		wins = append(wins, build.K())
		c.compareQuietly(operand.U8(beats), b[i], a[i], wins[i])
		// The lesser and the greater of such a pair are not a and b again.
		lesser, greater := wide(c.lesser)()(a[i], b[i]), wide(c.greater)()(a[i], b[i])
		c.logic(operand.U8(xorOfAll), a[i], greater, lesser)
		c.logic(operand.U8(orDifference), b[i], lesser, doubt)
	}
	doubted := build.K()
	build.VPTESTMD(doubt, doubt, doubted)
	build.KORTESTW(doubted, doubted)
	build.JNZ(operand.LabelRef(exact))
	return wins
}

// store skips a group with no change. On a page that has never been written, a masked store of nothing
// takes hundreds of cycles.
func (c *changer) store(values []vector, masks []reg.Register, to []operand.Mem, skip string) {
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
