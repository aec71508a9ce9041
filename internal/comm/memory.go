package comm

import (
	"unsafe"

	"github.com/highball-mpi/highball/internal/datatype"
)

// bytesOf returns the memory of values that hold no pointers.
func bytesOf[T any](values []T) datatype.Buffer {
	size := len(values) * int(unsafe.Sizeof(values[0]))
	return datatype.At(unsafe.Pointer(unsafe.SliceData(values)), size, datatype.Byte)
}

func bytesOfOne[T any](value *T) datatype.Buffer { return bytesOf(unsafe.Slice(value, 1)) }

// wordsOf returns the first count words of a slice whose elements are made of 64-bit integers.
func wordsOf[T any](s []T, count int) datatype.Buffer {
	return datatype.At(unsafe.Pointer(unsafe.SliceData(s)), count, datatype.Int64)
}
