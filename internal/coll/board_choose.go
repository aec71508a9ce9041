package coll

import "github.com/highball-mpi/highball/internal/transport"

// Where the ways of using boards give way. Sizes are in bytes, and like the choice of an
// algorithm, each choice here depends only on what all ranks agree on.
const (
	// With a CPU each, readers start on one piece while the next is written.
	pipelinePiece = 64 << 10
	// Small trays take too many rounds for a block longer than this many of them.
	maxSmallTrays = 8
	// Sharing a fold out costs a round, and saves each rank from reading all operands.
	maxRepeatedFold        = 8 << 10
	maxRepeatedCrowdedFold = 32 << 10
)

// perform runs a collective on the boards, unless all members find that it is better left to messages.
func (b *boards) perform(c *Call) (done bool, err error) {
	defer b.catch(&done, &err)
	switch c.Kind {
	case Barrier:
		return true, b.barrier()
	case Bcast:
		return b.bcast(c)
	case Allreduce:
		return b.allreduce(c)
	case Alltoall:
		return b.alltoall(c)
	case Scatter:
		return b.spread(c)
	case Gather, Allgather:
		return b.collect(c)
	case Reduce:
		return b.reduce(c)
	}
	return false, nil
}

// step returns how many bytes of each block go in one round, when a payload has that many parts.
// Zero means that the blocks go by message, after a round that only compares sizes.
func (b *boards) step(size, parts int) int {
	const alwaysFits = smallTray / maxBoardRanks
	if size <= alwaysFits {
		return alwaysFits
	}
	return b.longStep(size, parts)
}

// A block that has one reader is copied once by the kernel, and twice through a tray.
func exchangesDirectly(c *Call, size int) bool {
	return c.Kind == Alltoall && size >= transport.DirectFrom
}

func (b *boards) longStep(size, parts int) int {
	step := b.traySize / parts &^ (alignment - 1)
	switch {
	case b.traySize < largeTray && size > maxSmallTrays*step:
		return 0
	case b.crowded: // every round costs each rank a switch of context
		return step
	}
	return min(step, pipelinePiece)
}

// reductionStep is step for a reduction, which gains by reading operands where they lie.
func (b *boards) reductionStep(size int) int {
	switch {
	case b.traySize < largeTray && size > maxSmallTrays*b.traySize:
		return 0
	case b.crowded || b.size > 2:
		return b.traySize
	}
	return min(b.traySize, pipelinePiece)
}

// sharesFolding reports whether each rank should fold a share of the elements for all.
func (b *boards) sharesFolding(size int) bool {
	if b.crowded {
		return size*(b.size-2) > maxRepeatedCrowdedFold
	}
	return size*(b.size-2) > maxRepeatedFold
}
