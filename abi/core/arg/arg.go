package arg

import (
	"fmt"
	"math"
	"slices"
	"strings"
	"unsafe"

	. "github.com/highball-mpi/highball/abi/standard"
	"github.com/highball-mpi/highball/internal/datatype"
	"github.com/highball-mpi/highball/internal/mpierr"
)

// LowestAddress ends the page that holds the null pointer and MPI's sentinels. It is never
// mapped, and Go's runtime dies if it finds a pointer into it.
const LowestAddress = 4096

// An Integer is C's int, or MPI_Count or MPI_Aint.
type Integer interface{ int32 | int64 }

// Pointer returns a as a pointer, which may be nil.
func Pointer[T any](a uintptr) *T {
	if a < LowestAddress {
		return nil
	}
	return (*T)(unsafe.Add(nil, a))
}

// Reference returns the named argument as a pointer that is not nil.
func Reference[T any](name string, a uintptr) *T {
	if a < LowestAddress {
		RefuseNull(name)
	}
	return (*T)(unsafe.Add(nil, a))
}

// Optional is Reference for an output that the program may not want.
func Optional[T any](a uintptr) *T {
	if p := Pointer[T](a); p != nil {
		return p
	}
	return new(T)
}

// View returns the program's own array. An empty one may be null.
func View[T any](name string, a uintptr, length int) []T {
	if a < LowestAddress || uint(length-1) >= math.MaxInt32 {
		refuseUnlessEmpty(name, length)
		return nil
	}
	return unsafe.Slice((*T)(unsafe.Add(nil, a)), length)
}

//go:noinline
func refuseUnlessEmpty(name string, length int) {
	if length > math.MaxInt32 {
		Refuse(mpierr.Count, "%s would have %d elements, but the limit is %d", name, length, math.MaxInt32)
	}
	if length != 0 {
		RefuseNull(name)
	}
}

// ViewOrNil is View for an array that the program may not want.
func ViewOrNil[T any](name string, a uintptr, length int) []T {
	if a == 0 {
		return nil
	}
	return View[T](name, a, length)
}

// OrNull converts a uintptr that may be the null one of its kind.
func OrNull[T any](convert func(string, uintptr) *T, name string, h, null uintptr) *T {
	if h == null {
		return nil
	}
	return convert(name, h)
}

// Bool converts C's truth value.
func Bool(_ string, value int) bool { return value != 0 }

// Count refuses a negative count.
func Count(name string, count int) int {
	if count < 0 {
		RefuseNegative(mpierr.Count, name, count)
	}
	return count
}

// Length refuses a negative length of an array or string.
func Length(name string, length int) int {
	if length < 0 {
		RefuseNegative(mpierr.Arg, name, length)
	}
	return length
}

// Few elements are room enough for most arrays of ranks or dimensions.
const Few = 8

// Ints copies an array. It is inlined, so a short copy that the call does not keep lies on the entry's stack.
func Ints[T Integer](name string, a uintptr, length int) []int {
	return appendInts[T](make([]int, 0, Few), name, a, length)
}

// A profile would have this inlined into Ints, which would then be too long to be inlined itself.
//
//go:noinline
func appendInts[T Integer](room []int, name string, a uintptr, length int) []int {
	values := View[T](name, a, length)
	return datatype.AppendIntegers(slices.Grow(room, len(values)), values)
}

// Counts copies an array of counts.
func Counts[T Integer](name string, a uintptr, length int) []int {
	counts := appendInts[T](nil, name, a, length)
	CheckCounts(name, counts)
	return counts
}

// ViewCounts is View for counts.
func ViewCounts[T Integer](name string, a uintptr, length int) []T {
	counts := View[T](name, a, length)
	CheckCounts(name, counts)
	return counts
}

// Lengths copies an array of lengths.
func Lengths[T Integer](name string, a uintptr, length int) []int {
	lengths := appendInts[T](nil, name, a, length)
	for i, n := range lengths {
		if n < 0 {
			RefuseNegative(mpierr.Arg, Element(name, i), n)
		}
	}
	return lengths
}

// Bools copies an array of C's truth values.
func Bools[T Integer](name string, a uintptr, length int) []bool {
	var bools []bool
	for _, value := range View[T](name, a, length) {
		bools = append(bools, value != 0)
	}
	return bools
}

// CheckCounts refuses an array with a negative count.
func CheckCounts[T datatype.Index](name string, counts []T) {
	for i, count := range counts {
		if count < 0 {
			RefuseNegative(mpierr.Count, Element(name, i), int(count))
		}
	}
}

// Element names one element of an array argument.
func Element(name string, i int) string { return fmt.Sprintf("%s[%d]", name, i) }

// String copies a C string.
func String(name string, a uintptr) string { return strings.Clone(ViewString(name, a)) }

// ViewString returns the program's own string, which must not be kept beyond the call.
func ViewString(name string, a uintptr) string {
	first, length := Reference[byte](name, a), 0
	for *(*byte)(unsafe.Add(unsafe.Pointer(first), length)) != 0 {
		length++
	}
	return unsafe.String(first, length)
}

// PutInt stores a number.
func PutInt[T Integer](to *T, value int) { *to = T(value) }

// PutInts stores as many values as the program has room for.
func PutInts[T Integer](room []T, values []int) {
	for i := range min(len(room), len(values)) {
		room[i] = T(values[i])
	}
}

// PutCount stores MPI_UNDEFINED for a count that does not fit, as the standard asks.
func PutCount[T Integer](to *T, count int) {
	if *to = T(count); int(*to) != count {
		*to = MPI_UNDEFINED
	}
}

// PutBool stores 1 or 0.
func PutBool(to *int32, value bool) {
	*to = 0
	if value {
		*to = 1
	}
}

// PutString stores as much of s as fits in size bytes with a terminator, and returns that length.
func PutString(to *byte, size int, s string) int {
	room := unsafe.Slice(to, size)
	length := copy(room[:size-1], s)
	room[length] = 0
	return length
}

// SumOf adds up lengths.
func SumOf(_ string, lengths []int) (sum int) {
	for _, length := range lengths {
		sum += length
	}
	return sum
}

// LastOf returns the last of some lengths, or 0.
func LastOf(name string, lengths []int) int {
	if len(lengths) == 0 {
		return 0
	}
	return Length(Element(name, len(lengths)-1), lengths[len(lengths)-1])
}

// IsThreadLevel reports whether level is one of the MPI_THREAD constants.
func IsThreadLevel(level int) bool {
	return level == MPI_THREAD_SINGLE || level == MPI_THREAD_FUNNELED || level == MPI_THREAD_SERIALIZED || level == MPI_THREAD_MULTIPLE
}
