package coll

import "github.com/highball-mpi/highball/internal/datatype"

// bcastByTiers sends the whole message down a binomial tree in each tier, from the top.
//
// Cost: ⌈log k⌉ (α + nβ) in each tier of k parts. The message enters each group once.
func bcastByTiers(whole *view, c *Call, _ int) bool {
	r := newRoute(whole, c, c.Root)
	r.bcastBelow(len(r.path), c.Receive)
	return false
}

// bcastStreamByTiers joins a pipeline in each tier into one. A leader takes in a chunk in its
// highest tier, while it passes on the one before in all of them.
//
// Cost: tends to nβ for each of the busiest leader's children.
func bcastStreamByTiers(whole *view, c *Call, pass int) bool {
	r, total := newRoute(whole, c, c.Root), c.Receive.Size()
	between := r.streamBetweenHosts(c, whole.chunk(), r.planner())
	whole.grain = between.grain
	defer func() { whole.grain = 0 }()
	for level := r.height - 1; level >= r.aboveShm(); level-- {
		v, leader := r.enter(level)
		fanout := 2
		if chunks := total / v.chunk(); level == r.top() && between.fanout > 0 {
			fanout = between.fanout
		} else if chainCost(chunks, v.size) <= binaryTreeCost(chunks, v.size) {
			fanout = 1
		}
		bcastPipeline(&v, &Call{Kind: Bcast, Root: leader, Receive: c.Receive}, pass, fanout)
	}
	if r.shm != nil && pass > 0 {
		chunk := whole.bcastChunk(c.Receive, pass-1)
		r.bcastBelow(r.nodeTiers, datatype.Bytes(chunk))
		if _, contiguous := c.Receive.Contiguous(); !contiguous && r.height <= r.nodeTiers {
			whole.unpack(c.Receive, chunk, (pass-1)*whole.chunk())
		}
	}
	return pass*whole.chunk() < total
}
