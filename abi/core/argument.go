package main

import (
	"fmt"
	"math"
	"unsafe"

	"golang.org/x/sys/unix"

	"github.com/highball-mpi/highball/internal/datatype"
	"github.com/highball-mpi/highball/internal/mpierr"
)

// An address is a C pointer.
type address = uintptr

// lowestAddress ends the page that holds the null pointer and MPI's sentinels. It is never
// mapped, and Go's runtime dies if it finds a pointer into it.
const lowestAddress = 4096

// refusalOf converts arguments, and returns their refusal, for a rank that must first tell the others
// of it or they would wait.
func refusalOf(convert func()) (err error) {
	defer func() {
		switch cause := recover().(type) {
		case nil:
		case refusal:
			err = cause.err
		default:
			panic(cause)
		}
	}()
	convert()
	return nil
}

// An integer is C's int, or MPI_Count or MPI_Aint.
type integer interface{ int32 | int64 }

// pointerTo returns a as a pointer, which may be nil.
func pointerTo[T any](a address) *T {
	if a < lowestAddress {
		return nil
	}
	return (*T)(unsafe.Add(nil, a))
}

// reference returns the named argument as a pointer that is not nil.
func reference[T any](name string, a address) *T {
	if a < lowestAddress {
		refuseNull(name)
	}
	return (*T)(unsafe.Add(nil, a))
}

// optional is reference for an output that the program may not want.
func optional[T any](a address) *T {
	if p := pointerTo[T](a); p != nil {
		return p
	}
	return new(T)
}

//go:noinline
func refuseNull(name string) { refuse(mpierr.Arg, "%s is a null pointer", name) }

// view returns the program's own array. An empty one may be null.
func view[T any](name string, a address, length int) []T {
	if length == 0 {
		return nil
	}
	if length > math.MaxInt32 {
		refuse(mpierr.Count, "%s would have %d elements, but the limit is %d", name, length, math.MaxInt32)
	}
	return unsafe.Slice(reference[T](name, a), length)
}

// orNull converts a handle that may be the null one of its kind.
func orNull[T any](convert func(string, handle) *T, name string, h, null handle) *T {
	if h == null {
		return nil
	}
	return convert(name, h)
}

func asBool(_ string, value int) bool { return value != 0 }

func asCount(name string, count int) int {
	if count < 0 {
		refuseNegative(mpierr.Count, name, count)
	}
	return count
}

func asNarrowcount(name string, count int) int { return asCount(name, count) }

func asBigcount(name string, count int) int { return asCount(name, count) }
func asBufsize(name string, size int) int   { return asLength(name, size) }

func asLength(name string, length int) int {
	if length < 0 {
		refuseNegative(mpierr.Arg, name, length)
	}
	return length
}

//go:noinline
func refuseNegative(class mpierr.Class, name string, value int) {
	refuse(class, "%s is %d, but must not be negative", name, value)
}

func asInts[T integer](name string, a address, length int) []int {
	values := view[T](name, a, length)
	return datatype.AppendIntegers(make([]int, 0, len(values)), values)
}

func asCounts[T integer](name string, a address, length int) []int {
	counts := asInts[T](name, a, length)
	checkCounts(name, counts)
	return counts
}

func viewCounts[T integer](name string, a address, length int) []T {
	counts := view[T](name, a, length)
	checkCounts(name, counts)
	return counts
}

func viewNarrowcounts[T integer](name string, a address, length int) []T {
	return viewCounts[T](name, a, length)
}

func asLengths[T integer](name string, a address, length int) []int {
	lengths := asInts[T](name, a, length)
	for i, n := range lengths {
		if n < 0 {
			refuseNegative(mpierr.Arg, element(name, i), n)
		}
	}
	return lengths
}

func asBools[T integer](name string, a address, length int) []bool {
	var bools []bool
	for _, value := range view[T](name, a, length) {
		bools = append(bools, value != 0)
	}
	return bools
}

func checkCounts[T datatype.Index](name string, counts []T) {
	for i, count := range counts {
		if count < 0 {
			refuseNegative(mpierr.Count, element(name, i), int(count))
		}
	}
}

// element names one element of an array argument.
func element(name string, i int) string { return fmt.Sprintf("%s[%d]", name, i) }

func asString(name string, a address) string {
	return unix.BytePtrToString(reference[byte](name, a))
}

func putInt[T integer](to *T, value int) { *to = T(value) }

// putInts stores as many values as the program has room for.
func putInts[T integer](room []T, values []int) {
	for i := range min(len(room), len(values)) {
		room[i] = T(values[i])
	}
}

// putCount stores MPI_UNDEFINED for a count that does not fit, as the standard asks.
func putCount[T integer](to *T, count int) {
	if *to = T(count); int(*to) != count {
		*to = MPI_UNDEFINED
	}
}

func putBool(to *int32, value bool) {
	*to = 0
	if value {
		*to = 1
	}
}

// putString stores as much of s as fits in size bytes with a terminator, and returns that length.
func putString(to *byte, size int, s string) int {
	room := unsafe.Slice(to, size)
	length := copy(room[:size-1], s)
	room[length] = 0
	return length
}
