package datatype

import "github.com/highball-mpi/highball/internal/mpierr"

// CountIn returns how many whole elements of t make size bytes, as MPI_Get_count does:
// Undefined if no number does.
func (t *Type) CountIn(size int) int {
	switch {
	case size == 0 || t.size == 0:
		return 0
	case size%t.size != 0:
		return Undefined
	}
	return size / t.size
}

// ElementsIn returns how many basic elements lie in the first size bytes of a stream of t,
// as MPI_Get_elements does: Undefined if the bytes end inside one.
func (t *Type) ElementsIn(size int) int {
	if t.size == 0 {
		return 0
	}
	if size%t.size == 0 {
		return size / t.size * t.elements
	}
	bytes, elements := t.prefix(size, (*Type).Size)
	if bytes != size {
		return Undefined
	}
	return elements
}

// SizeOfElements returns the bytes in the first n basic elements of a stream of t.
// It is the inverse of ElementsIn, for MPI_Status_set_elements.
func (t *Type) SizeOfElements(n int) (int, error) {
	if n < 0 {
		return 0, mpierr.New(mpierr.Count, "count %d is negative", n)
	}
	if t.size == 0 {
		return 0, nil
	}
	bytes, _ := t.prefix(n, func(t *Type) int { return t.elements })
	if bytes < 0 {
		return 0, mpierr.New(mpierr.Count, "the size of %d basic elements of %v does not fit in 64 bits", n, t)
	}
	return bytes, nil
}

// prefix measures the longest sequence of whole basic elements, at the start of a stream of t,
// whose weight is at most limit. On overflow, bytes is negative.
func (t *Type) prefix(limit int, weight func(*Type) int) (bytes, elements int) {
	var c checked
	take := func(t *Type, count int) {
		limit -= count * weight(t)
		bytes = c.sum(bytes, c.product(count, t.size))
		elements += count * t.elements
	}
	for {
		take(t, limit/weight(t))
		if limit == 0 || len(t.members) == 0 {
			break
		}
		// The limit falls inside one element of t. Pass the members that lie before it.
		i := 0
		for ; i < len(t.members)-1 && t.blockLength(i)*weight(t.members[i]) <= limit; i++ {
			take(t.members[i], t.blockLength(i))
		}
		t = t.members[i]
	}
	if c.overflow {
		return -1, elements
	}
	return bytes, elements
}
