package datatype

import "unsafe"

// A Pattern is Count runs of Size bytes, Stride bytes apart, the first at Offset.
type Pattern struct{ Offset, Size, Stride, Count int }

// Bytes returns the bytes in all the runs.
func (p Pattern) Bytes() int { return p.Size * p.Count }

// End returns the offset just past the last run.
func (p Pattern) End() int { return p.Offset + (p.Count-1)*p.Stride + p.Size }

// Scatter copies the start of packed into the runs of memory. The stride must not be negative.
func (p Pattern) Scatter(memory, packed []byte) {
	memory, packed = memory[p.Offset:p.End()], packed[:p.Bytes()]
	copyStrided(unsafe.Pointer(&memory[0]), unsafe.Pointer(&packed[0]), p.Stride, p.Size, p.Size, p.Count)
}

// Gather is the reverse of Scatter.
func (p Pattern) Gather(packed, memory []byte) {
	memory, packed = memory[p.Offset:p.End()], packed[:p.Bytes()]
	copyStrided(unsafe.Pointer(&packed[0]), unsafe.Pointer(&memory[0]), p.Size, p.Stride, p.Size, p.Count)
}

// VisitRuns gives visit, until it returns false, the runs that hold n bytes of the packed stream of
// count elements from position from on. Offsets count from the start of the first element.
func (t *Type) VisitRuns(count, from, n int, visit func(offset, length int) bool) {
	t.VisitPatterns(count, from, n, func(p Pattern) bool {
		for i := range p.Count {
			if !visit(p.Offset+i*p.Stride, p.Size) {
				return false
			}
		}
		return true
	})
}

// VisitPatterns is VisitRuns, but passes evenly spaced runs together.
func (t *Type) VisitPatterns(count, from, n int, visit func(Pattern) bool) {
	if n = min(n, count*t.size-from); n > 0 {
		all := repeated(&t.layout, count, t.extent)
		all.visitPatterns(0, from, n, visit)
	}
}

func (s *span) visitPatterns(origin, from, n int, visit func(Pattern) bool) bool {
	var room span
	origin += s.offset + from/s.size*s.stride
	for from %= s.size; n > 0; from = 0 {
		length, blocks := min(n, s.size-from), 1
		if s.inner == nil {
			p := Pattern{Offset: origin + from, Size: length, Count: 1}
			if length == s.size && n >= 2*length {
				blocks = n / length
				p.Stride, p.Count = s.stride, blocks
			}
			if !visit(p) {
				return false
			}
		} else {
			for i, end := s.partAt(from), from+length; from < end; i++ {
				part := s.part(i, &room)
				take := min(end, part.start+part.bytes()) - from
				if !part.visitPatterns(origin, from-part.start, take, visit) {
					return false
				}
				from += take
			}
		}
		origin, n = origin+blocks*s.stride, n-blocks*length
	}
	return true
}

// An Arrangement says how the runs of a type follow each other.
type Arrangement struct {
	Runs     int
	Descends bool // some run begins before the one before it
	Overlaps bool // some run begins before the end of an earlier one

	first, last, end int // where the first and the last run begin, and the highest ends
}

// Arrangement describes one element, in time that follows the description and not the runs.
func (t *Type) Arrangement() Arrangement {
	if t.size == 0 {
		return Arrangement{}
	}
	return t.layout[0].arrangement(map[*span]Arrangement{})
}

// arrangement notes each list in known, since lists are shared.
func (s *span) arrangement(known map[*span]Arrangement) Arrangement {
	a := Arrangement{Runs: 1, end: s.size}
	if s.inner != nil {
		var found bool
		if a, found = known[&s.inner[0]]; !found {
			var room span
			a = s.part(0, &room).arrangement(known)
			for i := 1; i < s.parts(); i++ {
				a.append(s.part(i, &room).arrangement(known))
			}
			known[&s.inner[0]] = a
		}
	}
	if s.count > 1 {
		a.Descends = a.Descends || a.first+s.stride < a.last
		a.Overlaps = a.Overlaps || a.first+s.stride < a.end
		reach := (s.count - 1) * s.stride
		a.Runs, a.last, a.end = a.Runs*s.count, a.last+reach, a.end+max(reach, 0)
	}
	a.first, a.last, a.end = a.first+s.offset, a.last+s.offset, a.end+s.offset
	return a
}

func (a *Arrangement) append(next Arrangement) {
	a.Descends = a.Descends || next.Descends || next.first < a.last
	a.Overlaps = a.Overlaps || next.Overlaps || next.first < a.end
	a.Runs, a.last, a.end = a.Runs+next.Runs, next.last, max(a.end, next.end)
}
