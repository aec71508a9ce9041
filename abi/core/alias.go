package main

import "github.com/highball-mpi/highball/internal/mpierr"

// firstByte returns where the data of a buffer's block i starts, or 0 if it has none.
func (b vblocks) firstByte(i int) address {
	t, count, offset := b.Type, b.Count, 0
	switch l := b.layout; {
	case l == nil:
		offset = i * count * t.Extent()
	case l.Types == nil:
		count, offset = l.Counts[i], l.Displacements[i]*t.Extent()
	default:
		t, count, offset = l.Types[i], l.Counts[i], l.Displacements[i]
	}
	if count == 0 || t.Size() == 0 {
		return 0
	}
	return addressOf(b.data) + address(offset+t.TrueLowerBound())
}

// refuseAliases refuses an exchange that would overwrite one of its first n blocks while it sends
// it. One address for both buffers is no proof, since displacements and types may keep them apart.
// The block that a rank sends to itself comes to no harm.
func (c *collective) refuseAliases(n, own int, advice string) {
	send, recv := vblocks{c.Send, c.SendLayout}, vblocks{c.Receive, c.ReceiveLayout}
	for i := range n {
		if start := send.firstByte(i); i != own && start != 0 && start == recv.firstByte(i) {
			refuse(mpierr.Buffer, "sendbuf and recvbuf are the same: %s", advice)
		}
	}
}

func (c *collective) sharesBase() bool { return c.Send.Start() == c.Receive.Start() && !c.InPlace }

func (c *collective) checkAlltoall() {
	switch {
	case !c.sharesBase():
	case c.comm.IsInter():
		c.refuseAliases(lengthByComm(c.comm), -1, "an intercommunicator needs two buffers")
	default:
		c.refuseAliases(lengthByComm(c.comm), c.comm.Rank(), "pass MPI_IN_PLACE for sendbuf")
	}
}

func (c *collective) checkNeighborAlltoall() {
	if c.sharesBase() {
		c.refuseAliases(min(lengthByInedges(c.comm), lengthByOutedges(c.comm)), -1, "a neighbour collective needs two buffers")
	}
}
