package coll

import (
	"github.com/highball-mpi/highball/internal/datatype"
)

// bcastShm is the broadcast and the scatter on shared memory. The root publishes a chunk of each
// block in every round, and waits for nobody while it has slots and buffers.
//
// Cost: α + 2nβ for one chunk, which tends to nβ as the two copies overlap.
func (g *nodeGroup) bcastShm(c *Call) error {
	source, scatters := c.Receive, c.Kind == Scatter
	if scatters {
		source = c.Send
	}
	size := source.Size()
	h, chunk := headerOf(c.Kind, size), g.chunk(size, scatters)
	for from := 0; ; {
		n := min(chunk, size-from)
		switch {
		case scatters && !g.publishBlocks(h, source, from, n), !scatters && !g.publishFrom(h, source, from, n):
			return g.failure
		case chunk == 0:
			return errUseMessages
		}
		if from += n; from == size {
			break
		}
	}
	if !scatters || c.InPlace {
		return nil
	}
	datatype.Copy(c.Receive, blocks(c.Send, g.rank, 1))
	return checkFit(size, c.Receive.Size())
}

// receiveBcastShm is the part of the other members. They go by the size in the root's header, so a
// wrong count of theirs cannot put them out of step.
func (g *nodeGroup) receiveBcastShm(c *Call) error {
	root, scatters, room := &g.members[c.Root], c.Kind == Scatter, c.Receive.Size()
	block := g.ownBlockIn(root, scatters)
	for from := 0; ; {
		if !g.publishEmpty(headerOf(c.Kind, room)) {
			return g.failure
		}
		s := g.await(root, g.round)
		switch {
		case s == nil:
			return g.failure
		case g.ofOtherCall(s, c.Kind):
			return g.errOtherCall(root)
		}
		size := s.header.size()
		chunk := g.chunk(size, scatters)
		if chunk == 0 {
			return errUseMessages
		}
		n := min(chunk, size-from)
		unpack(c.Receive, from, g.payload(root, block*n), n)
		if from += n; from >= size {
			return checkFit(size, room)
		}
	}
}

// publishBlocks is publishFrom for n bytes of each peer's block.
func (g *nodeGroup) publishBlocks(h header, source datatype.Buffer, from, n int) bool {
	space, ok := g.begin(len(g.peers) * n)
	if ok {
		for i, m := range g.peers {
			blocks(source, m.index, 1).PackShared(space[i*n:][:n], from, &g.packRoom)
		}
		g.publish(h)
	}
	return ok
}

// ownBlockIn returns which block of m's payload is for this member, if there is one for each peer.
func (g *nodeGroup) ownBlockIn(m *member, forEach bool) int {
	switch {
	case !forEach:
		return 0
	case m.index < g.rank:
		return g.rank - 1
	}
	return g.rank
}
