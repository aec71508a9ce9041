package coll

// reduceBinomial merges neighbouring runs of 1, 2, 4... corners of a cube. A run's partial result is
// held by the root if the run includes it, else by the run's first corner. So operands stay in rank
// order with no extra hop, and the bits of the result are an allreduce's, whatever the root.
//
// Cost: ⌈log p⌉ (α + nβ + nγ). Best for short messages, and between two ranks.
func reduceBinomial(v *view, c *Call, pass int) bool {
	mine, out, more := c.operands(pass, v.chunk())
	q := newCube(v.size, c.Root)
	if q.outside(v.rank) {
		v.send(v.rank^1, mine)
		return more
	}
	if v.rank != c.Root {
		out = v.scratchFor(1, mine.Type, mine.Count)
	}
	mine = q.absorb(v, c.Op, out, mine)

	corner, root := q.corner(v.rank), q.corner(c.Root)
	holder := func(corner, width int) int {
		if corner^root < width {
			return c.Root
		}
		return q.rank(corner &^ (width - 1))
	}
	for width := 1; width < q.corners; width *= 2 {
		if next := holder(corner, 2*width); next != v.rank {
			v.send(next, mine)
			return more
		}
		peer := holder(corner^width, width)
		theirs := v.scratchFor(0, mine.Type, mine.Count)
		v.receive(peer, theirs)
		v.wait()
		v.merge(c.Op, out, mine, theirs, peer)
		mine = out
	}
	v.copy(out, mine) // for a team of one
	return more
}
