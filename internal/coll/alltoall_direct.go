package coll

import (
	"errors"
	"slices"
	"sync/atomic"
	"unsafe"

	"github.com/highball-mpi/highball/internal/datatype"
	"github.com/highball-mpi/highball/internal/p2p"
)

// withdrawn replaces the last word of a member that a revocation has let go before its readers were
// done. Its program may have changed the send buffer under them.
const withdrawn = ^uint64(0)

// alltoallDirect has each member of a node group get its blocks straight from the others' send
// buffers. In the first round they publish where those lie. In the second they say that they are
// done, and whether the kernel allowed it all; if not, the blocks go through shared memory.
//
// Cost: 2α + (p - 1) nβ, with no member waiting for any other in between.
func (g *nodeGroup) alltoallDirect(c *Call, size int) error {
	h := headerOf(Alltoall, size)
	if !g.publishWord(h, g.sendAddress(c, size)) {
		return g.failure
	}
	if err := g.meet(h); err != nil {
		return err
	}
	if g.anyPublished(0) {
		return g.allgatherShm(c)
	}
	if !g.publishWord(h, g.getBlocks(c, size)) {
		return g.failure
	}
	datatype.Copy(blocks(c.Receive, g.rank, 1), blocks(c.Send, g.rank, 1))
	if err := g.meet(h); err != nil {
		if errors.Is(err, g.failure) {
			atomic.StoreUint64(g.word(g.rank), withdrawn)
		}
		return err
	}
	for _, m := range g.peers {
		if atomic.LoadUint64(g.word(m.index)) == withdrawn {
			g.await(m, g.round+1) // it publishes no more, so this ends with the news of the revocation
			return p2p.ErrRevoked()
		}
	}
	if g.anyPublished(0) {
		return g.allgatherShm(c)
	}
	return nil
}

// sendAddress returns where the others can get this member's blocks, or 0. One that works in
// place says so too, rather than stay away: a program may have given that option on some ranks only.
func (g *nodeGroup) sendAddress(c *Call, size int) uint64 {
	if c.InPlace || !g.engine.CopiesDirectly(g.peers[0].process, size) {
		return 0
	}
	return blocks(c.Send, 0, g.size).Address()
}

// getBlocks returns 1 if it has got them all, and else 0.
func (g *nodeGroup) getBlocks(c *Call, size int) uint64 {
	for hop := 1; hop < g.size; hop++ {
		m := &g.members[(g.rank+hop)%g.size]
		room, contiguous := blocks(c.Receive, m.index, 1).Contiguous()
		if !contiguous || len(room) < size || !g.engine.Get(m.process, room[:size], atomic.LoadUint64(g.word(m.index))+uint64(g.rank*size)) {
			return 0
		}
	}
	g.engine.NoteShared(len(g.peers) * size)
	return 1
}

func (g *nodeGroup) publishWord(h header, word uint64) bool {
	_, ok := g.begin(8)
	if ok {
		*g.word(g.rank) = word
		g.publish(h)
	}
	return ok
}

func (g *nodeGroup) word(index int) *uint64 {
	return (*uint64)(unsafe.Pointer(&g.members[index].slot(g.round).payload))
}

func (g *nodeGroup) anyPublished(word uint64) bool {
	return slices.ContainsFunc(g.members, func(m member) bool { return atomic.LoadUint64(g.word(m.index)) == word })
}
