package datatype

import (
	"math"
	"slices"
	"sort"
	"unsafe"
)

// A table is a long list of spans in 16 bytes each, for types with many irregular blocks. The span
// that has one keeps in its inner list only the shapes that the entries refer to: their strides,
// sizes and inner lists. Shape 0 is a single run of any size.
type table struct {
	entries []tableEntry // and one more, whose start is the table's size
}

type tableEntry struct {
	offset       int
	start, shape uint32
}

// A builder makes a table of every so many spans, so that it never holds more in their long form.
const (
	longestTable  = 1024
	shortestTable = 32
)

// A shapeKey tells shapes apart.
type shapeKey struct {
	stride, size int
	inner        *span
}

// appendTable appends to list a span that stands for all of spans, or those themselves if they
// are few, or too large for a table. It returns the bytes that the table takes.
func appendTable(list, spans []span) (_ []span, footprint int) {
	size, count := 0, 1
	for i := range spans {
		size += spans[i].bytes()
		if count++; spans[i].count == 2 {
			count++
		}
	}
	if len(spans) < shortestTable || size <= smallRecord || size > math.MaxUint32 {
		return append(list, spans...), 0
	}
	entries, shapes, indexes, start := make([]tableEntry, 0, count), []span{{}}, map[shapeKey]uint32{}, 0
	for _, s := range spans {
		// Any two like blocks are evenly spaced. Taken together, each pair would need its own shape.
		pieces := 1
		if s.count == 2 {
			pieces, s.count = 2, 1
		}
		var shape uint32
		if !s.isRun() {
			key := shapeKey{size: s.size, inner: unsafe.SliceData(s.inner)}
			if s.count > 1 {
				key.stride = s.stride
			}
			if shape = indexes[key]; shape == 0 {
				shape, shapes = uint32(len(shapes)), append(shapes, span{stride: key.stride, size: s.size, inner: s.inner, table: s.table})
				indexes[key] = shape
			}
		}
		for i := range pieces {
			entries = append(entries, tableEntry{s.offset + i*s.stride, uint32(start), shape})
			start += s.bytes()
		}
	}
	entries = append(entries, tableEntry{start: uint32(size)})
	whole := span{count: 1, size: size, inner: slices.Clone(shapes), table: &table{entries}}
	return append(list, whole), count*int(unsafe.Sizeof(entries[0])) + len(shapes)*int(unsafe.Sizeof(whole))
}

// parts returns the length of s's list.
func (s *span) parts() int {
	if s.table == nil {
		return len(s.inner)
	}
	return len(s.table.entries) - 1
}

// part returns one span of s's list. It may use room to hold it.
func (s *span) part(i int, room *span) *span {
	if s.table == nil {
		return &s.inner[i]
	}
	return s.expand(i, room)
}

func (s *span) expand(i int, room *span) *span {
	e := s.table.entries[i]
	bytes := int(s.table.entries[i+1].start - e.start)
	if e.shape == 0 {
		*room = span{count: 1, size: bytes}
	} else {
		*room = s.inner[e.shape]
		room.count = bytes / room.size
	}
	room.offset, room.start = e.offset, int(e.start)
	return room
}

// partAt returns the index of the span that holds the byte at position in one of s's blocks.
func (s *span) partAt(position int) int {
	if s.table == nil {
		return seek(s.inner, position)
	}
	entries := s.table.entries
	return sort.Search(len(entries), func(i int) bool { return int(entries[i].start) > position }) - 1
}
