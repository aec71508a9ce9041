package mpi

import (
	"math"
	"unsafe"

	"github.com/highball-mpi/highball/internal/mpierr"
)

// Alloc is make([]T, n) in memory that the other ranks of this host can reach. They copy long messages
// straight from it, and a window on it is as quick as one that the library allocates.
// It lasts until [Free], which the garbage collector does not call.
func Alloc[T any](c *Comm, n int) ([]T, error) {
	defer record().end()
	if typeOf[T]() == nil {
		return nil, locate(errElement[T]())
	}
	if n < 0 || n > math.MaxInt/sizeOf[T]() {
		return nil, locate(mpierr.New(mpierr.Count, "cannot allocate %d elements", n))
	}
	memory, blank := c.core.Process().Heap().Alloc(n*sizeOf[T](), 1)
	if memory == nil {
		return make([]T, n), nil
	}
	s := unsafe.Slice((*T)(memory), n)
	if !blank {
		clear(s)
	}
	return s, nil
}

// Free gives back the memory of a slice from [Alloc]. No part of it may be used afterwards.
func Free[T any](c *Comm, s []T) error {
	defer record().end()
	heap, memory := c.core.Process().Heap(), unsafe.Pointer(unsafe.SliceData(s))
	if !heap.Free(memory) && heap.Holds(uint64(uintptr(memory)), 1) {
		return locate(mpierr.New(mpierr.Arg, "the slice does not start where one from Alloc does, or has been freed"))
	}
	return nil
}
