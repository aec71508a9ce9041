// Package handles maps the integers by which C names objects to Go's values.
//
// A handle fits in 31 bits, so that it is its own Fortran or MPICH integer. From the top it holds
// 4 bits of kind, the generation of its slot, and the slot's index. The predefined handles are of
// kind 0, and are in no table.
//
// The last two kinds are the overflow range. A table that has used up its own indices takes pages of
// that range, and the handles in them hold no kind and no generation.
package handles

import (
	"slices"
	"sync/atomic"

	"github.com/highball-mpi/highball/abi/core/arg"
	"github.com/highball-mpi/highball/abi/crossing"
	"github.com/highball-mpi/highball/internal/mpierr"
	"github.com/highball-mpi/highball/internal/spinlock"
)

type handle = uintptr

const (
	kindShift     = 27
	firstOverflow = 14 << kindShift
	endOfHandles  = 1 << 31
)

// overflowPages counts the pages of the overflow range that have been asked for.
var overflowPages atomic.Uint64

// ObjectBits is the width of an index. What that leaves of the 27 bits counts generations.
const ObjectBits = crossing.FactBits

const pageSlots = 1 << 8 // a uint8 indexes a page

// lock guards the free slots of all tables. A program that makes its objects on one thread takes it with no
// atomic instruction, which no list without a lock could offer.
var lock spinlock.Lock

func init() { lock.Init() }

// A Table maps the handles of one kind to values. Finding takes no lock. Slots never move,
// and the one freed last is used first, so a steady program stays in a few cache lines.
type Table[T any] struct {
	Kind
	IndexBits uint8

	// If set, Facts has what Describe says of each value, for as long as its handle lasts.
	// Those of the overflow range have no place there.
	Facts    *crossing.FactTable
	Describe func(T) crossing.Fact

	first [pageSlots]slot[T] // the first of the pages
	pages atomic.Pointer[[]*[pageSlots]slot[T]]
	free  uint32 // the index of the first free slot plus one, or 0

	// A slot of the overflow range always has the same handle. So that a stale copy is refused for a
	// while, a freed one waits here behind others.
	quarantine []uint32
	vacant     *[pageSlots]slot[T] // stands for each page of that range that is another table's
}

const quarantineSlots = 128

// A slot belongs to whoever holds its handle, so the program's own synchronisation guards it.
type slot[T any] struct {
	handle uint32 // when the slot is free: the next handle that it will have, with freeBit flipped
	next   uint32 // when it is free: the index of the next free slot plus one, or 0
	value  T
}

// Flipping freeBit gives a handle of the neighbouring slot, so nothing that leads to a free slot matches it.
const freeBit = 1

// indexOf places the overflow range after the slots that a table has of its own. It is written so
// that find can be inlined: below that range the second term is never the larger.
func indexOf(h handle, own int) handle { return handle(max(int(h)&(own-1), int(h)-firstOverflow+own)) }

func (t *Table[T]) at(index uint32) *slot[T] {
	return &(*t.pages.Load())[index/pageSlots][index%pageSlots]
}

func (t *Table[T]) find(h handle) *slot[T] {
	if pages, index := t.pages.Load(), indexOf(h, 1<<(t.IndexBits&63)); pages != nil && index/pageSlots < handle(len(*pages)) {
		if s := &(*pages)[index/pageSlots][uint8(index)]; handle(s.handle) == h {
			return s
		}
	}
	return nil
}

// Peek is a quick Find that knows only the first page, where most programs have all their objects.
// Otherwise it returns the zero value.
func (t *Table[T]) Peek(h handle) (value T) {
	if s := &t.first[uint8(h)]; handle(s.handle) == h {
		value = s.value
	}
	return value
}

// Find returns what h names, or the zero value.
func (t *Table[T]) Find(h handle) (value T) {
	if s := t.find(h); s != nil {
		value = s.value
	}
	return value
}

// Get is Find, but refuses the named argument if it names nothing.
func (t *Table[T]) Get(name string, h handle) T {
	s := t.find(h)
	if s == nil {
		t.Refuse(name, h)
	}
	return s.value
}

