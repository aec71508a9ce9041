package coll

import "github.com/highball-mpi/highball/internal/datatype"

// alltoallBruck files each block under the distance that it has to travel. In round k, every
// block whose distance has bit k set moves 2^k ranks ahead, all in one message. It stages the
// whole message, so it also works in place.
//
// Cost: ⌈log p⌉ (α + pnβ/2) for blocks of n bytes. Best for short blocks in large teams.
func alltoallBruck(v *view, c *Call, _ int) bool {
	size := c.Receive.Size()
	staging := func(area, n int) datatype.Buffer {
		b := datatype.Bytes(v.scratch(area, n*size))
		b.Count = size // one block, as in a regular buffer
		return b
	}
	held, out, in := staging(0, v.size), staging(1, v.size/2), staging(2, v.size/2)

	rest := v.size - v.rank
	v.copy(blocks(held, 0, rest), blocks(c.input(), v.rank, rest))
	v.copy(blocks(held, rest, v.rank), blocks(c.input(), 0, v.rank))

	for bit := 1; bit < v.size; bit *= 2 {
		moving := 0
		for first := bit; first < v.size; first += 2 * bit {
			n := min(bit, v.size-first)
			v.copy(blocks(out, moving, n), blocks(held, first, n))
			moving += n
		}
		v.exchange(v.ahead(bit), blocks(out, 0, moving), v.behind(bit), blocks(in, 0, moving))
		for first, moved := bit, 0; first < v.size; first, moved = first+2*bit, moved+bit {
			n := min(bit, v.size-first)
			v.copy(blocks(held, first, n), blocks(in, moved, n))
		}
	}

	for distance := range v.size {
		v.copy(c.receiveBlock(v.behind(distance)), blocks(held, distance, 1))
	}
	return false
}
