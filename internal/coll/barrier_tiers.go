package coll

import "github.com/highball-mpi/highball/internal/datatype"

// barrierByTiers has each leader hear from its group, meet the others at the top, and release it.
//
// Cost: ⌈log k⌉ α at the top and twice that in each tier below, for a tier of k parts.
func barrierByTiers(whole *view, c *Call, _ int) bool {
	r, nothing := newRoute(whole, c, 0), datatype.Bytes(nil)
	for level := r.onShm(&Call{Kind: Barrier}); level < min(r.top(), r.height); level++ {
		v, _ := r.enter(level)
		gatherBinomial(&v, &Call{Kind: Gather, Send: nothing, Receive: nothing}, 0)
	}
	if r.reachesTop() {
		v, _ := r.enter(r.top())
		barrierDissemination(&v, c, 0)
	}
	r.bcastBelow(r.top(), nothing)
	return false
}
