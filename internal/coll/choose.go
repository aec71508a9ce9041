package coll

import "math/bits"

// The thresholds between the algorithms for short messages and those for long ones. Sizes are in bytes.
const (
	// A tree that forwards other ranks' blocks pays once the root's own messages add up.
	minTreeRanks = 8
	maxTreeBlock = 1 << 10
	// Bruck's alltoall sends each block log(p)/2 times to save messages.
	minBruckRanks = 16
	maxBruckBlock = 256
	// Staging costs an allgather two more copies of the whole result.
	maxStagedAllgather = 32 << 10
	// Below this, halving saves less arithmetic and traffic than its extra rounds cost.
	minHalving = 16 << 10
	// A ring takes many more messages than a cube, so each must be long.
	minRingShare = 32 << 10
	// Doubling moves every block of a reduce-scatter log p times.
	maxDoubledScatter = 4 << 10
	// A longer block is worth a message of its own, even between hosts.
	maxBundledBlock = 8 << 10
)

// chooseFlat returns the algorithm for a call that uses neither a hierarchy nor the network model.
// All ranks must choose alike, so it depends only on what the standard makes them agree on: the kind,
// the size of the team, sizes in bytes, a reduction's count and operation, and whether an alltoall
// is in place. The rank only tells which arguments are significant.
func chooseFlat(c *Call, rank, size, chunk int) algorithm {
	switch c.Kind {
	case Barrier:
		return barrierDissemination
	case Bcast:
		return chooseBcast(c.Receive.Size(), size, chunk)
	case Gather, Gatherv:
		if c.Kind == Gather && suitsTree(c.gatheredSize(rank), size, chunk) {
			return gatherBinomial
		}
		return gatherLinear
	case Scatter, Scatterv:
		if c.Kind == Scatter && suitsTree(c.scatteredSize(rank), size, chunk) {
			return scatterBinomial
		}
		return scatterLinear
	case Allgather, Allgatherv:
		if suitsBruckAllgather(c, size, chunk) {
			return allgatherBruck
		}
		return allgatherRing
	case Alltoall, Alltoallv, Alltoallw:
		return chooseAlltoall(c, size, chunk)
	case Reduce:
		if size > 3 && suitsHalving(c, size) {
			return reduceHalving
		}
		return reduceBinomial
	case Allreduce:
		return chooseAllreduce(c, size)
	case ReduceScatterBlock, ReduceScatter:
		if size > 2 && c.bytesReceived(0, size, size) <= stagingLimit(maxDoubledScatter, size, chunk) {
			return reduceScatterDoubling
		}
		return reduceScatterPairwise
	default:
		return chooseScan(c.input().Size(), size, chunk)
	}
}

// choose returns the hierarchical algorithm for a call, or nil if a flat one is better or needed.
// Ranks of different hosts hold different hierarchies, and must still answer alike.
func (h *hierarchy) choose(c *Call, rank, size, chunk int, p *planner) algorithm {
	bundles := func(block int) bool { return h.hosts != nil && block <= maxBundledBlock && block*size <= chunk }
	switch {
	case c.Kind == Barrier:
		return barrierByTiers
	case c.Kind == Bcast:
		if h.streamBetweenHosts(c, chunk, p).fanout > 0 || c.Receive.Size() > chunk {
			return bcastStreamByTiers
		}
		return bcastByTiers
	case h.permutes(c) && h.ordered == nil:
		return nil
	case c.Kind == Reduce:
		return reduceByTiers
	case c.Kind == Allreduce:
		return allreduceByTiers
	case c.Kind == Gather && bundles(c.gatheredSize(rank)):
		return gatherByHosts
	case c.Kind == Scatter && bundles(c.scatteredSize(rank)):
		return scatterByHosts
	case c.Kind == Allgather && bundles(c.Receive.Size()):
		return allgatherByHosts
	case (c.Kind == Allgather || c.Kind == Allgatherv) && h.hosts != nil && !suitsBruckAllgather(c, size, chunk):
		return allgatherRingByHosts
	}
	return nil
}

// streamBetweenHosts returns zero unless the model would pipeline a broadcast.
func (h *hierarchy) streamBetweenHosts(c *Call, chunk int, p *planner) stream {
	if p == nil {
		return stream{}
	}
	asked := problemOf(c, 0, h.hosts.leaders.count, chunk)
	asked.relayed = true
	return p.best(asked).stream
}

func chooseBcast(bytes, size, chunk int) algorithm {
	if bytes <= chunk || size <= 2 {
		return bcastBinomial
	}
	// Each cost is in units of one chunk's transfer.
	chunks := bytes / chunk
	binomial, tree, chain := chunks*ceilLog2(size), binaryTreeCost(chunks, size), chainCost(chunks, size)
	switch min(binomial, tree, chain) {
	case binomial:
		return bcastBinomial
	case chain:
		return bcastChain
	}
	return bcastBinaryTree
}

func binaryTreeCost(chunks, size int) int { return 2 * (chunks + ceilLog2(size) - 1) }
func chainCost(chunks, size int) int      { return chunks + size - 2 }

func chooseAlltoall(c *Call, size, chunk int) algorithm {
	if c.Kind == Alltoall && size >= minBruckRanks {
		if block := c.Receive.Size(); block <= maxBruckBlock && block*size <= chunk {
			return alltoallBruck
		}
	}
	if c.InPlace {
		return alltoallSwap
	}
	return alltoallPairwise
}

func chooseAllreduce(c *Call, size int) algorithm {
	switch {
	case suitsRing(c, size):
		return allreduceRing
	case suitsHalving(c, size):
		return allreduceHalving
	}
	return allreduceDoubling
}

func suitsRing(c *Call, size int) bool {
	return size&(size-1) != 0 && suitsHalving(c, size) && c.input().Size() >= size*minRingShare && c.Op.Commutative()
}

func chooseScan(bytes, size, chunk int) algorithm {
	if bytes <= chunk {
		return scanDoubling
	}
	if chunks := bytes / chunk; chainCost(chunks, size) < chunks*ceilLog2(size) {
		return scanChain
	}
	return scanDoubling
}

func suitsBruckAllgather(c *Call, size, chunk int) bool {
	return size > 3 && c.bytesReceived(0, size, size) <= stagingLimit(maxStagedAllgather, size, chunk)
}

func suitsTree(block, size, chunk int) bool {
	return size >= minTreeRanks && block <= maxTreeBlock && block*size <= chunk
}

// suitsHalving reports whether a reduction is long, and has elements enough to share out.
func suitsHalving(c *Call, size int) bool {
	in := c.input()
	return in.Size() >= minHalving && in.Count >= min(size, 16)
}

// stagingLimit raises a limit on a staged message for a large team, where the alternative takes
// p rounds, but never past a chunk.
func stagingLimit(limit, size, chunk int) int {
	return min(max(limit, size*maxBruckBlock), chunk)
}

func ceilLog2(n int) int { return bits.Len(uint(n - 1)) }
