package coll

// barrierShm is the barrier on shared memory: each member publishes an empty slot, and awaits the others'.
//
// Cost: α, and p - 1 cache lines read.
func (g *nodeGroup) barrierShm() error {
	h := headerOf(Barrier, 0)
	if !g.publishEmpty(h) {
		return g.failure
	}
	return g.meet(h)
}
