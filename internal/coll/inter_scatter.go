package coll

// scatterAcross is gatherAcross backwards, at the same cost.
func scatterAcross(v *view, c *Call, _ int) bool {
	switch atRoot := c.Root == IsRoot; {
	case atRoot && c.bundles(c.Send, v.remoteSize(), v.chunk()):
		v.send(v.remote(0), blocks(c.Send, 0, v.remoteSize()))
	case atRoot:
		for to := range v.remoteSize() {
			v.send(v.remote(to), c.sendBlock(to))
		}
	case c.bundles(c.Receive, v.size, v.chunk()):
		bundle := v.staged(incomingSlot, c.Receive.Size())
		if v.leads() {
			v.receive(v.remote(c.Root), blocks(bundle, 0, v.size))
			v.wait()
		}
		v.locally(Call{Kind: Scatter, Send: bundle, Receive: c.Receive})
	default:
		v.receive(v.remote(c.Root), c.Receive)
	}
	return false
}
