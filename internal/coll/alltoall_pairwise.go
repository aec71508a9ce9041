package coll

// alltoallPairwise sends to the rank i ahead while it receives from the rank i behind, for each i,
// with up to maxOpen of these in flight. That limit cannot deadlock: the ranks with the least
// unfinished i have both of its transfers open, and so have their partners.
//
// Cost: (p - 1) (α + nβ) for blocks of n bytes. Best for all but short blocks in large teams.
// With layouts, empty blocks are skipped, so that a sparse exchange touches few peers.
// The next rank gets its block in any case, so that a call that does not match is noticed.
func alltoallPairwise(v *view, c *Call, _ int) bool {
	if s := v.schedule; c.ReceiveLayout == nil && c.Receive.Size() > modelEagerLimit {
		// Each RTS and CTS queues behind its host's data, so more long blocks at once only take longer.
		s.openLimit = min(s.openLimit, maxOpen/2)
	}
	for distance := 1; distance < v.size; distance++ {
		to, from := v.ahead(distance), v.behind(distance)
		always := c.ReceiveLayout == nil || distance == 1
		if b := c.sendBlock(to); always || b.Size() > 0 {
			v.send(to, b)
		}
		if b := c.receiveBlock(from); always || b.Size() > 0 {
			v.receive(from, b)
		}
	}
	v.copy(c.receiveBlock(v.rank), c.sendBlock(v.rank))
	return false
}
