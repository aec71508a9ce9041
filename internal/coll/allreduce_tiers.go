package coll

// allreduceByTiers reduces a chunk up to the top tier, whose leaders all get the result and hand
// it down. While they work on one chunk, their groups take in the one before.
//
// Cost: an allreduce at the top, and a reduce and a broadcast in each tier below.
func allreduceByTiers(whole *view, c *Call, pass int) bool {
	r := newRoute(whole, c, 0)
	in, out, more := c.operands(pass, whole.chunk())
	top := Call{Kind: Allreduce, Op: c.Op, Send: r.reduceBelow(r.top(), c.Op, out, in), Receive: out}
	if pass > 0 {
		_, previous, _ := c.operands(pass-1, whole.chunk())
		r.bcastBelow(r.top(), previous)
	}
	if r.reachesTop() {
		v, _ := r.enter(r.top())
		r.reduceInTier(r.top(), &v, &top)
	}
	if !more {
		whole.wait()
		r.bcastBelow(r.top(), out)
	}
	return more
}
