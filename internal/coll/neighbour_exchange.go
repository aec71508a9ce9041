package coll

// neighbourExchange sends one message along each edge, with up to maxOpen of them in flight. That limit
// cannot deadlock, whatever the graph: both ends of an edge give it the same place (repeat, distance)
// in one order, and a rank has at most one send and one receive in each place. So the edges in
// the first unfinished place are open at both ends.
//
// Cost: d (α + nβ) for d neighbours and blocks of n bytes. Only neighbours hear from each other.
func neighbourExchange(v *view, c *Call, _ int) bool {
	n, stride := v.schedule.team.roster.neighbourhood, 1
	if c.Kind == NeighborAllgather || c.Kind == NeighborAllgatherv {
		stride = 0 // all get the one block
	}
	for i := range n.transfers {
		if e := &n.transfers[i]; e.outward {
			v.send(e.peer, c.sendBlock(e.block*stride))
		} else {
			v.receive(e.peer, c.receiveBlock(e.block))
		}
	}
	for _, l := range n.loops {
		v.copy(c.receiveBlock(l.receiveBlock), c.sendBlock(l.sendBlock*stride))
	}
	return false
}
