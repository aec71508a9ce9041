package datatype

import (
	"math"
	"unsafe"
)

// permuted moves each small record with one load and one store, however many fields it has. It reports
// false if the processor can't, or the records are too wide for a vector, or too few to pay for the table.
func (m *mover) permuted(s *span, origin, count int) bool {
	const vector, few = 64, 32
	if !canPermute || count < few || s.size > vector {
		return false
	}
	low, high := math.MaxInt, math.MinInt
	for i := range s.inner {
		field := &s.inner[i]
		last := (field.count - 1) * field.stride
		low, high = min(low, field.offset+min(last, 0)), max(high, field.offset+max(last, 0)+field.size)
	}
	if uint(high-low) > vector {
		return false
	}
	var from [vector]byte
	var inMemory uint64
	for i := range s.inner {
		field := &s.inner[i]
		for j := range field.count {
			at, packed := field.offset+j*field.stride-low, field.start+j*field.size
			inMemory |= (1<<field.size - 1) << at
			if m.unpack {
				at, packed = packed, at
			}
			for k := range field.size {
				from[packed+k] = byte(at + k)
			}
		}
	}
	memory, stream, inStream := unsafe.Add(m.memory, origin+low), unsafe.Add(m.stream, m.position), uint64(1)<<s.size-1
	if m.unpack {
		permuteRecords(memory, stream, s.stride, s.size, count, inMemory, inStream, &from)
	} else {
		permuteRecords(stream, memory, s.size, s.stride, count, inStream, inMemory, &from)
	}
	m.position += count * s.size
	return true
}
