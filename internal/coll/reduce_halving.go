package coll

// reduceHalving is Rabenseifner's algorithm: recursive halving leaves each corner of a cube with
// a share of the result, and the shares are gathered up a binomial tree.
//
// Cost: 2 ⌊log p⌋ α a pass + (2nβ + nγ) (p - 1)/p, and nβ + nγ more unless p is a power of two.
// Best for long messages among more than a few ranks.
func reduceHalving(v *view, c *Call, pass int) bool {
	in, out, more := c.operands(pass, reduceChunks*v.chunk())
	q := newCube(v.size, c.Root)
	if q.outside(v.rank) {
		v.send(v.rank^1, in)
		return more
	}
	if v.rank != c.Root {
		out = v.scratchFor(1, in.Type, in.Count)
	}
	q.halve(v, c.Op, out, in)

	corner := q.corner(v.rank)
	towardsRoot := corner ^ q.corner(c.Root)
	for bit := q.corners / 2; bit > 0; bit /= 2 {
		peer := q.rank(corner ^ bit)
		if towardsRoot&bit != 0 {
			v.wait()
			v.send(peer, share(out.Count, corner, bit).of(out))
			break
		}
		v.receive(peer, share(out.Count, corner^bit, bit).of(out))
	}
	return more
}
