package datatype

import "unsafe"

// BytesOf returns the memory of values that hold no pointers, as bytes.
func BytesOf[T any](values []T) Buffer {
	return At(unsafe.Pointer(unsafe.SliceData(values)), len(values)*int(unsafe.Sizeof(values[0])), Byte)
}
