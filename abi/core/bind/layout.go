package bind

import (
	"sync"
	"unsafe"

	"github.com/highball-mpi/highball/abi/core/arg"
	"github.com/highball-mpi/highball/internal/coll"
	"github.com/highball-mpi/highball/internal/datatype"
)

// Vblocks is a buffer whose blocks each have their own count and displacement.
type Vblocks struct {
	data
	layout *coll.Layout
}

// Wblocks is one whose blocks also have their own types.
type Wblocks = Vblocks

// layouts recycles the layouts of blocking collectives.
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
func readLayout[C, D arg.Integer](n names, counts, displacements address, ranks int) *coll.Layout {
	if counts < arg.LowestAddress && ranks > 0 {
		arg.RefuseNull(n.at(1))
	}
	if displacements < arg.LowestAddress && ranks > 0 {
		arg.RefuseNull(n.at(2))
	}
	l := newLayout()
	l.Counts = datatype.AppendIntegers(l.Counts, unsafe.Slice(arg.Pointer[C](counts), ranks))
	l.Displacements = datatype.AppendIntegers(l.Displacements, unsafe.Slice(arg.Pointer[D](displacements), ranks))
	for _, count := range l.Counts {
		if count < 0 {
			arg.CheckCounts(n.at(1), l.Counts)
		}
	}
	return l
}

func AsVblocks[C, D arg.Integer](n names, a, counts, displacements address, h handle, ranks int) Vblocks {
	t := committedOrNil(h)
	if t == nil {
		AsCommitted(n.at(3), h)
	}
	l := readLayout[C, D](n, counts, displacements, ranks)
	for i, count := range l.Counts {
		checkBlock(n, a, l.Displacements[i]*t.Extent(), count, t.Type)
	}
	return Vblocks{dataAt(n, a, 0, t.Type), l}
}

func AsWblocks[C, D arg.Integer](n names, a, counts, displacements, types address, ranks int) Wblocks {
	l := readLayout[C, D](n, counts, displacements, ranks)
	l.Types = make([]*datatype.Type, ranks)
	for i, h := range arg.View[handle](n.at(3), types, ranks) {
		switch t := committedOrNil(h); {
		case t != nil:
			l.Types[i] = t.Type
			checkBlock(n, a, l.Displacements[i], l.Counts[i], t.Type)
		case l.Counts[i] == 0: // programs leave the types of empty blocks null
			l.Types[i] = datatype.Byte
		default:
			AsCommitted(arg.Element(n.at(3), i), h)
		}
	}
	return Wblocks{dataAt(n, a, 0, datatype.Byte), l}
}
