package datatype

// A span is a node of a layout: count blocks, stride bytes apart, each with size bytes of data.
// A block is one run of bytes if inner is nil. Otherwise it is the spans of inner, one after
// another in the packed stream, their offsets counted from the block's own.
//
// Layouts are normalised as they are built: runs that touch become one run, evenly spaced blocks
// become one span, and a list holds no empty span. Subtrees are shared between types.
type span struct {
	offset int // of the first block
	count  int
	stride int // meaningless when count is 1
	size   int
	start  int // bytes that precede this span in the packed stream of its list
	inner  []span
	table  *table // if not nil, it has the list, and inner only the shapes of its spans
}

// inlineLimit is the longest list that is spliced into its parent. Were there no limit,
// a type that holds its predecessor twice would double in memory at every level.
const inlineLimit = 8

func (s *span) bytes() int { return s.count * s.size }

func (s *span) isRun() bool { return s.count == 1 && s.inner == nil }

// repeated returns n copies of a layout, stride bytes apart. The result may point to layout.
func repeated(layout *[1]span, n, stride int) span {
	if s := layout[0]; s.multiply(n, stride) {
		return s
	}
	return span{count: n, stride: stride, size: layout[0].bytes(), inner: layout[:]}
}

// multiply makes s n copies of itself, stride bytes apart, if one span can say that.
func (s *span) multiply(n, stride int) bool {
	switch {
	case n == 1:
	case s.isRun() && stride == s.size:
		s.size *= n
	case s.count == 1:
		s.count, s.stride = n, stride
	case s.count*s.stride == stride:
		s.count *= n
	default:
		return false
	}
	return true
}

// spliceSpan is appendSpan, but takes a span with one block and a short list apart.
func spliceSpan(list []span, s span) []span {
	if s.count != 1 || s.inner == nil || s.table != nil || len(s.inner) > inlineLimit {
		return appendSpan(list, s)
	}
	for _, part := range s.inner {
		part.offset += s.offset
		list = spliceSpan(list, part)
	}
	return list
}

// appendSpan adds s to the end of a list, merging it with what is there if it can. It sets no start.
func appendSpan(list []span, s span) []span {
	if len(list) == 0 {
		return append(list, s)
	}
	last := &list[len(list)-1]
	if s.isRun() && last.inner == nil && last.offset+(last.count-1)*last.stride+last.size == s.offset {
		// s prolongs the last run. Take that back: the longer run may fit the pattern before it.
		s.offset, s.size = s.offset-last.size, s.size+last.size
		if last.count--; last.count == 0 {
			list = list[:len(list)-1]
		}
		return appendSpan(list, s)
	}
	if last.absorb(&s) {
		return list
	}
	return append(list, s)
}

// absorb extends s by next, if next continues it with like blocks at the same spacing.
func (s *span) absorb(next *span) bool {
	if s.size != next.size || !sameList(s.inner, next.inner) {
		return false
	}
	stride := s.stride
	if s.count == 1 {
		stride = next.offset - s.offset
	}
	if next.offset != s.offset+s.count*stride || next.count > 1 && next.stride != stride {
		return false
	}
	s.count, s.stride = s.count+next.count, stride
	return true
}

func sameList(a, b []span) bool {
	return len(a) == len(b) && (len(a) == 0 || &a[0] == &b[0])
}

// seek returns the index of the span that holds the byte at position in a list's packed stream.
func seek(list []span, position int) int {
	low, high := 0, len(list)
	for position > 0 && high-low > 1 {
		if middle := (low + high) / 2; list[middle].start <= position {
			low = middle
		} else {
			high = middle
		}
	}
	return low
}
