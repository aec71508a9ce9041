package datatype

import (
	"unsafe"

	"github.com/highball-mpi/highball/internal/memcopy"
)

// A Buffer is Count elements of Type, the first at Base+Offset. Base is nil for MPI_BOTTOM.
// Offset exists so that Base never points outside its Go allocation, nor is a small integer.
//
// The packed stream of a buffer is its data in the order of the type map, with no gaps.
type Buffer struct {
	Base          unsafe.Pointer
	Offset, Count int
	Type          *Type
}

// Bytes returns the buffer that is b.
func Bytes(b []byte) Buffer {
	return Buffer{Base: unsafe.Pointer(unsafe.SliceData(b)), Count: len(b), Type: Byte}
}

// NewBuffer returns zeroed scratch space for count elements, in t's own layout.
func NewBuffer(t *Type, count int) Buffer {
	b := Buffer{Count: count, Type: t}
	if b.Size() == 0 {
		return b
	}
	// A user's operation may see this memory as C structs: it may assume
	// their alignment, and assign them whole, trailing padding included.
	const alignment = 16
	low, high := t.Reach(count)
	low &^= alignment - 1
	high += -high & (alignment - 1)
	b.Base, b.Offset = unsafe.Pointer(unsafe.SliceData(make([]byte, high-low))), -low
	return b
}

// Reach returns the offsets of the lowest byte of data in count elements, and of the byte after the highest.
func (t *Type) Reach(count int) (low, high int) {
	if count == 0 || t.size == 0 {
		return 0, 0
	}
	last := (count - 1) * t.extent
	return t.trueLB + min(last, 0), t.trueLB + t.trueExtent + max(last, 0)
}

// Size returns the length of the packed stream.
func (b Buffer) Size() int { return b.Count * b.Type.size }

// Contiguous returns the buffer's own memory, if that is the packed stream as it stands.
func (b Buffer) Contiguous() ([]byte, bool) {
	t := b.Type
	size := b.Count * t.size
	if size == 0 {
		return nil, true
	}
	if t.dense || t.oneRun && b.Count == 1 {
		return unsafe.Slice((*byte)(unsafe.Add(b.Base, b.Offset+t.trueLB)), size), true
	}
	return nil, false
}

// Address returns where a contiguous buffer lies, for another process, or 0. It stays good while
// a request points to the buffer, which is then on the heap or outside Go, and neither moves.
func (b Buffer) Address() uint64 {
	bytes, _ := b.Contiguous()
	return uint64(uintptr(unsafe.Pointer(unsafe.SliceData(bytes))))
}

// Slice returns count elements, from the one at index first.
func (b Buffer) Slice(first, count int) Buffer {
	return Buffer{b.Base, b.Offset + first*b.Type.extent, count, b.Type}
}

// Pack fills dst with the packed stream from position from on, as far as both reach.
func (b Buffer) Pack(dst []byte, from int) {
	if memory, ok := b.Contiguous(); ok {
		memcopy.Copy(dst, memory[min(from, len(memory)):])
		return
	}
	b.move(dst, from, false)
}

// Unpack stores src as the packed stream from position from on, as far as both reach.
func (b Buffer) Unpack(src []byte, from int) {
	if memory, ok := b.Contiguous(); ok {
		memcopy.Copy(memory[min(from, len(memory)):], src)
		return
	}
	b.move(src, from, true)
}

// Copy copies the packed stream of src into dst, as far as both reach.
func Copy(dst, src Buffer) {
	if memory, ok := src.Contiguous(); ok {
		dst.Unpack(memory, 0)
	} else if memory, ok := dst.Contiguous(); ok {
		src.move(memory, 0, false)
	} else {
		copyScattered(dst, src)
	}
}

// copyScattered goes through a piece of the stack that stays in the first-level cache.
//
//go:noinline
func copyScattered(dst, src Buffer) {
	var scratch [4096]byte
	size := min(dst.Size(), src.Size())
	for from := 0; from < size; from += len(scratch) {
		piece := scratch[:min(len(scratch), size-from)]
		src.move(piece, from, false)
		dst.move(piece, from, true)
	}
}
