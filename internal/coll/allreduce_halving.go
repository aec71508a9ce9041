package coll

// allreduceHalving is Rabenseifner's algorithm: recursive halving leaves each corner of a cube
// with a share of the result, and recursive doubling spreads the shares.
//
// Cost: 2 ⌊log p⌋ α a pass + (2nβ + nγ) (p - 1)/p, and as much again unless p is a power of two.
// Best for long messages, except where the ring can save that second half.
func allreduceHalving(v *view, c *Call, pass int) bool {
	in, out, more := c.operands(pass, allreduceChunks*v.chunk())
	q := newCube(v.size, 0)
	if q.outside(v.rank) {
		delegate(v, in, out)
		return more
	}
	q.halve(v, c.Op, out, in)
	corner := q.corner(v.rank)
	for bit := q.corners / 2; bit > 0; bit /= 2 {
		peer := q.rank(corner ^ bit)
		v.exchange(peer, share(out.Count, corner, bit).of(out), peer, share(out.Count, corner^bit, bit).of(out))
	}
	if q.paired(v.rank) {
		v.send(v.rank^1, out)
	}
	return more
}
