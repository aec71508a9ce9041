package main

import (
	"slices"
	"strings"
	"sync"
	"sync/atomic"

	"github.com/highball-mpi/highball/internal/mpierr"
)

// A handle names an object to C. It fits in 31 bits, so that it is its own Fortran or MPICH
// integer. From the top it holds 4 bits of kind, the generation of its slot, and the slot's index.
//
// Kind 0 is not in any table: the predefined handles lie below 0x1000, and the rest of that kind,
// up to 0x7ffffff, is left for requests that the front completes by itself.
//
// The last two kinds are the overflow range. A table that has used up its own indices takes pages of
// that range, and the handles in them hold no kind and no generation.
type handle = uintptr

const (
	kindShift     = 27
	firstOverflow = 14 << kindShift
	endOfHandles  = 1 << 31
)

// overflowPages counts the pages of the overflow range that have been asked for.
var overflowPages atomic.Uint64

const (
	commKind = iota + 1
	datatypeKind
	errhandlerKind
	groupKind
	infoKind
	messageKind
	opKind
	requestKind
	keyvalKind
	winKind
	fileKind
	sessionKind
	toolKind
)

// kindInfo has what a refusal says about each kind of handle.
var kindInfo = [1 << (31 - kindShift)]struct {
	noun  string
	class mpierr.Class
}{
	commKind:       {"a communicator", mpierr.Comm},
	datatypeKind:   {"a datatype", mpierr.Type},
	errhandlerKind: {"an error handler", mpierr.Errhandler},
	groupKind:      {"a group", mpierr.Group},
	infoKind:       {"an info object", mpierr.Info},
	messageKind:    {"a message", mpierr.Request},
	opKind:         {"a reduction operation", mpierr.Op},
	requestKind:    {"a request", mpierr.Request},
	keyvalKind:     {"an attribute key", mpierr.Keyval},
	fileKind:       {"a file", mpierr.File},
	sessionKind:    {"a session", mpierr.Session},
	toolKind:       {"a handle of the tool interface", mpierr.Arg},
	winKind:        {"a window", mpierr.Win},
}

// Index widths. What an index leaves of the 27 bits counts generations.
const (
	objectBits  = 20
	requestBits = 23
)

const pageSlots = 1 << 8 // a uint8 indexes a page

// A table maps the handles of one kind to values. Only growing takes a lock. Slots never move,
// and the one freed last is used first, so a steady program stays in a few cache lines.
type table[T any] struct {
	kind      uint32
	indexBits uint8

	pages atomic.Pointer[[]*[pageSlots]slot[T]]
	// free holds the index of the first free slot plus one, or 0. Its upper half counts
	// changes, so that a thread cannot mistake a later list for the one that it read.
	free    atomic.Uint64
	growing sync.Mutex

	// A slot of the overflow range always has the same handle. So that a stale copy is refused for a
	// while, a freed one waits here behind others. growing guards it.
	quarantine []uint32
	vacant     *[pageSlots]slot[T] // stands for each page of that range that is another table's
}

const quarantineSlots = 128

// A slot belongs to whoever holds its handle, so the program's own synchronisation guards it.
type slot[T any] struct {
	handle uint32        // when the slot is free: the next handle that it will have, with freeBit flipped
	next   atomic.Uint32 // when it is free: the index of the next free slot plus one, or 0
	value  T
}

// Flipping freeBit gives a handle of the neighbouring slot, so nothing that leads to a free slot matches it.
const freeBit = 1

// indexOf places the overflow range after the slots that a table has of its own. It is written so
// that find can be inlined: below that range the second term is never the larger.
func indexOf(h handle, own int) handle { return handle(max(int(h)&(own-1), int(h)-firstOverflow+own)) }

func (t *table[T]) at(index uint32) *slot[T] {
	return &(*t.pages.Load())[index/pageSlots][index%pageSlots]
}

// find returns the slot that h names, or nil.
func (t *table[T]) find(h handle) *slot[T] {
	if pages, index := t.pages.Load(), indexOf(h, 1<<t.indexBits); pages != nil && index/pageSlots < handle(len(*pages)) {
		if s := &(*pages)[index/pageSlots][uint8(index)]; handle(s.handle) == h {
			return s
		}
	}
	return nil
}

// get is find, but refuses the named argument rather than return nil.
func (t *table[T]) get(name string, h handle) *slot[T] {
	s := t.find(h)
	if s == nil {
		t.refuse(name, h)
	}
	return s
}

