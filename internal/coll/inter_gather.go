package coll

import "github.com/highball-mpi/highball/internal/datatype"

// gatherAcross has each rank send its block straight to the root. A large group's short blocks go
// to its leader instead, and on as one bundle.
//
// Cost: p (α + nβ) for p blocks of n bytes; bundled, a gather + α + pnβ.
func gatherAcross(v *view, c *Call, _ int) bool {
	if c.Root == IsRoot {
		collect(v, c)
	} else {
		contribute(v, c, c.Root)
	}
	return false
}

// allgatherAcross gathers each group's blocks at the other's leader, which broadcasts them.
//
// Cost: a gatherAcross + a broadcast of all the blocks.
func allgatherAcross(v *view, c *Call, pass int) bool {
	if pass == 0 {
		gatherAtLeaders(v, c)
	}
	return v.localPass(Call{Kind: Bcast, Receive: blocks(c.Receive, 0, v.remoteSize())}, pass)
}

// allgathervAcross is allgatherAcross for blocks that lie anywhere. The leader broadcasts them
// packed end to end, a chunk in each pass.
func allgathervAcross(v *view, c *Call, pass int) bool {
	if pass == 0 {
		gatherAtLeaders(v, c)
	}
	if v.size == 1 {
		return false
	}
	total := c.bytesReceived(0, v.remoteSize(), v.remoteSize())
	part := piece(total, v.chunk(), pass)
	packed := v.scratch(incomingSlot, part.count)
	eachBlock := func(move func(block datatype.Buffer, packed []byte, offset int)) {
		for rank, start := 0, 0; start < part.end(); rank++ {
			block := c.receiveBlock(rank)
			if shared := part.overlap(span{start, block.Size()}); shared.count > 0 {
				move(block, packed[shared.first-part.first:][:shared.count], shared.first-start)
			}
			start += block.Size()
		}
	}
	if v.leads() {
		eachBlock(func(block datatype.Buffer, packed []byte, offset int) { v.pack(packed, block, offset) })
	}
	v.locally(Call{Kind: Bcast, Receive: datatype.Bytes(packed)})
	if !v.leads() {
		eachBlock(v.unpack)
	}
	return part.end() < total
}

// gatherAtLeaders can't deadlock with only two transfers open: each leader's first receive is for the other's send.
func gatherAtLeaders(v *view, c *Call) {
	if contribute(v, c, 0); v.leads() {
		collect(v, c)
	}
	v.wait()
}

// contribute is the local group's part in a gather at a remote rank.
func contribute(v *view, c *Call, to int) {
	if !c.bundles(c.Send, v.size, v.chunk()) {
		v.send(v.remote(to), c.Send)
		return
	}
	bundle := v.staged(outgoingSlot, c.Send.Size())
	if v.locally(Call{Kind: Gather, Send: c.Send, Receive: bundle}); v.leads() {
		v.send(v.remote(to), blocks(bundle, 0, v.size))
	}
}

// collect is that rank's part.
func collect(v *view, c *Call) {
	if c.bundles(c.Receive, v.remoteSize(), v.chunk()) {
		v.receive(v.remote(0), blocks(c.Receive, 0, v.remoteSize()))
		return
	}
	for from := range v.remoteSize() {
		v.receive(v.remote(from), c.receiveBlock(from))
	}
}

// bundles reports whether the blocks of a group of the given size cross as one message.
func (c *Call) bundles(block datatype.Buffer, size, chunk int) bool {
	regular := c.Kind == Gather || c.Kind == Scatter || c.Kind == Allgather
	return regular && suitsTree(block.Size(), size, chunk)
}
