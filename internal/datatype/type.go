// Package datatype describes where the bytes of a message lie in memory, and moves them
// between that layout and the packed stream that travels.
//
// A type keeps two views of itself. Its layout (layout.go) is normalised for copying, and knows
// only bytes. Its recipe (recipe.go) is the constructor call as it was made, and answers the
// questions about basic elements. Both take memory in proportion to the description, never to
// the number of elements described. Long lists of irregular blocks are tables (table.go).
package datatype

import (
	"fmt"
	"sync/atomic"
	"unsafe"
)

// Undefined is MPI_UNDEFINED.
const Undefined = -32766

// A Type is an MPI datatype. It is immutable, so threads may share it.
type Type struct {
	size   int  // bytes of data in one element
	extent int  // distance from one element to the next; it may be negative
	trueLB int  // offset of the lowest byte of data
	dense  bool // any number of elements is one run of bytes
	oneRun bool // a single element is one run of bytes
	plain  bool // it is dense from offset 0, and neither empty nor huge

	basic    Basic    // set in predefined types only
	category Category // likewise

	// A sticky bound was set by hand, and outranks that of plain data in a larger type.
	stickyLow, stickyHigh bool

	lb         int
	trueExtent int
	align      int     // the strictest alignment among the basic elements
	layout     [1]span // an array, so that a larger layout can hold it as a list without a copy
	listBytes  int     // bytes of the lists in layout that were made for this type

	elements int   // basic elements in one element; a pair is two
	uniform  *Type // the predefined type that all the data has, or nil

	name string
	recipe
	slot     *atomic.Pointer[Type] // where it was put among the recent types, if it was
	retained int                   // bytes that the type and its members take, counted until they pass mostRetained
}

// Size returns the number of bytes of data in one element.
func (t *Type) Size() int { return t.size }

// Extent returns the distance in bytes from one element to the next.
func (t *Type) Extent() int { return t.extent }

// LowerBound returns the offset at which the extent begins.
func (t *Type) LowerBound() int { return t.lb }

// TrueLowerBound returns the offset of an element's lowest byte of data.
func (t *Type) TrueLowerBound() int { return t.trueLB }

// TrueExtent returns the distance from an element's lowest byte of data to just past its highest.
func (t *Type) TrueExtent() int { return t.trueExtent }

// Dense reports whether any number of elements is one run of bytes, from TrueLowerBound on.
func (t *Type) Dense() bool { return t.dense }

// Plain reports whether t is Dense from offset 0 on, and has between one byte and 2 GiB.
func (t *Type) Plain() bool { return t.plain }

// Predefined reports whether t was made by no constructor.
func (t *Type) Predefined() bool { return t.combiner == CombinerNamed }

// Uniform returns the predefined type that all of t's data has, or nil if t mixes several.
// A value-and-index pair counts as one type here.
func (t *Type) Uniform() *Type { return t.uniform }

// Basic returns the arithmetic of a predefined type, and Opaque for a derived one.
func (t *Type) Basic() Basic { return t.basic }

// Category returns the group of a predefined type, and Uncategorized for a derived one.
func (t *Type) Category() Category { return t.category }

// Footprint returns about how much memory t takes, without the types that it was made from.
func (t *Type) Footprint() int {
	return int(unsafe.Sizeof(*t)) + t.listBytes + t.footprint()
}

// Name returns the name of a predefined type, such as MPI_INT, and "" for a derived one.
func (t *Type) Name() string { return t.name }

// String describes t for an error message.
func (t *Type) String() string {
	switch {
	case t.name != "":
		return t.name
	case t.uniform != nil:
		return fmt.Sprintf("%v type of %v", t.combiner, t.uniform)
	}
	return fmt.Sprintf("%v type", t.combiner)
}
