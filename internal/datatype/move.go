package datatype

import "unsafe"

// A mover copies between a layout in memory and a piece of its packed stream. It keeps offsets
// as integers, and forms a pointer only to a byte that it copies: the collector allows no other.
type mover struct {
	memory, stream unsafe.Pointer
	position       int // of the next byte in stream
	unpack         bool
}

// Small records are copied a field at a time, in batches that stay in the cache.
const (
	smallRecord = 128 // bytes
	recordBatch = 64  // records
)

func (b Buffer) move(stream []byte, from int, unpack bool) {
	n := min(len(stream), b.Size()-from)
	if n <= 0 {
		return
	}
	if memory := b.Memory(); memory != nil {
		memory.move(b, stream[:n], from, unpack)
		return
	}
	// The span is changed in place where it can be, since copying one that has just been built stalls the processor.
	all := b.Type.layout[0]
	if !all.multiply(b.Count, b.Type.extent) {
		all = repeated(&b.Type.layout, b.Count, b.Type.extent)
	}
	m := mover{memory: b.base, stream: unsafe.Pointer(unsafe.SliceData(stream)), unpack: unpack}
	if all.inner == nil && n == all.bytes() { // all of a vector, which spares a short one two calls
		m.strided(b.offset()+all.offset, all.stride, 0, all.size, all.size, all.count)
	} else {
		m.span(&all, b.offset(), from, n)
	}
}

// span moves n bytes of s from position from on: the end of a block, whole blocks, the start of one.
func (m *mover) span(s *span, origin, from, n int) {
	origin += s.offset
	if n == s.bytes() { // which needs no division
		m.blocks(s, origin, s.count)
		return
	}
	if from > 0 {
		origin += from / s.size * s.stride
		if from %= s.size; from > 0 {
			head := min(n, s.size-from)
			m.partOfBlock(s, origin, from, head)
			origin, n = origin+s.stride, n-head
		}
	}
	if whole := n / s.size; whole > 0 {
		m.blocks(s, origin, whole)
		origin, n = origin+whole*s.stride, n-whole*s.size
	}
	if n > 0 {
		m.partOfBlock(s, origin, 0, n)
	}
}

func (m *mover) partOfBlock(s *span, origin, from, n int) {
	if s.inner == nil {
		m.run(origin+from, n)
		return
	}
	// The same three steps, over the spans of a list.
	var room span
	first, last := s.partAt(from), s.partAt(from+n-1)
	head := s.part(first, &room)
	m.span(head, origin, from-head.start, min(n, head.start+head.bytes()-from))
	if last > first {
		if s.table != nil {
			m.entries(s, first+1, last, origin)
		} else {
			m.list(s.inner[first+1:last], origin)
		}
		tail := s.part(last, &room)
		m.span(tail, origin, 0, from+n-tail.start)
	}
}

// list moves whole spans.
func (m *mover) list(spans []span, origin int) {
	for i := range spans {
		if s := &spans[i]; s.isRun() {
			m.run(origin+s.offset, s.size)
		} else {
			m.blocks(s, origin+s.offset, s.count)
		}
	}
}

// entries is list for the entries of s's table from first up to end.
func (m *mover) entries(s *span, first, end, origin int) {
	if len(s.inner) == 1 {
		m.runs(s.table, first, end, origin)
		return
	}
	for i := first; i < end; i++ {
		switch offset, bytes, shape := s.entry(i); {
		case shape == nil:
			m.run(origin+offset, bytes)
		case bytes == shape.size:
			m.blocks(shape, origin+offset, 1)
		default:
			m.blocks(shape, origin+offset, bytes/shape.size)
		}
	}
}

// blocks moves count whole blocks of s, the first at origin.
func (m *mover) blocks(s *span, origin, count int) {
	switch {
	case s.inner == nil:
		m.strided(origin, s.stride, m.position, s.size, s.size, count)
		m.position += count * s.size
	case s.table != nil:
		for ; count > 0; count, origin = count-1, origin+s.stride {
			m.entries(s, 0, s.parts(), origin)
		}
	case count >= 4 && s.size <= smallRecord && flat(s.inner):
		if !m.permuted(s, origin, count) {
			m.records(s, origin, count)
		}
	default:
		for ; count > 0; count, origin = count-1, origin+s.stride {
			m.list(s.inner, origin)
		}
	}
}

// records turns the loops inside out, so that the inner one is long and copies one size.
func (m *mover) records(s *span, origin, count int) {
	for count > 0 {
		batch := min(count, recordBatch)
		for i := range s.inner {
			field := &s.inner[i]
			for j := range field.count {
				m.strided(origin+field.offset+j*field.stride, s.stride,
					m.position+field.start+j*field.size, s.size, field.size, batch)
			}
		}
		m.position += batch * s.size
		origin, count = origin+batch*s.stride, count-batch
	}
}

func flat(list []span) bool {
	for i := range list {
		if list[i].inner != nil {
			return false
		}
	}
	return true
}

func (m *mover) run(offset, size int) {
	dst, src := unsafe.Add(m.stream, m.position), unsafe.Add(m.memory, offset)
	if m.unpack {
		dst, src = src, dst
	}
	m.position += size
	copy(unsafe.Slice((*byte)(dst), size), unsafe.Slice((*byte)(src), size))
}

func (m *mover) strided(offset, memoryStride, position, streamStride, size, count int) {
	memory, stream := unsafe.Add(m.memory, offset), unsafe.Add(m.stream, position)
	if m.unpack {
		copyStrided(memory, stream, memoryStride, streamStride, size, count)
	} else {
		copyStrided(stream, memory, streamStride, memoryStride, size, count)
	}
}
