package datatype

import (
	"math"
	"slices"
	"sort"
	"unsafe"
)

// A table is a long list of spans in 4 to 14 bytes each, for types with many irregular blocks. The
// span that has one keeps in its inner list only the shapes that the entries refer to: their strides,
// sizes and inner lists. Shape 0 is a single run of any size.
type table struct {
	offsets list
	unit    int      // bytes in a step of offsets
	starts  []uint32 // one more than there are entries; nil stands for 0, 1, 2...
	scale   int      // bytes in a step of starts
	shapes  []uint16 // nil if all entries have the last shape
}

// A builder makes a table of every so many spans, so that it never holds more in their long form.
const (
	longestTable  = 1024
	shortestTable = 32
)

// start returns the bytes that precede an entry in the packed stream.
func (t *table) start(i int) int {
	if t.starts == nil {
		return i * t.scale
	}
	return int(t.starts[i]) * t.scale
}

// entry describes an entry of s's table. The shape of a single run is nil.
func (s *span) entry(i int) (offset, bytes int, shape *span) {
	t, index := s.table, len(s.inner)-1
	if t.shapes != nil {
		index = int(t.shapes[i])
	}
	if index > 0 {
		shape = &s.inner[index]
	}
	return t.offsets.at(i) * t.unit, t.start(i+1) - t.start(i), shape
}

// shape returns s without its place and its count.
func (s *span) shape() span {
	return span{stride: s.stride, size: s.size, inner: s.inner, table: s.table}
}

// A shapeKey tells shapes apart.
type shapeKey struct {
	stride, size int
	inner        *span
}

// appendTable appends to list a span that stands for all of spans, or those themselves if they
// are few, or too large for a table. It returns the bytes that the table takes.
func appendTable(list, spans []span) (_ []span, footprint int) {
	size, count := 0, 0
	for i := range spans {
		size += spans[i].bytes()
		if count++; spans[i].count == 2 {
			count++
		}
	}
	if len(spans) < shortestTable || size <= smallRecord || size > math.MaxUint32 {
		return append(list, spans...), 0
	}
	offsets := make([]int, 0, count)
	t := &table{unit: 1, starts: make([]uint32, 1, count+1), scale: 1, shapes: make([]uint16, 0, count)}
	shapes, indexes, end := []span{{}}, map[shapeKey]uint16{}, 0
	for _, s := range spans {
		// Any two like blocks are evenly spaced. Taken together, each pair would need its own shape.
		pieces := 1
		if s.count == 2 {
			pieces, s.count = 2, 1
		}
		var shape uint16
		if !s.isRun() {
			key := shapeKey{size: s.size, inner: unsafe.SliceData(s.inner)}
			if s.count > 1 {
				key.stride = s.stride
			}
			if shape = indexes[key]; shape == 0 {
				shape, shapes = uint16(len(shapes)), append(shapes, s.shape())
				indexes[key], shapes[shape].stride = shape, key.stride
			}
		}
		for i := range pieces {
			end += s.bytes()
			offsets, t.starts, t.shapes = append(offsets, s.offset+i*s.stride), append(t.starts, uint32(end)), append(t.shapes, shape)
		}
	}
	if t.offsets = listOf(offsets); len(shapes) == 1 {
		t.shapes = nil
	}
	whole := span{count: 1, size: size, inner: slices.Clone(shapes), table: t}
	return append(list, whole), 8*len(offsets) + 4*len(t.starts) + 2*len(t.shapes) + len(shapes)*int(unsafe.Sizeof(whole))
}

// parts returns the length of s's list.
func (s *span) parts() int {
	if s.table == nil {
		return len(s.inner)
	}
	return s.table.offsets.length
}

// part returns one span of s's list. It may use room to hold it.
func (s *span) part(i int, room *span) *span {
	if s.table == nil {
		return &s.inner[i]
	}
	return s.expand(i, room)
}

func (s *span) expand(i int, room *span) *span {
	offset, bytes, shape := s.entry(i)
	if shape == nil {
		*room = span{count: 1, size: bytes}
	} else {
		*room = *shape
		room.count = bytes / room.size
	}
	room.offset, room.start = offset, s.table.start(i)
	return room
}

// partAt returns the index of the span that holds the byte at position in one of s's blocks.
func (s *span) partAt(position int) int {
	t := s.table
	switch {
	case t == nil:
		return seek(s.inner, position)
	case t.starts == nil:
		return position / t.scale
	}
	return sort.Search(len(t.starts), func(i int) bool { return t.start(i) > position }) - 1
}
