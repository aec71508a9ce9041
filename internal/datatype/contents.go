package datatype

import "slices"

// A Combiner names the constructor that made a type. The values are the standard ABI's.
type Combiner int

// The combiners.
const (
	CombinerNamed Combiner = 101 + iota
	CombinerDup
	CombinerContiguous
	CombinerVector
	CombinerHvector
	CombinerIndexed
	CombinerHindexed
	CombinerIndexedBlock
	CombinerHindexedBlock
	CombinerStruct
	CombinerSubarray
	CombinerDarray
	CombinerResized Combiner = 116
)

func (c Combiner) String() string {
	if c == CombinerResized {
		return "resized"
	}
	return [...]string{
		"named", "duplicated", "contiguous", "vector", "hvector", "indexed", "hindexed",
		"indexed-block", "hindexed-block", "struct", "subarray", "darray",
	}[c-CombinerNamed]
}

// Contents is a constructor's arguments, sorted as MPI_Type_get_contents returns them.
// The caller must not change them.
type Contents struct {
	Integers, Addresses, LargeCounts []int
	Types                            []*Type
}

// Combiner returns the constructor that made t.
func (t *Type) Combiner() Combiner { return t.combiner }

// An Envelope has the lengths of the lists in Contents.
type Envelope struct{ Integers, Addresses, LargeCounts, Types int }

// Envelope measures what Contents returns, in a time that does not depend on the number of blocks.
func (t *Type) Envelope(large bool) Envelope {
	if t.Predefined() {
		return Envelope{}
	}
	e := Envelope{Types: len(t.members)}
	if large {
		from, to := t.largeCountRange()
		e.LargeCounts = to - from
	} else {
		e.Addresses = t.addressCount()
	}
	e.Integers = t.argumentCount() - e.Addresses - e.LargeCounts
	return e
}

// Contents returns the arguments from which t was made; a predefined type has none.
// With large, they are sorted as for the large-count (_c) form of the constructor.
func (t *Type) Contents(large bool) Contents {
	if t.Predefined() {
		return Contents{}
	}
	c, all := Contents{Types: t.members}, t.arguments()
	if large {
		from, to := t.largeCountRange()
		c.Integers, c.LargeCounts = slices.Concat(all[:from], all[to:]), all[from:to]
	} else {
		integers := len(all) - t.addressCount()
		c.Integers, c.Addresses = all[:integers], all[integers:]
	}
	return c
}

func (t *Type) argumentCount() int { return len(t.numbers) + t.lengths.length + t.displacements.length }

// arguments returns all the constructor's numbers, in the order of its C prototype.
func (t *Type) arguments() []int {
	all := append(make([]int, 0, t.argumentCount()), t.numbers...)
	return t.displacements.appendTo(t.lengths.appendTo(all))
}

// addressCount returns how many arguments, always the last, have the C type MPI_Aint.
func (t *Type) addressCount() int {
	switch t.combiner {
	case CombinerHvector:
		return 1
	case CombinerResized:
		return 2
	case CombinerHindexed, CombinerHindexedBlock, CombinerStruct:
		return t.numbers[0]
	}
	return 0
}

// largeCountRange returns which arguments have the C type MPI_Count in the large-count form.
func (t *Type) largeCountRange() (from, to int) {
	switch t.combiner {
	case CombinerSubarray:
		return 1, t.argumentCount() - 1
	case CombinerDarray:
		return 3, 3 + t.numbers[2]
	}
	return 0, t.argumentCount()
}
