package coll

import (
	"github.com/highball-mpi/highball/internal/datatype"
	"github.com/highball-mpi/highball/internal/reduce"
)

// allreduceShm is the allreduce and the reduce on shared memory. For each chunk all publish their
// operands. Then either whoever wants the result folds them all, or each folds a share and publishes
// that in a second round.
//
// Cost: α + nβ + (p - 1) nγ; with shares, 2α a chunk + 2nβ + nγ.
func (g *nodeGroup) allreduceShm(c *Call) error {
	in := c.input()
	size := in.Size()
	h, shares := headerOf(c.Kind, size), g.sharesFolding(size)
	wants := c.Kind == Allreduce || g.rank == c.Root
	count := in.Count // in a chunk
	if size > alwaysFits {
		count = g.reductionChunk(size) / in.Type.Size()
	}
	out := c.Receive // only if it wants the result
	out.Type = in.Type
	for rest := in.Count; ; in, out = elements(in, count, 0), elements(out, count, 0) {
		first := rest == in.Count
		in.Count = min(count, rest)
		out.Count, rest = in.Count, rest-in.Count

		var ok bool
		switch {
		case shares:
			ok = g.publishShares(h, in)
		case wants && c.Kind == Reduce: // nobody else reads
			ok = g.publishEmpty(h)
		default:
			ok = g.publishFrom(h, in, 0, in.Size())
		}
		if !ok {
			return g.failure
		}
		if wants || shares || first && rest > 0 {
			if err := g.meet(h); err != nil {
				return err
			}
		}
		switch {
		case size == 0:
		case count == 0: // there is no room for a chunk
			return errUseMessages
		case shares:
			if !g.foldShares(c.Op, h, in, out, wants) {
				return g.failure
			}
		case wants:
			g.fold(c.Op, in, out, 0)
		}
		if rest == 0 {
			return nil
		}
	}
}

func (g *nodeGroup) share(count, index int) span { return piece(count, (count+g.size-1)/g.size, index) }

// publishShares publishes the elements that other members will fold.
func (g *nodeGroup) publishShares(h header, in datatype.Buffer) bool {
	space, ok := g.begin(in.Size())
	if ok {
		own, unit := g.share(in.Count, g.rank), in.Type.Size()
		in.Pack(space[:own.first*unit], 0)
		in.Pack(space[own.end()*unit:], own.end()*unit)
		g.publish(h)
	}
	return ok
}

// foldShares folds this member's share of a chunk, and exchanges the results.
func (g *nodeGroup) foldShares(op *reduce.Op, h header, in, out datatype.Buffer, wants bool) bool {
	own := g.share(in.Count, g.rank)
	mine, result := own.of(in), own.of(out)
	if !wants {
		result = g.spare(maxFoldDepth, in.Type, own.count)
	}
	if own.count > 0 {
		g.fold(op, mine, result, own.first*in.Type.Size())
	}
	if !g.publishFrom(h, result, 0, result.Size()) || wants && !g.awaitAll(g.round) {
		return false
	}
	if wants {
		for _, m := range g.peers {
			theirs := g.share(in.Count, m.index).of(out)
			theirs.Unpack(bytesAt(g.payload(m, 0), theirs.Size()), 0)
		}
	}
	return true
}
