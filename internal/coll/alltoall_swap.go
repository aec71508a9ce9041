package coll

import "github.com/highball-mpi/highball/internal/datatype"

// alltoallSwap works in place. In round i the ranks that add up to i, modulo p, swap a chunk
// of their blocks. Pairs may need different numbers of passes, but all ranks take their swaps
// in the one order of pass and round, so none waits for a later one.
//
// Cost: p (α + nβ) for blocks of n bytes, and a copy. The only choice for long blocks in place.
func alltoallSwap(v *view, c *Call, pass int) (more bool) {
	for round := range v.size {
		peer := v.wrap(round + v.size - v.rank)
		block := c.receiveBlock(peer)
		part := piece(block.Size(), v.chunk(), pass)
		if peer == v.rank {
			continue
		}
		if part.count == 0 {
			if pass == 0 && (peer == v.ahead(1) || peer == v.behind(1)) { // so that a call that does not match is noticed
				v.exchange(peer, datatype.Bytes(nil), peer, datatype.Bytes(nil))
			}
			continue
		}
		more = more || part.end() < block.Size()

		out := v.scratch(0, part.count)
		v.pack(out, block, part.first)
		if data, contiguous := block.Contiguous(); contiguous {
			v.exchange(peer, datatype.Bytes(out), peer, datatype.Bytes(data[part.first:part.end()]))
			continue
		}
		in := v.scratch(1, part.count)
		v.exchange(peer, datatype.Bytes(out), peer, datatype.Bytes(in))
		v.unpack(block, in, part.first)
	}
	return more
}
