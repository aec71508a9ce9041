package coll

import (
	"math/bits"
	"unsafe"

	"github.com/highball-mpi/highball/internal/datatype"
)

const (
	scratchAreas = 5
	// alignment suits any C type and any vector kernel. Go aligns an allocation to it
	// when its size is a multiple of it.
	alignment = 64
	// maxKeptScratch is the largest area that is worth keeping between calls. Only a reduction
	// of a sparse type, or of one with huge elements, needs more.
	maxKeptScratch = 4 * defaultChunk
)

// scratchSpace is a schedule's temporary memory, in areas that an algorithm numbers as it likes.
// An area keeps its contents, also from pass to pass, unless it is asked for more than before.
type scratchSpace struct {
	areas    [scratchAreas][]byte
	layout   Layout   // for a phase of a hierarchical collective
	borrowed [][]byte // from the engine's pool: the areas that are too large to keep, or too many
}

// scratch returns the first n bytes of an area.
func (v *view) scratch(area, n int) []byte {
	s := v.schedule
	if len(s.areas[area]) < n {
		s.grow(area, n)
	}
	return s.areas[area][:n]
}

func (s *schedule) grow(area, n int) {
	if n < defaultChunk {
		n = 1 << bits.Len(uint(n-1))
	}
	if n <= maxKeptScratch && s.runner.inUse <= maxIdle {
		s.areas[area] = make([]byte, alignUp(n))
		return
	}
	var err error
	if s.areas[area], err = s.engine.Scratch().Get(alignUp(n)); err != nil {
		panic(err) // the other ranks depend on this one, so the job can't go on
	}
	s.borrowed = append(s.borrowed, s.areas[area])
}

// returnScratch needs every transfer to be complete.
func (s *schedule) returnScratch() {
	for _, b := range s.borrowed {
		s.engine.Scratch().Put(b)
	}
	s.areas, s.borrowed = [scratchAreas][]byte{}, nil
}

// scratchFor returns an area as count elements in t's own layout, which is what operations expect.
func (v *view) scratchFor(area int, t *datatype.Type, count int) datatype.Buffer {
	origin, n := roomFor(t, count)
	return datatype.At(unsafe.Pointer(&v.scratch(area, n)[0]), count, t).Shift(origin)
}

// roomFor returns how many bytes hold count elements of t, and where in them the first begins.
func roomFor(t *datatype.Type, count int) (origin, n int) {
	low, high := t.Reach(count)
	origin = alignUp(-low)
	// The slack is for a user's function that assigns whole structs, trailing padding included.
	return origin, origin + high + alignment
}

// alignUp also serves for negative n.
func alignUp(n int) int { return (n + alignment - 1) &^ (alignment - 1) }
