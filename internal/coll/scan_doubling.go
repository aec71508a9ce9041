package coll

// scanDoubling has each rank send its partial result 1, 2, 4... ranks ahead, so that the run of
// ranks which it covers doubles each round. For an Exscan, the operands first move one rank up.
//
// Cost: ⌈log p⌉ (α + nβ + nγ), and one more message for an Exscan. Best for all but the
// longest messages.
func scanDoubling(v *view, c *Call, pass int) bool {
	mine, out, more := c.operands(pass, v.chunk())
	theirs := v.scratchFor(0, mine.Type, mine.Count)
	first := 0 // the lowest rank that gets a result
	if c.Kind == Exscan {
		first = 1
		if v.rank+1 < v.size {
			v.send(v.rank+1, mine)
		}
		if v.rank == 0 {
			return more
		}
		v.receive(v.rank-1, theirs)
		v.wait()
		v.copy(out, theirs)
		mine = out
	}
	for distance := 1; distance < v.size; distance *= 2 {
		if v.rank+distance < v.size {
			v.send(v.rank+distance, mine)
		}
		if v.rank-distance >= first {
			v.receive(v.rank-distance, theirs)
			v.wait()
			v.combine(c.Op, out, theirs, mine)
			mine = out
		}
	}
	v.copy(out, mine) // for rank 0
	return more
}
