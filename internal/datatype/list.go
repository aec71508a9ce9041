package datatype

import (
	"bytes"
	"unsafe"
)

// An Index is an element of a list with a number for each block. Such lists may be long, so
// constructors take them as the program has them.
type Index interface{ int | int32 | int64 }

// A list is a slice of any Index, in its own width.
type list struct {
	first  unsafe.Pointer
	length int
	wide   bool
}

func listOf[T Index](values []T) list {
	return list{unsafe.Pointer(unsafe.SliceData(values)), len(values), unsafe.Sizeof(values[0]) == 8}
}

// valuesOf undoes listOf. T must have the list's width.
func valuesOf[T Index](l list) []T { return unsafe.Slice((*T)(l.first), l.length) }

func (l list) at(i int) int {
	if l.wide {
		return valuesOf[int](l)[i]
	}
	return int(valuesOf[int32](l)[i])
}

func (l list) bytes() []byte {
	if l.wide {
		return unsafe.Slice((*byte)(l.first), 8*l.length)
	}
	return unsafe.Slice((*byte)(l.first), 4*l.length)
}

func (l list) equal(other list) bool {
	return l.length == other.length && (l.length == 0 || bytes.Equal(l.bytes(), other.bytes()))
}

// clone relies on the allocator, which aligns a whole number of words as it does one.
func (l list) clone() list {
	if l.length == 0 {
		return list{}
	}
	from := l.bytes()
	to := make([]byte, len(from))
	copy(to, from)
	return list{unsafe.Pointer(&to[0]), l.length, l.wide}
}

func (l list) appendTo(to []int) []int {
	if l.wide {
		return append(to, valuesOf[int](l)...)
	}
	return AppendIntegers(to, valuesOf[int32](l))
}

// AppendIntegers appends values to a list of int.
func AppendIntegers[T Index](to []int, values []T) []int {
	for _, value := range values {
		to = append(to, int(value))
	}
	return to
}
