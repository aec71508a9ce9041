package coll

// reduceByTiers reduces a chunk in each tier, from the bottom. A rank that has handed its part up
// goes on to the next chunk, so the tiers work at once.
//
// Cost: a reduce in each tier. One operand leaves each group.
func reduceByTiers(whole *view, c *Call, pass int) bool {
	r := newRoute(whole, c, c.Root)
	mine, partial, more := c.operands(pass, whole.chunk())
	if whole.rank != c.Root && r.height > 1 {
		partial = whole.scratchFor(2, mine.Type, mine.Count)
	}
	r.reduceBelow(len(r.path), c.Op, partial, mine)
	return more
}
