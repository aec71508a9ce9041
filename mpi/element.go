package mpi

import (
	"reflect"
	"slices"
	"sync/atomic"
	"unsafe"

	"github.com/highball-mpi/highball/internal/datatype"
	"github.com/highball-mpi/highball/internal/mpierr"
)

// scalars holds the datatype of each kind that has one. Named types share their kind's.
var scalars = [reflect.UnsafePointer + 1]*datatype.Type{
	reflect.Bool: datatype.Bool,
	reflect.Int:  datatype.Int64, reflect.Int8: datatype.Int8, reflect.Int16: datatype.Int16,
	reflect.Int32: datatype.Int32, reflect.Int64: datatype.Int64,
	reflect.Uint: datatype.Uint64, reflect.Uint8: datatype.Uint8, reflect.Uint16: datatype.Uint16,
	reflect.Uint32: datatype.Uint32, reflect.Uint64: datatype.Uint64, reflect.Uintptr: datatype.Uint64,
	reflect.Float32: datatype.Float32, reflect.Float64: datatype.Float64,
	reflect.Complex64: datatype.Complex64, reflect.Complex128: datatype.Complex128,
}

// maxElementSize lets an element's size fit in a request.
const maxElementSize = 1<<32 - 1

// A composite is an array or struct type that has been used as an element.
type composite struct {
	goType   reflect.Type
	datatype *datatype.Type
	scalar   *datatype.Type // the type of all its fields, if they have but one
}

// composites is copied on writing. A program has few, so a search beats a hash.
var composites atomic.Pointer[[]composite]

// typeOf returns the datatype of T, or nil if T cannot be an element; errElement says why. The processor
// predicts its way through the switch, where reflection makes it wait for six loads in a row.
func typeOf[T any]() *datatype.Type {
	switch any((*T)(nil)).(type) {
	case *float64:
		return datatype.Float64
	case *byte:
		return datatype.Uint8
	case *int, *int64:
		return datatype.Int64
	}
	return datatypeOf(reflect.TypeFor[T]())
}

func datatypeOf(goType reflect.Type) *datatype.Type {
	if t := scalars[goType.Kind()]; t != nil {
		return t
	}
	return compositeOf(goType).datatype
}

// bytesOf returns the memory of a slice whose type can be an element.
func bytesOf[T any](s []T) []byte {
	return unsafe.Slice((*byte)(unsafe.Pointer(unsafe.SliceData(s))), len(s)*sizeOf[T]())
}

// bufferOf describes a slice. The buffer's Type is nil if T cannot be an element. It is too long
// to be inlined, so the shortest calls use bufferAs.
func bufferOf[T any](s []T) datatype.Buffer { return bufferAs(s, typeOf[T]()) }

func bufferAs[T any](s []T, t *datatype.Type) datatype.Buffer {
	return datatype.At(unsafe.Pointer(unsafe.SliceData(s)), len(s), t)
}

// elements is bufferAs for a slice whose every element holds some of t.
func elements[T any](s []T, t *datatype.Type, each int) datatype.Buffer {
	return datatype.At(unsafe.Pointer(unsafe.SliceData(s)), len(s)*each, t)
}

func sizeOf[T any]() int {
	var element *T
	return int(unsafe.Sizeof(*element))
}

func compositeOf(goType reflect.Type) composite {
	var known []composite
	seen := composites.Load()
	if seen != nil {
		known = *seen
	}
	for i := range known {
		if known[i].goType == goType {
			return known[i]
		}
	}
	c := newComposite(goType)
	grown := append(slices.Clip(known), c)
	composites.CompareAndSwap(seen, &grown) // the loser of a race tries again at its next use
	return c
}

func newComposite(goType reflect.Type) composite {
	c, size := composite{goType: goType}, int(goType.Size())
	if size == 0 || size > maxElementSize {
		return c
	}
	unit, mixed := (*datatype.Type)(nil), false
	for leaf := range leaves(goType) {
		t := scalars[leaf.Kind()]
		if t == nil {
			return c
		}
		unit, mixed = t, mixed || unit != nil && unit != t
	}
	if mixed || size%unit.Size() != 0 { // Go pads a struct whose last field is empty
		unit = datatype.Byte // padding travels too, which keeps the copy a single run
	} else {
		c.scalar = unit
	}
	c.datatype, _ = datatype.Contiguous(size/unit.Size(), unit) // cannot overflow: Go has the type
	return c
}

// leaves yields the types, other than arrays and structs, that a type is made of.
func leaves(goType reflect.Type) func(func(reflect.Type) bool) {
	var walk func(reflect.Type, func(reflect.Type) bool) bool
	walk = func(t reflect.Type, yield func(reflect.Type) bool) bool {
		switch t.Kind() {
		case reflect.Array:
			return walk(t.Elem(), yield)
		case reflect.Struct:
			for field := range t.Fields() {
				if !walk(field.Type, yield) {
					return false
				}
			}
			return true
		}
		return yield(t)
	}
	return func(yield func(reflect.Type) bool) { walk(goType, yield) }
}

func errElement[T any]() error {
	goType := reflect.TypeFor[T]()
	for leaf := range leaves(goType) {
		if scalars[leaf.Kind()] == nil {
			return mpierr.New(mpierr.Type, "elements of type %v cannot be sent as they are, for a %v holds a pointer: use package mpigob", goType, leaf)
		}
	}
	return mpierr.New(mpierr.Type, "an element must have 1 to %d bytes, and a %v has %d", maxElementSize, goType, goType.Size())
}
