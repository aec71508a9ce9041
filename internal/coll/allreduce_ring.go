package coll

// allreduceRing cuts the data into a share for each rank. Each share goes round the ring once to
// collect the operands, and once more to deliver the result. The shares start at different ranks,
// so it needs a commutative operation.
//
// Cost: 2 (p - 1) α a pass + (2nβ + nγ) (p - 1)/p, for any p. Best when the shares are long
// and p is not a power of two.
func allreduceRing(v *view, c *Call, pass int) bool {
	in, out, more := c.operands(pass, v.size*v.chunk())
	length := (in.Count + v.size - 1) / v.size
	shareOf := func(rank int) span { return piece(in.Count, length, rank) }
	next, previous := v.ahead(1), v.behind(1)
	incoming := v.scratchFor(0, in.Type, length)

	partial := in
	for hop := 1; hop < v.size; hop++ {
		part := shareOf(v.behind(hop))
		theirs := elements(incoming, 0, part.count)
		v.exchange(next, shareOf(v.behind(hop-1)).of(partial), previous, theirs)
		v.combine(c.Op, part.of(out), theirs, part.of(in))
		partial = out
	}
	v.copy(out, partial) // for a team of one

	finished := shareOf(next)
	for hop := range v.size - 1 {
		part := shareOf(v.behind(hop))
		v.exchange(next, finished.of(out), previous, part.of(out))
		finished = part
	}
	return more
}
