package coll

// reduceScatterPairwise sends a chunk of each block straight to its owner. Operands arrive from
// ever farther behind: first the lower ranks, then, past the wrap, the higher ones. Two partial
// results keep them in rank order.
//
// In place, a pass's result overwrites input that is no farther into its own block than the result
// is into this rank's, so that input has been sent by the end of the pass.
//
// Cost: (p - 1) (α + nβ + nγ) for blocks of n bytes, for any p. Best for all but short blocks.
func reduceScatterPairwise(v *view, c *Call, pass int) (more bool) {
	in := c.input()
	in.Type = c.Receive.Type
	length := elementsIn(v.chunk(), in.Type)
	start := 0 // of the block of the rank being sent to
	for rank := range v.rank {
		start += c.receiveCount(rank)
	}
	part := piece(c.receiveCount(v.rank), length, pass)
	out := part.of(c.Receive)
	more = part.end() < c.receiveCount(v.rank)

	lower := part.of(elements(in, start, 0)) // this rank's operand, then with those before it
	lowerSpace := out
	if c.InPlace {
		lowerSpace = v.scratchFor(1, in.Type, part.count)
	}
	incoming, higher := v.scratchFor(0, in.Type, part.count), v.scratchFor(2, in.Type, part.count)

	for distance := 1; distance < v.size; distance++ {
		to, from := v.ahead(distance), v.behind(distance)
		if to == 0 {
			start = 0
		} else {
			start += c.receiveCount(to - 1)
		}
		if theirs := piece(c.receiveCount(to), length, pass); theirs.count > 0 {
			v.send(to, elements(in, start+theirs.first, theirs.count))
			more = more || theirs.end() < c.receiveCount(to)
		}
		switch {
		case part.count == 0:
		case from < v.rank:
			v.receive(from, incoming)
			v.wait()
			v.combine(c.Op, lowerSpace, incoming, lower)
			lower = lowerSpace
		case from == v.size-1:
			v.receive(from, higher)
		default:
			v.receive(from, incoming)
			v.wait()
			v.combine(c.Op, higher, incoming, higher)
		}
	}
	v.wait()
	if v.rank == v.size-1 {
		v.copy(out, lower)
	} else {
		v.combine(c.Op, out, lower, higher)
	}
	return more
}