// Free ends the handle in the named argument, and leaves the null one there.
func (t *Table[T]) Free(name string, h *handle) T {
	s := t.find(*h)
	if s == nil {
		t.Refuse(name, *h)
	}
	value := s.value
	t.vacate(s)
	*h = kinds[t.Kind].null
	return value
}

// Add returns a new handle for value.
func (t *Table[T]) Add(value T) handle {
	lock.Acquire()
	if t.free == 0 && !t.grow() {
		lock.Release()
		arg.Refuse(mpierr.NoMem, "cannot make %s: over %d handles are in use, and an integer can name no more; free those that are no longer needed",
			t.Kind, endOfHandles-firstOverflow)
	}
	s := t.at(t.free - 1)
	t.free = s.next
	lock.Release()
	s.value = value
	s.handle ^= freeBit
	if t.Facts != nil && s.handle < firstOverflow {
		t.Facts.Publish(handle(s.handle), t.Describe(value))
	}
	return handle(s.handle)
}

// Remove ends a handle, if it names something.
func (t *Table[T]) Remove(h handle) {
	if s := t.find(h); s != nil {
		t.vacate(s)
	}
}

func (t *Table[T]) vacate(s *slot[T]) {
	var zero T
	s.value = zero
	index := uint32(indexOf(handle(s.handle), 1<<(t.IndexBits&63)))
	if s.handle >= firstOverflow {
		s.handle ^= freeBit
		t.retire(index)
		return
	}
	if t.Facts != nil {
		t.Facts.Retract(handle(s.handle))
	}
	s.handle = freeBit ^ (uint32(t.Kind)<<kindShift | (s.handle+1<<(t.IndexBits&31))%(1<<kindShift))
	lock.Acquire()
	t.push(index, s)
	lock.Release()
}

// retire puts a slot in quarantine, and frees the one that has been there longest.
func (t *Table[T]) retire(index uint32) {
	lock.Acquire()
	defer lock.Release()
	if t.quarantine = append(t.quarantine, index); len(t.quarantine) > quarantineSlots {
		t.push(t.quarantine[0], t.at(t.quarantine[0]))
		t.quarantine = t.quarantine[1:]
	}
}

// push puts a chain of slots on the free list. It needs the lock.
func (t *Table[T]) push(firstIndex uint32, last *slot[T]) { last.next, t.free = t.free, firstIndex+1 }

// grow adds a page, unless no handles are left. It needs the lock.
func (t *Table[T]) grow() bool {
	var pages []*[pageSlots]slot[T]
	if current := t.pages.Load(); current != nil {
		pages = *current
	}
	firstHandle := uint32(t.Kind)<<kindShift | uint32(len(pages)*pageSlots)
	if len(pages)*pageSlots >= 1<<t.IndexBits {
		if firstHandle = takeOverflowPage(); firstHandle == 0 {
			return false
		}
	}
	first := uint32(indexOf(handle(firstHandle), 1<<t.IndexBits))
	if gap := int(first/pageSlots) - len(pages); gap > 0 { // other tables have those handles
		if t.vacant == nil {
			t.vacant = new([pageSlots]slot[T])
		}
		pages = append(pages, slices.Repeat([]*[pageSlots]slot[T]{t.vacant}, gap)...)
	}
	page := &t.first
	if len(pages) > 0 {
		page = new([pageSlots]slot[T])
	}
	for i := range uint32(pageSlots) {
		page[i].handle = freeBit ^ (firstHandle + i)
		page[i].next = first + i + 2
	}
	pages = append(pages, page) // readers of the shorter slice never look at the new element
	t.pages.Store(&pages)
	t.push(first, &page[pageSlots-1])
	return true
}

// takeOverflowPage returns the first handle of a page that no table has, or 0.
func takeOverflowPage() uint32 {
	first := firstOverflow + (overflowPages.Add(1)-1)*pageSlots
	if first >= endOfHandles-pageSlots { // the last handle would be -1 in MPICH's ABI
		return 0
	}
	return uint32(first)
}
