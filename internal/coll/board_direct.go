package coll

import (
	"encoding/binary"
	"unsafe"

	"github.com/highball-mpi/highball/internal/datatype"
)

// alltoallDirectly has each member copy its blocks straight from the others' send buffers. In the
// first round they post where those lie. In the second they say that they are done, and whether the
// kernel allowed it all; if not, the blocks go through trays.
//
// Cost: 2α + (p - 1) nβ, with no member waiting for any other in between.
func (b *boards) alltoallDirectly(c *Call) (done bool, err error) {
	size := c.Send.Size()
	own, contiguous := blocks(c.Send, 0, b.size).Contiguous()
	var address uint64
	if contiguous && b.engine.CopiesDirectly(b.members[(b.rank+1)%b.size].process, size) {
		address = uint64(uintptr(unsafe.Pointer(unsafe.SliceData(own))))
	}
	b.postWord(c, address)
	if err := b.meet(Alltoall); err != nil {
		return true, err
	}
	if err := b.agreed(size); err != nil {
		return true, err
	}
	if !b.allPostedNonZero() {
		return b.collect(c)
	}
	var fetched uint64
	if b.fetchBlocks(c, size) {
		fetched = 1
	}
	b.postWord(c, fetched)
	datatype.Copy(blocks(c.Receive, b.rank, 1), blocks(c.Send, b.rank, 1))
	if err := b.meet(Alltoall); err != nil {
		return true, err
	}
	if !b.allPostedNonZero() {
		return b.collect(c)
	}
	return true, nil
}

func (b *boards) fetchBlocks(c *Call, size int) bool {
	for hop := 1; hop < b.size; hop++ {
		rank := (b.rank + hop) % b.size
		room, contiguous := blocks(c.Receive, rank, 1).Contiguous()
		if !contiguous || len(room) < size || !b.engine.Fetch(b.members[rank].process, room[:size], b.postedWord(rank)+uint64(b.rank*size)) {
			return false
		}
	}
	b.engine.NoteShared((b.size - 1) * size)
	return true
}

func (b *boards) postWord(c *Call, word uint64) {
	binary.NativeEndian.PutUint64(b.begin(8), word)
	b.publish(labelOf(c, c.Send.Size()))
}

func (b *boards) postedWord(rank int) uint64 {
	return binary.NativeEndian.Uint64(b.payload(rank, 0, 8))
}

func (b *boards) allPostedNonZero() bool {
	for rank := range b.size {
		if b.postedWord(rank) == 0 {
			return false
		}
	}
	return true
}
