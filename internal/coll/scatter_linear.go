package coll

// scatterLinear has the root send each block straight to its rank, up to maxOpen of them at a time.
//
// Cost: (p - 1) (α + nβ) for blocks of n bytes. Best for all but short blocks, and the only
// choice when the root alone knows their sizes.
func scatterLinear(v *view, c *Call, _ int) bool {
	if v.rank != c.Root {
		v.receive(c.Root, c.Receive)
		return false
	}
	for distance := 1; distance < v.size; distance++ {
		to := v.ahead(distance)
		v.send(to, c.sendBlock(to))
	}
	if !c.InPlace {
		v.copy(c.Receive, c.sendBlock(v.rank))
	}
	return false
}
