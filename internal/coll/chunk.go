package coll

import "github.com/highball-mpi/highball/internal/datatype"

// A span is a range of elements, or of bytes.
type span struct{ first, count int }

func (s span) end() int { return s.first + s.count }

// overlap returns what s and other have in common, which may be nothing.
func (s span) overlap(other span) span {
	first := max(s.first, other.first)
	return span{first, max(min(s.end(), other.end())-first, 0)}
}

// of returns those elements of b.
func (s span) of(b datatype.Buffer) datatype.Buffer { return elements(b, s.first, s.count) }

// piece returns the i-th run of the given length out of total. Past the end, runs are empty.
func piece(total, length, i int) span {
	first := min(i*length, total)
	return span{first, min(length, total-first)}
}

// elementsIn returns how many elements of t make a run of the given bytes: at least one, since
// an operation cannot work on less.
func elementsIn(bytes int, t *datatype.Type) int {
	return max(bytes/max(t.Size(), 1), 1)
}

// operands returns the parts of a reduction's input and result that belong to a pass of the
// given bytes, and whether any are left. Where this rank gets no result, out must not be used.
func (c *Call) operands(pass, bytes int) (in, out datatype.Buffer, more bool) {
	in, out = c.input(), c.Receive
	out.Count, out.Type = in.Count, in.Type
	if pass == 0 && in.Size() <= bytes {
		return in, out, false
	}
	part := piece(in.Count, elementsIn(bytes, in.Type), pass)
	return part.of(in), part.of(out), part.end() < in.Count
}
