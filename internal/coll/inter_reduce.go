package coll

import "github.com/highball-mpi/highball/internal/datatype"

// reduceAcross reduces a chunk at the leader, which sends it on to the root.
//
// Cost: a reduce + α + nβ.
func reduceAcross(v *view, c *Call, pass int) bool {
	whole := c.Send
	if c.Root == IsRoot {
		whole = c.Receive
	}
	part := piece(whole.Count, elementsIn(v.chunk(), whole.Type), pass)
	if c.Root == IsRoot {
		v.receive(v.remote(0), part.of(whole))
	} else if result := reduceAtLeader(v, c, part.of(whole)); v.leads() {
		v.send(v.remote(c.Root), result)
	}
	return part.end() < whole.Count
}

// allreduceAcross has each leader reduce into its receive buffer, swap that for the other's, and
// broadcast it. The groups' types need agree only in signature, so what they swap in a pass is a
// range of bytes, once the elements that reach into it have been reduced.
//
// Cost: a reduce + α + nβ + a broadcast.
func allreduceAcross(v *view, c *Call, pass int) bool {
	total := c.Receive.Size()
	part, width := piece(total, v.chunk(), pass), max(c.Receive.Type.Size(), 1)
	first, end := (part.first+width-1)/width, (part.end()+width-1)/width
	if fresh := (span{first, end - first}); fresh.count > 0 || pass == 0 {
		v.locally(Call{Kind: Reduce, Op: c.Op, Send: fresh.of(c.Send), Receive: fresh.of(c.Receive)})
	}
	theirs := v.bcastChunk(c.Receive, pass)
	if v.leads() {
		ours := v.scratch(outgoingSlot, part.count)
		v.pack(ours, c.Receive, part.first)
		v.exchange(v.remote(0), datatype.Bytes(ours), v.remote(0), datatype.Bytes(theirs))
	}
	v.locally(Call{Kind: Bcast, Receive: datatype.Bytes(theirs)})
	if _, contiguous := c.Receive.Contiguous(); !contiguous {
		v.unpack(c.Receive, theirs, part.first)
	}
	return part.end() < total
}

// reduceScatterAcross has the leaders swap a reduced chunk, and deal it out. The counts are those
// of the local group, and add up to the same in both.
//
// Cost: a reduce + α + nβ for a vector of n bytes, + a linear scatter.
func reduceScatterAcross(v *view, c *Call, pass int) bool {
	in, total, own := c.Send, 0, span{count: c.receiveCount(v.rank)}
	in.Type = c.Receive.Type
	for rank := range v.size {
		if rank == v.rank {
			own.first = total
		}
		total += c.receiveCount(rank)
	}
	part := piece(total, elementsIn(v.chunk(), in.Type), pass)
	ours, mine := reduceAtLeader(v, c, part.of(in)), part.overlap(own)
	out := elements(c.Receive, mine.first-own.first, mine.count)
	if !v.leads() {
		if mine.count > 0 {
			v.receive(0, out)
		}
		return part.end() < total
	}
	theirs := v.scratchFor(incomingSlot, in.Type, part.count)
	v.exchange(v.remote(0), ours, v.remote(0), theirs)
	for rank, block := 1, own; block.end() < part.end(); rank++ {
		block = span{block.end(), c.receiveCount(rank)}
		if share := part.overlap(block); share.count > 0 {
			v.send(rank, elements(theirs, share.first-part.first, share.count))
		}
	}
	if mine.count > 0 {
		v.copy(out, elements(theirs, 0, mine.count))
	}
	return part.end() < total
}

// reduceAtLeader reduces the local group's operands, and tells the leader where the result is.
func reduceAtLeader(v *view, c *Call, mine datatype.Buffer) (result datatype.Buffer) {
	if v.size == 1 {
		return mine
	}
	if v.leads() {
		result = v.scratchFor(outgoingSlot, mine.Type, mine.Count)
	}
	v.locally(Call{Kind: Reduce, Op: c.Op, Send: mine, Receive: result})
	return result
}
