package crossing

import (
	"sync/atomic"
	"unsafe"
)

// Facts are what the C fronts may read without calling into Go: struct hb_facts. They are plain memory, so they
// are there in a forked child too, where Go cannot run.
type Facts struct {
	Comms, Datatypes FactTable
	TagBound         *atomic.Int32  // the attribute MPI_TAG_UB, which every communicator has
	Quiet            unsafe.Pointer // the engine's transport.Quiet, or nil if every poll must be seen
}

// A Fact is what never changes about one object, and where its attributes are.
type Fact struct {
	handle     uintptr
	Size       int
	Origin     int // a communicator's rank, or a datatype's lower bound
	Extent     int
	Inter      bool
	Attributes unsafe.Pointer // a communicator's attr.Cache
}

// A FactTable has an entry for each predefined handle, and for each value of the low bits of the others.
// An entry belongs to whoever holds its handle, so the program's own synchronisation guards it.
type FactTable [(predefinedHandles + 1<<FactBits) / pageFacts]atomic.Pointer[[pageFacts]Fact]

// FactBits is the number of low bits in which the handles in a table must differ.
const FactBits = 20

const predefinedHandles, pageFacts = 0x400, 256

func (t *FactTable) place(handle uintptr) *Fact {
	index := handle
	if handle >= predefinedHandles {
		index = predefinedHandles + handle%(1<<FactBits)
	}
	page := &t[index/pageFacts]
	if page.Load() == nil {
		page.CompareAndSwap(nil, new([pageFacts]Fact))
	}
	return &page.Load()[index%pageFacts]
}

// Publish states the fact about a handle.
func (t *FactTable) Publish(handle uintptr, fact Fact) {
	fact.handle = handle
	*t.place(handle) = fact
}

// Retract ends a Publish.
func (t *FactTable) Retract(handle uintptr) { *t.place(handle) = Fact{} }
