package coll

import "github.com/highball-mpi/highball/internal/datatype"

// allgatherBruck doubles the run of blocks that each rank holds, starting from its own, by
// receiving the run that follows it. It stages the whole message.
//
// Cost: ⌈log p⌉ α + (p - 1) nβ for blocks of n bytes, for any p. Best for short blocks.
func allgatherBruck(v *view, c *Call, _ int) bool {
	held := v.scratch(0, c.bytesReceived(0, v.size, v.size))
	filled := c.receiveBlock(v.rank).Size()
	v.copy(datatype.Bytes(held[:filled]), c.contribution(v.rank))

	for distance := 1; distance < v.size; distance *= 2 {
		n, from := min(distance, v.size-distance), v.ahead(distance)
		out := held[:c.bytesReceived(v.rank, n, v.size)]
		in := held[filled : filled+c.bytesReceived(from, n, v.size)]
		v.exchange(v.behind(distance), datatype.Bytes(out), from, datatype.Bytes(in))
		filled += len(in)
	}

	store := func(dst datatype.Buffer) {
		v.copy(dst, datatype.Bytes(held[:dst.Size()]))
		held = held[dst.Size():]
	}
	if c.ReceiveLayout == nil {
		store(blocks(c.Receive, v.rank, v.size-v.rank))
		store(blocks(c.Receive, 0, v.rank))
		return false
	}
	for distance := range v.size {
		store(c.receiveBlock(v.ahead(distance)))
	}
	return false
}
