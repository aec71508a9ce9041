package comm

import (
	"cmp"
	"unsafe"

	"github.com/highball-mpi/highball/internal/coll"
	"github.com/highball-mpi/highball/internal/datatype"
	"github.com/highball-mpi/highball/internal/mpierr"
)

// A collective must not overwrite what it sends, unless it works in place. A buffer of any datatype
// is refused only if it starts where the other does, since types and displacements may interleave two
// that look as if they overlap. Go's slices have no gaps, so [Comm.FindInPlace] refuses any overlap.

// Overlap reports whether two runs of memory share a byte.
func Overlap(a, b []byte) bool {
	start := func(s []byte) uintptr { return uintptr(unsafe.Pointer(unsafe.SliceData(s))) }
	return max(start(a), start(b)) < min(start(a)+uintptr(len(a)), start(b)+uintptr(len(b)))
}

// NeverInPlace is the offset for [Comm.FindInPlace] if no overlap at all is allowed.
const NeverInPlace = -1

// FindInPlace is for a binding that has no MPI_IN_PLACE. Given buffers that overlap, it marks the call
// as in place if one is the part of the other at offset, and else refuses it.
func (c *Comm) FindInPlace(call *coll.Call, part, whole []byte, offset int) error {
	if call.Root == Root { // which has no part of its own
		return nil
	}
	obstacle := c.whyNotInPlace(call)
	if call.InPlace = obstacle == "" && uint(offset) < uint(len(whole)) && &part[0] == &whole[offset]; call.InPlace {
		return nil
	}
	return mpierr.New(mpierr.Buffer, "the slices to send and to receive overlap, %s", cmp.Or(obstacle, "but not as working in place requires"))
}

func (c *Comm) whyNotInPlace(call *coll.Call) string {
	switch {
	case call.Kind.AmongNeighbours():
		return "and a neighbour collective cannot work in place"
	case c.IsInter():
		return "and an intercommunicator cannot work in place"
	}
	return ""
}

// checkAliases is for an otherwise valid call that is not in place, but whose buffers have one address.
func (c *Comm) checkAliases(call *coll.Call) error {
	aliased := sameStart(call.Send, call.Receive)
	switch call.Kind {
	case coll.Allreduce, coll.ReduceScatterBlock, coll.ReduceScatter, coll.Scan:
	case coll.Reduce:
		aliased = aliased && call.Root == c.rank && !c.IsInter()
	case coll.Exscan:
		aliased = aliased && c.rank != 0
	case coll.Alltoall, coll.Alltoallv, coll.Alltoallw:
		own := c.rank // the block that a rank sends to itself comes to no harm
		if c.IsInter() {
			own = -1
		}
		aliased = blocksCoincide(call, c.peers.Size(), own)
	case coll.NeighborAlltoall, coll.NeighborAlltoallv, coll.NeighborAlltoallw:
		in, out := c.Degrees()
		aliased = blocksCoincide(call, min(in, out), -1)
	default: // a gather or scatter may name the rank's own block twice
		aliased = false
	}
	if !aliased {
		return nil
	}
	return mpierr.New(mpierr.Buffer, "sendbuf and recvbuf are the same, %s", cmp.Or(c.whyNotInPlace(call), "so pass MPI_IN_PLACE for sendbuf"))
}

// sameStart leaves out MPI_BOTTOM, where only the types say where the data lies.
func sameStart(a, b datatype.Buffer) bool {
	return a.Start() == b.Start() && a.Start() != 0 && min(a.Count, b.Count) > 0
}

// blocksCoincide reports whether one of the first n blocks, other than own, is received where it is sent from.
func blocksCoincide(call *coll.Call, n, own int) bool {
	for i := range n {
		send, sends := firstByte(call.Send, call.SendLayout, i)
		recv, receives := firstByte(call.Receive, call.ReceiveLayout, i)
		if sends && receives && send == recv && i != own {
			return true
		}
	}
	return false
}

// firstByte returns the offset of the data in a buffer's block i, if it has any.
func firstByte(b datatype.Buffer, l *coll.Layout, i int) (offset int, found bool) {
	t, count, offset := b.Type, b.Count, 0
	switch {
	case l == nil:
		offset = i * count * t.Extent()
	case l.Blocks != nil: // each lies where it will
		return 0, false
	case l.Types == nil:
		count, offset = l.Counts[i], l.Displacements[i]*t.Extent()
	default:
		t, count, offset = l.Types[i], l.Counts[i], l.Displacements[i]
	}
	return offset + t.TrueLowerBound(), count > 0 && t.Size() > 0
}
