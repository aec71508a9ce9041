package coll

import (
	"sync/atomic"
	"unsafe"

	"github.com/highball-mpi/highball/internal/datatype"
)

// alltoallDirectly has each member copy its blocks straight from the others' send buffers. In the
// first round they post where those lie. In the second they say that they are done, and whether the
// kernel allowed it all; if not, the blocks go through trays.
//
// Cost: 2α + (p - 1) nβ, with no member waiting for any other in between.
func (b *boards) alltoallDirectly(c *Call, size int) (done bool, err error) {
	b.postWord(c, size, b.sendAddress(c, size))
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
	b.postWord(c, size, fetched)
	datatype.Copy(blocks(c.Receive, b.rank, 1), blocks(c.Send, b.rank, 1))
	if err := b.awaitReaders(); err != nil {
		return true, err
	}
	for rank := range b.size {
		if b.postedWord(rank) == withdrawn {
			b.await(rank, b.Round+1) // it posts no more, so this ends with the news of the revocation
		}
	}
	if !b.allPostedNonZero() {
		return b.collect(c)
	}
	return true, nil
}

// sendAddress returns where the others can fetch this member's blocks, or 0. One that works in
// place says so too, rather than stay away: a program may have given that option on some ranks only.
func (b *boards) sendAddress(c *Call, size int) uint64 {
	if c.InPlace || !b.engine.CopiesDirectly(b.members[(b.rank+1)%b.size].process, size) {
		return 0
	}
	return blocks(c.Send, 0, b.size).Address()
}

// withdrawn replaces the last word of a member that a revocation has let go before its readers were
// done. Its program may have changed the buffer under them.
const withdrawn = ^uint64(0)

func (b *boards) awaitReaders() error {
	defer func() {
		if b.unwinding {
			atomic.StoreUint64(b.word(b.rank), withdrawn)
		}
	}()
	return b.meet(Alltoall)
}

func (b *boards) fetchBlocks(c *Call, size int) bool {
	for hop := 1; hop < b.size; hop++ {
		rank := (b.rank + hop) % b.size
		room, contiguous := blocks(c.Receive, rank, 1).Contiguous()
		if !contiguous || len(room) < size || !b.engine.Get(b.members[rank].process, room[:size], b.postedWord(rank)+uint64(b.rank*size)) {
			return false
		}
	}
	b.engine.NoteShared((b.size - 1) * size)
	return true
}

func (b *boards) postWord(c *Call, size int, word uint64) {
	b.begin(8)
	*b.word(b.rank) = word
	b.publish(labelOf(c, size))
}

func (b *boards) word(rank int) *uint64 { return (*uint64)(unsafe.Pointer(&b.posted(rank).Payload)) }

func (b *boards) postedWord(rank int) uint64 { return atomic.LoadUint64(b.word(rank)) }

func (b *boards) allPostedNonZero() bool {
	for rank := range b.size {
		if b.postedWord(rank) == 0 {
			return false
		}
	}
	return true
}
