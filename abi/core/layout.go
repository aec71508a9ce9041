package main

import (
	"sync"
	"unsafe"

	"github.com/highball-mpi/highball/internal/coll"
	"github.com/highball-mpi/highball/internal/datatype"
)

// vblocks is a buffer whose blocks each have their own count and place.
type vblocks struct {
	data
	layout *coll.Layout
}

// wblocks is one whose blocks also have their own types.
type wblocks = vblocks

// layouts holds those of blocking collectives that have finished.
var layouts = sync.Pool{New: func() any { return new(coll.Layout) }}

func newLayout() *coll.Layout {
	l := layouts.Get().(*coll.Layout)
	l.Counts, l.Displacements, l.Types = l.Counts[:0], l.Displacements[:0], nil
	return l
}

func releaseLayout(l *coll.Layout) {
	if l != nil {
		layouts.Put(l)
	}
}

// readLayout copies the arrays that are a buffer's first two parts.
func readLayout[C, D integer](n names, counts, displacements address, ranks int) *coll.Layout {
	if counts < lowestAddress && ranks > 0 {
		refuseNull(n.at(1))
	}
	if displacements < lowestAddress && ranks > 0 {
		refuseNull(n.at(2))
	}
	l := newLayout()
	l.Counts = datatype.AppendIntegers(l.Counts, unsafe.Slice(pointerTo[C](counts), ranks))
	l.Displacements = datatype.AppendIntegers(l.Displacements, unsafe.Slice(pointerTo[D](displacements), ranks))
	for _, count := range l.Counts {
		if count < 0 {
			checkCounts(n.at(1), l.Counts)
		}
	}
	return l
}

func asVblocks[C, D integer](n names, a, counts, displacements address, h handle, ranks int) vblocks {
	t := committedOrNil(h)
	if t == nil {
		asCommitted(n.at(3), h)
	}
	l := readLayout[C, D](n, counts, displacements, ranks)
	for i, count := range l.Counts {
		checkBlock(n, a, l.Displacements[i]*t.Extent(), count, t.Type)
	}
	return vblocks{dataAt(n, a, 0, t.Type), l}
}

func asWblocks[C, D integer](n names, a, counts, displacements, types address, ranks int) wblocks {
	l := readLayout[C, D](n, counts, displacements, ranks)
	l.Types = make([]*datatype.Type, ranks)
	for i, h := range view[handle](n.at(3), types, ranks) {
		switch t := committedOrNil(h); {
		case t != nil:
			l.Types[i] = t.Type
			checkBlock(n, a, l.Displacements[i], l.Counts[i], t.Type)
		case l.Counts[i] == 0: // programs leave the types of empty blocks null
			l.Types[i] = datatype.Byte
		default:
			asCommitted(element(n.at(3), i), h)
		}
	}
	return wblocks{dataAt(n, a, 0, datatype.Byte), l}
}
