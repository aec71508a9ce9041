package transport

import (
	"sync/atomic"

	"github.com/highball-mpi/highball/internal/heap"
)

// A Host is a transport whose processes can also share memory outside frames. Each has an
// arena: zeroed memory that it lays out as it likes, and that its neighbours can reach.
type Host interface {
	// Arena returns this process's, which may be empty.
	Arena() []byte

	// Heap returns the memory of this process that its neighbours can map, or nil.
	Heap() *heap.Heap

	// Oversubscribed reports whether the host's processes outnumber their CPUs.
	Oversubscribed() bool
}

// A Neighbour is a link to a process of the same Host.
type Neighbour interface {
	// Arena returns the peer's. It is nil until a frame from the peer has arrived.
	Arena() []byte

	// Mapped returns some bytes of the peer's memory if they are in its heap, and else nil. It is nil too
	// until a frame from the peer has arrived.
	Mapped(address uint64, length int) []byte

	// RingDoorbell ends the peer's sleep, after a change to a word that it may be watching.
	// It needs no lock.
	RingDoorbell()
}

// A Watch is a wait for a word in an arena to grow. The zero Watch never ends.
type Watch struct {
	Word  *uint64
	Least uint64
}

// Met reports whether the word has got there.
func (w Watch) Met() bool { return w.Word != nil && atomic.LoadUint64(w.Word) >= w.Least }
