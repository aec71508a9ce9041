package coll

import (
	"github.com/highball-mpi/highball/internal/datatype"
	"github.com/highball-mpi/highball/internal/reduce"
)

// allreduceDoubling is recursive doubling: ranks swap and combine the whole vector along each dimension of a hypercube (cube.go).
//
// Cost: ⌊log p⌋ (α + nβ + nγ), and two more messages unless p is a power of two.
// Best for short messages, and for a few huge elements.
func allreduceDoubling(v *view, c *Call, pass int) bool {
	in, out, more := c.operands(pass, v.chunk())
	reduceByDoubling(v, c.Op, out, in)
	return more
}

// reduceByDoubling uses scratch area 0. It may leave a transfer of out open.
func reduceByDoubling(v *view, op *reduce.Op, out, in datatype.Buffer) {
	q := newCube(v.size, 0)
	if q.outside(v.rank) {
		delegate(v, in, out)
		return
	}
	mine, corner := q.absorb(v, op, out, in), q.corner(v.rank)
	for bit := 1; bit < q.corners; bit *= 2 {
		peer := q.rank(corner ^ bit)
		v.send(peer, mine)
		theirs := v.scratchFor(0, in.Type, in.Count)
		v.receive(peer, theirs)
		v.wait()
		v.merge(op, out, mine, theirs, peer)
		mine = out
	}
	v.copy(out, mine) // for a team of one
	if q.paired(v.rank) {
		v.send(v.rank^1, out)
	}
}
