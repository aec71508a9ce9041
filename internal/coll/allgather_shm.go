package coll

import (
	"errors"

	"github.com/highball-mpi/highball/internal/datatype"
	"github.com/highball-mpi/highball/internal/mpierr"
)

// allgatherShm is the allgather, the gather and the alltoall on shared memory. All publish a chunk of
// each block in every round. In a gather only the root waits, unless there are several rounds.
//
// Cost: α a round + pnβ, and (p - 1) nβ more in an alltoall. Even there, these two copies are no
// slower than one by the kernel, and three times as fast on freshly written data.
func (g *nodeGroup) allgatherShm(c *Call) error {
	source, exchanges := c.input(), c.Kind == Alltoall
	if c.InPlace && !exchanges {
		source = blocks(source, g.rank, 1)
	}
	size := source.Size()
	h, chunk := headerOf(c.Kind, size), g.chunk(size, exchanges)
	reads := c.Kind != Gather || g.rank == c.Root
	for from := 0; ; {
		n, ok := min(chunk, size-from), false
		switch {
		case exchanges:
			ok = g.publishBlocks(h, source, from, n)
		case c.Kind == Gather && reads:
			ok = g.publishEmpty(h)
		default:
			ok = g.publishFrom(h, source, from, n)
		}
		if !ok {
			return g.failure
		}
		if from == 0 && reads && chunk > 0 && !c.InPlace { // while the slots travel
			own := source
			if exchanges {
				own = blocks(source, g.rank, 1)
			}
			datatype.Copy(blocks(c.Receive, g.rank, 1), own)
		}
		if reads {
			for _, m := range g.peers {
				room, offset := blocks(c.Receive, m.index, 1), g.ownBlockIn(m, exchanges)*n
				if s := g.await(m, g.round); s == nil {
					return g.failure
				} else if !g.agrees(s, h) {
					return g.deliverUnequal(c, size, g.meet(h))
				}
				unpack(room, from, g.payload(m, offset), n)
			}
		} else if from == 0 && n < size {
			if err := g.meet(h); err != nil {
				return err
			}
		}
		if chunk == 0 {
			return errUseMessages
		}
		if from += n; from == size {
			break
		}
	}
	if !reads {
		return nil
	}
	return checkFit(size, c.Receive.Size())
}

// deliverUnequal ends a call whose first meeting has failed with err. If only the sizes differ,
// and each block came whole, they are delivered as messages would be.
func (g *nodeGroup) deliverUnequal(c *Call, longest int, err error) error {
	if !errors.Is(err, mpierr.Truncate) {
		return err
	}
	for _, m := range g.peers {
		longest = max(longest, m.slot(g.round).header.size())
	}
	exchanges := c.Kind == Alltoall
	if g.chunk(longest, exchanges) < longest {
		return err
	}
	for _, m := range g.peers {
		n := m.slot(g.round).header.size()
		unpack(blocks(c.Receive, m.index, 1), 0, g.payload(m, g.ownBlockIn(m, exchanges)*n), n)
	}
	return checkFit(longest, c.Receive.Size())
}
