package mpi

import (
	"slices"

	"github.com/highball-mpi/highball/internal/datatype"
)

// Pack appends the view's elements to packed, as the bytes of a message, and returns the longer
// slice. So one message can carry several views, of any types.
func (v View) Pack(packed []byte) ([]byte, error) {
	if v.buf.Type == nil {
		return packed, locate(v.Err())
	}
	start, size := len(packed), v.buf.Size()
	packed = slices.Grow(packed, size)[:start+size]
	v.buf.Pack(packed[start:], 0)
	return packed, nil
}

// Unpack fills the view from the start of packed, and returns the rest. Too few bytes are
// an [ErrTruncate], and change nothing.
func (v View) Unpack(packed []byte) (rest []byte, err error) {
	if v.buf.Type == nil {
		return packed, locate(v.Err())
	}
	end, err := datatype.UnpackAt(packed, 0, v.buf)
	return packed[end:], located(err)
}