func (t *table[T]) refuse(name string, h handle) {
	want := kindInfo[t.kind]
	switch predefined, kind := predefinedName(h), h>>kindShift; {
	case strings.HasSuffix(predefined, "_NULL"):
		refuse(want.class, "%s is %s, but must be %s", name, predefined, want.noun)
	case predefined != "":
		refuse(want.class, "%s is %s, which this call does not take", name, predefined)
	case kind == handle(t.kind):
		refuse(want.class, "%s (%#x) is %s that no longer exists", name, h, want.noun)
	case h >= firstOverflow && uint64(h-firstOverflow)/pageSlots < overflowPages.Load():
		refuse(want.class, "%s (%#x) no longer exists, or is not %s", name, h, want.noun)
	case kind < handle(len(kindInfo)) && kindInfo[kind].noun != "":
		refuse(want.class, "%s (%#x) looks like %s, but must be %s", name, h, kindInfo[kind].noun, want.noun)
	}
	refuse(want.class, "%s (%#x) is not the handle of %s; was it ever set?", name, h, want.noun)
}

// add returns a new handle for value.
func (t *table[T]) add(value T) handle {
	for {
		head := t.free.Load()
		if uint32(head) == 0 {
			t.grow()
			continue
		}
		s := t.at(uint32(head) - 1)
		if t.free.CompareAndSwap(head, changed(head, s.next.Load())) {
			s.value = value
			s.handle ^= freeBit
			return handle(s.handle)
		}
	}
}

// remove ends a slot's handle.
func (t *table[T]) remove(s *slot[T]) {
	var zero T
	s.value = zero
	index := uint32(indexOf(handle(s.handle), 1<<(t.indexBits&63)))
	if s.handle >= firstOverflow {
		s.handle ^= freeBit
		t.retire(index)
		return
	}
	s.handle = freeBit ^ (t.kind<<kindShift | (s.handle+1<<(t.indexBits&31))%(1<<kindShift))
	t.push(index, s)
}

// retire puts a slot in quarantine, and frees the one that has been there longest.
func (t *table[T]) retire(index uint32) {
	t.growing.Lock()
	defer t.growing.Unlock()
	if t.quarantine = append(t.quarantine, index); len(t.quarantine) > quarantineSlots {
		t.push(t.quarantine[0], t.at(t.quarantine[0]))
		t.quarantine = t.quarantine[1:]
	}
}

// push puts a chain of slots on the free list.
func (t *table[T]) push(firstIndex uint32, last *slot[T]) {
	for {
		head := t.free.Load()
		last.next.Store(uint32(head))
		if t.free.CompareAndSwap(head, changed(head, firstIndex+1)) {
			return
		}
	}
}

func changed(head uint64, first uint32) uint64 { return (head>>32+1)<<32 | uint64(first) }

func (t *table[T]) grow() {
	t.growing.Lock()
	defer t.growing.Unlock()
	if uint32(t.free.Load()) != 0 {
		return
	}
	var pages []*[pageSlots]slot[T]
	if current := t.pages.Load(); current != nil {
		pages = *current
	}
	firstHandle := t.kind<<kindShift | uint32(len(pages)*pageSlots)
	if len(pages)*pageSlots >= 1<<t.indexBits {
		firstHandle = takeOverflowPage(t.kind)
	}
	first := uint32(indexOf(handle(firstHandle), 1<<t.indexBits))
	if gap := int(first/pageSlots) - len(pages); gap > 0 { // other tables have those handles
		if t.vacant == nil {
			t.vacant = new([pageSlots]slot[T])
		}
		pages = append(pages, slices.Repeat([]*[pageSlots]slot[T]{t.vacant}, gap)...)
	}
	page := new([pageSlots]slot[T])
	for i := range uint32(pageSlots) {
		page[i].handle = freeBit ^ (firstHandle + i)
		page[i].next.Store(first + i + 2)
	}
	pages = append(pages, page) // readers of the shorter slice never look at the new element
	t.pages.Store(&pages)
	t.push(first, &page[pageSlots-1])
}

// takeOverflowPage returns the first handle of a page that no table has.
func takeOverflowPage(kind uint32) uint32 {
	first := firstOverflow + (overflowPages.Add(1)-1)*pageSlots
	if first >= endOfHandles-pageSlots { // the last handle would be -1 in MPICH's ABI
		refuse(mpierr.NoMem, "cannot make %s: over %d handles are in use, and an integer can name no more; free those that are no longer needed",
			kindInfo[kind].noun, endOfHandles-firstOverflow)
	}
	return uint32(first)
}
