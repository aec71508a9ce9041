package datatype

import "unsafe"

// runs moves the entries from first up to end of a table that has only single runs.
func (m *mover) runs(t *table, first, end, origin int) {
	if t.offsets.wide {
		moveRuns(m, t, valuesOf[int](t.offsets)[first:end], first, origin)
	} else {
		moveRuns(m, t, valuesOf[int32](t.offsets)[first:end], first, origin)
	}
}

// moveRuns gives short runs of one size a loop with no call in it.
func moveRuns[D Index](m *mover, t *table, offsets []D, first, origin int) {
	switch size := t.scale; {
	case t.starts != nil:
		starts := t.starts[first:][:len(offsets)+1]
		for i, offset := range offsets {
			m.run(origin+int(offset)*t.unit, int(starts[i+1]-starts[i])*size)
		}
	case size > 32:
		for _, offset := range offsets {
			m.run(origin+int(offset)*t.unit, size)
		}
	case size >= 16:
		moveWordPairs[[16]byte](m, offsets, t.unit, origin, size)
	case size >= 8:
		moveWordPairs[[8]byte](m, offsets, t.unit, origin, size)
	case size >= 4:
		moveWordPairs[[4]byte](m, offsets, t.unit, origin, size)
	case size >= 2:
		moveWordPairs[[2]byte](m, offsets, t.unit, origin, size)
	default:
		moveWordPairs[[1]byte](m, offsets, t.unit, origin, size)
	}
}

// moveWordPairs covers each run with one word, or with two that may overlap.
func moveWordPairs[W word, D Index](m *mover, offsets []D, unit, origin, size int) {
	memory, stream, position := m.memory, m.stream, m.position
	m.position += len(offsets) * size
	second := size - int(unsafe.Sizeof(*new(W)))
	if m.unpack {
		for _, offset := range offsets {
			dst, src := unsafe.Add(memory, origin+int(offset)*unit), unsafe.Add(stream, position)
			if *(*W)(dst) = *(*W)(src); second > 0 {
				*(*W)(unsafe.Add(dst, second)) = *(*W)(unsafe.Add(src, second))
			}
			position += size
		}
		return
	}
	for _, offset := range offsets {
		dst, src := unsafe.Add(stream, position), unsafe.Add(memory, origin+int(offset)*unit)
		if *(*W)(dst) = *(*W)(src); second > 0 {
			*(*W)(unsafe.Add(dst, second)) = *(*W)(unsafe.Add(src, second))
		}
		position += size
	}
}
