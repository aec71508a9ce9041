package coll

import (
	"cmp"

	"github.com/highball-mpi/highball/internal/datatype"
)

// allreduceShm is the allreduce and the reduce on shared memory. For each chunk all publish their
// operands. Then either each rank that wants the result folds (reduces) them all, or each folds a share and publishes
// that in a second round.
//
// Cost: α + nβ + (p - 1) nγ; with shares, 2α a chunk + 2nβ + nγ.
func (g *nodeGroup) allreduceShm(c *Call) error {
	in, out := c.input(), c.Receive // only where the result is wanted
	out.Count, out.Type = in.Count, in.Type
	if size := in.Size(); size <= alwaysFits {
		return g.reduceChunk(c, headerOf(c.Kind, size), in, out, false)
	}
	return g.reduceChunks(c, in, out)
}

func (g *nodeGroup) reduceChunks(c *Call, in, out datatype.Buffer) error {
	size := in.Size()
	h, count := headerOf(c.Kind, size), g.reductionChunk(size)/in.Type.Size()
	if count == 0 { // no element fits, so they only compare sizes
		return cmp.Or(g.reduceChunk(c, h, in.Slice(0, 0), out, true), errUseMessages)
	}
	for first := 0; first < in.Count; first += count {
		chunk := span{first, min(count, in.Count-first)}
		if err := g.reduceChunk(c, h, chunk.of(in), chunk.of(out), first == 0 && count < in.Count); err != nil {
			return err
		}
	}
	return nil
}

// reduceChunk waits only on a member that needs the others' operands, unless it is to compare sizes.
func (g *nodeGroup) reduceChunk(c *Call, h header, in, out datatype.Buffer, compare bool) error {
	if h.size() > alwaysFits && in.Count > 0 && g.sharesFolding(h.size()) {
		return g.reduceShares(c, h, in, out)
	}
	n, folds := in.Size(), c.Kind == Allreduce || g.rank == c.Root
	published := n
	if folds && c.Kind == Reduce { // nobody else reads
		published = 0
	}
	if !g.publishFrom(h, in, 0, published) {
		return g.failure
	}
	if !folds && !compare {
		return nil
	}
	err := g.meet(h)
	if err == nil && folds && n > 0 {
		g.fold(c.Op, in, out, 0)
	}
	return err
}

func (g *nodeGroup) share(count, index int) span { return piece(count, (count+g.size-1)/g.size, index) }

// reduceShares has each member fold a share of a chunk. It publishes the elements that the others will
// fold, and then its result.
func (g *nodeGroup) reduceShares(c *Call, h header, in, out datatype.Buffer) error {
	space, ok := g.begin(in.Size())
	if !ok {
		return g.failure
	}
	own, unit := g.share(in.Count, g.rank), in.Type.Size()
	in.PackShared(space[:own.first*unit], 0, &g.packRoom)
	in.PackShared(space[own.end()*unit:], own.end()*unit, &g.packRoom)
	g.publish(h)
	if err := g.meet(h); err != nil {
		return err
	}
	result, wants := own.of(out), c.Kind == Allreduce || g.rank == c.Root
	if !wants {
		result = g.spare(maxFoldDepth, in.Type, own.count)
	}
	if own.count > 0 {
		g.fold(c.Op, own.of(in), result, own.first*unit)
	}
	if !g.publishFrom(h, result, 0, result.Size()) || wants && !g.awaitAll(g.round) {
		return g.failure
	}
	for i := 0; wants && i < len(g.peers); i++ {
		theirs := g.share(in.Count, g.peers[i].index).of(out)
		unpack(theirs, 0, g.payload(g.peers[i], 0), theirs.Size())
	}
	return nil
}
