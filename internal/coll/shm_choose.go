package coll

import (
	"errors"
)

// The thresholds between the ways of using shared memory. Sizes are in bytes, and like the choice of an
// algorithm, each choice here depends only on what all ranks agree on.
const (
	// A block this short goes in one round in any node group.
	alwaysFits = smallBuffer / maxNodeGroup
	// With a CPU each, readers start on one chunk while the next is written. Each chunk costs a
	// round, so a block is cut no finer than pipelineChunk, nor into more than pipelineDepth if buffers allow.
	pipelineChunk = 64 << 10
	pipelineDepth = 8
	// Small buffers take too many rounds for a block longer than this many of them.
	maxSmallBuffers = 8
	// Up to these sizes every rank reduces all the operands. Above, each reduces a share, which costs a round more.
	maxRepeatedFold               = 8 << 10
	maxRepeatedOversubscribedFold = 32 << 10
)

// errUseMessages is the result, on every member, of a call that is better left to messages.
var errUseMessages = errors.New("the collective does not suit shared memory")

// perform runs a collective, or a phase of one, on shared memory.
func (g *nodeGroup) perform(c *Call) error {
	switch c.Kind {
	case Barrier:
		return g.barrierShm()
	case Bcast, Scatter:
		if g.rank != c.Root {
			return g.receiveBcastShm(c)
		}
		return g.bcastShm(c)
	case Reduce, Allreduce:
		return g.allreduceShm(c)
	case Gather, Allgather, Alltoall:
		return g.allgatherShm(c)
	}
	return errUseMessages
}

// chunk returns how many bytes of a block go in one round. A payload has a block for each peer, or
// one for all. Zero means that the blocks go by message, after a round that only compares sizes.
func (g *nodeGroup) chunk(size int, forEach bool) int {
	if size <= alwaysFits {
		return alwaysFits
	}
	return g.longChunk(size, forEach)
}

func (g *nodeGroup) longChunk(size int, forEach bool) int {
	chunk := g.bufferSize
	if forEach {
		chunk = chunk / len(g.peers) &^ (alignment - 1)
	}
	switch {
	case g.bufferSize < largeBuffer && size > maxSmallBuffers*chunk:
		return 0
	case g.oversubscribed: // every round costs each rank a switch of context
		return chunk
	}
	return min(chunk, max(pipelineChunk, size/pipelineDepth&^(alignment-1)))
}

// reductionChunk is chunk for a reduction, which gains by reading operands where they lie.
func (g *nodeGroup) reductionChunk(size int) int {
	chunk := g.chunk(size, false)
	if chunk > 0 && g.size > 2 {
		return g.bufferSize
	}
	return chunk
}

// sharesFolding reports whether each rank should fold a share of the elements for all.
func (g *nodeGroup) sharesFolding(size int) bool {
	if g.oversubscribed {
		return size*(g.size-2) > maxRepeatedOversubscribedFold
	}
	return size*(g.size-2) > maxRepeatedFold
}
