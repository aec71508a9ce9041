package rma

import (
	"os"
	"slices"
	"unsafe"
)

// A spareSegment is that of the last small window to be freed, kept for the next. Making, passing and
// mapping a new one takes twenty times as long as the rest of a window's making.
type spareSegment struct {
	segment
	token   uint64 // of the window that had it; 0 if there is none
	members int    // who had mapped it
}

const longestSpare = 256 << 10

func (s *Service) takeSpare() (spare spareSegment) {
	s.engine.Lock()
	spare, s.spare = s.spare, spareSegment{}
	s.engine.Unlock()
	return spare
}

// keepSpare takes over a segment that no rank uses any more.
func (s *Service) keepSpare(spare spareSegment) {
	if spare.token != 0 && spare.reservedSize <= longestSpare+spare.members*rowSize(spare.members) {
		s.engine.Lock()
		spare, s.spare = s.spare, spare
		s.engine.Unlock()
	}
	spare.unmap()
}

// Close frees what outlasts the windows.
func (s *Service) Close() { s.spare.unmap() }

// suits reports whether the near ranks of a new window are just those that hold this segment, and it fits.
// They all come to the same answer.
func (spare *spareSegment) suits(near []entry, l *layout) bool {
	return spare.token != 0 && spare.members == len(near) && l.size <= spare.size && l.alignment <= os.Getpagesize() &&
		!slices.ContainsFunc(near, func(e entry) bool { return e.spare != spare.token })
}

// clearOwn makes a used segment like a new one, as far as it belongs to the near rank with this index.
func (s *segment) clearOwn(l *layout, index int) {
	for _, e := range []extent{l.row(index), l.parts[index]} {
		clear(unsafe.Slice((*byte)(s.at(e.offset)), e.size))
	}
}
