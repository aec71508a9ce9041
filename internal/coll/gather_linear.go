package coll

// gatherLinear has every rank send its block straight to the root, which receives up to maxOpen
// of them at a time.
//
// Cost: (p - 1) (α + nβ) for blocks of n bytes. Best for all but short blocks, and the only
// choice when the root alone knows their sizes.
func gatherLinear(v *view, c *Call, _ int) bool {
	if v.rank != c.Root {
		v.send(c.Root, c.Send)
		return false
	}
	for distance := 1; distance < v.size; distance++ {
		from := v.ahead(distance)
		v.receive(from, c.receiveBlock(from))
	}
	v.copy(c.receiveBlock(v.rank), c.contribution(v.rank))
	return false
}
