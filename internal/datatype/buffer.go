package datatype

import (
	"unsafe"

	"github.com/highball-mpi/highball/internal/memcopy"
)

// A Buffer is Count elements of Type, in some kind of [Memory]. Its packed stream is its data in
// the order of the type map, with no gaps.
//
// Only its methods reach the bytes. Pack, Unpack and [Copy] work on any kind of memory. Contiguous
// and Address find nothing outside the host's, so a caller that can handle gaps handles every kind.
// Pointer is for code that needs the CPU, and refuses any other.
//
// The compiler keeps a struct in registers only up to four fields and 32 bytes. Hence the kind has
// no field of its own.
type Buffer struct {
	// On the host, the first element is at base plus an offset, so that base need never point outside
	// its Go allocation. It is nil for MPI_BOTTOM. Elsewhere it is the *Memory, and the offset an address.
	base  unsafe.Pointer
	place int // offset<<1, plus notHost

	Count int
	Type  *Type
}

const notHost = 1

// OnHost reports whether the CPU can reach b.
func (b Buffer) OnHost() bool { return b.place&notHost == 0 }

func (b Buffer) offset() int { return b.place >> 1 }

// At returns the buffer of count elements of t in host memory, the first at base.
func At(base unsafe.Pointer, count int, t *Type) Buffer { return Buffer{base, 0, count, t} }

// Bytes returns the buffer that is b.
func Bytes(b []byte) Buffer { return At(unsafe.Pointer(unsafe.SliceData(b)), len(b), Byte) }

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
	b.base = unsafe.Pointer(unsafe.SliceData(make([]byte, high-low)))
	return b.Shift(-low)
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

// Contiguous returns the buffer's own memory, if that is the host's, and the packed stream as it stands.
func (b Buffer) Contiguous() ([]byte, bool) {
	size := b.Size()
	if size == 0 {
		return nil, true
	}
	if b.isRun() {
		return b.run(0, size), true
	}
	return nil, false
}

func (b Buffer) isRun() bool {
	return b.place&notHost == 0 && (b.Type.dense || b.Type.oneRun && b.Count == 1)
}

// run returns n bytes of a buffer that is one run, from a position on.
func (b Buffer) run(from, n int) []byte { return unsafe.Slice((*byte)(b.at(from)), n) }

func (b Buffer) at(from int) unsafe.Pointer { return unsafe.Add(b.base, b.place>>1+b.Type.trueLB+from) }

// Address returns where a contiguous buffer lies, for another process, or 0. It stays good while
// a request points to the buffer, which is then on the heap or outside Go, and neither moves.
func (b Buffer) Address() uint64 {
	bytes, _ := b.Contiguous()
	return uint64(uintptr(unsafe.Pointer(unsafe.SliceData(bytes))))
}

// Pointer returns the byte that lies offset bytes after the start of the first element.
func (b Buffer) Pointer(offset int) unsafe.Pointer {
	if !b.OnHost() {
		panic("datatype: the CPU cannot reach this buffer's kind of memory")
	}
	return unsafe.Add(b.base, b.offset()+offset)
}

// Start returns the address of the first element in its own kind of memory. It is for comparing
// buffers, and for showing one to the program.
func (b Buffer) Start() uintptr {
	if !b.OnHost() {
		return uintptr(b.offset())
	}
	return uintptr(b.base) + uintptr(b.offset())
}

// Shift returns the like buffer that starts some bytes later.
func (b Buffer) Shift(bytes int) Buffer { return Buffer{b.base, b.place + bytes<<1, b.Count, b.Type} }

// Slice returns count elements, from the one at index first.
func (b Buffer) Slice(first, count int) Buffer {
	b.Count = count
	return b.Shift(first * b.Type.extent)
}

// Pack fills dst with the packed stream from position from on, as far as both reach.
func (b Buffer) Pack(dst []byte, from int) { b.PackShared(dst, from, nil) }

// A PackRoom is memory for one PackShared at a time. It is made when first needed, and fits the first-level cache.
type PackRoom struct{ bytes []byte }

// PackShared is Pack into memory that another core has read. There an ordinary store waits until its
// cache line is taken back, which a long copy need not do. So data with gaps is packed in room first.
func (b Buffer) PackShared(dst []byte, from int, room *PackRoom) {
	switch n := min(len(dst), b.Size()-from); {
	case n <= 0:
	case b.isRun():
		memcopy.CopyAt(unsafe.Pointer(&dst[0]), b.at(from), n)
	default:
		b.packWithGaps(dst[:n], from, room)
	}
}

//go:noinline
func (b Buffer) packWithGaps(dst []byte, from int, room *PackRoom) {
	if room == nil || len(dst) < memcopy.ByStringFrom || !memcopy.ByString() || !b.OnHost() {
		b.move(dst, from, false)
	} else {
		room.pack(dst, b, from)
	}
}

func (room *PackRoom) pack(dst []byte, b Buffer, from int) {
	if room.bytes == nil {
		room.bytes = make([]byte, 16<<10)
	}
	for len(dst) > 0 {
		piece := room.bytes[:min(len(room.bytes), len(dst))]
		b.move(piece, from, false)
		memcopy.Copy(dst, piece)
		dst, from = dst[len(piece):], from+len(piece)
	}
}

// Unpack stores src as the packed stream from position from on, as far as both reach.
func (b Buffer) Unpack(src []byte, from int) {
	if !b.isRun() {
		b.move(src, from, true)
	} else if n := min(len(src), b.Size()-from); n > 0 {
		memcopy.CopyOutAt(b.at(from), unsafe.Pointer(&src[0]), n)
	}
}

// Copy copies the packed stream of src into dst, as far as both reach. They may overlap if both are contiguous.
func Copy(dst, src Buffer) {
	if !dst.isRun() || !src.isRun() {
		copyWithGaps(dst, src)
	} else if size := min(dst.Size(), src.Size()); size > 0 {
		memcopy.Move(dst.at(0), src.at(0), size)
	}
}

// copyWithGaps is apart from Copy, so that a short contiguous copy spills no registers.
func copyWithGaps(dst, src Buffer) {
	if from, ok := src.Contiguous(); ok {
		dst.move(from, 0, true)
		return
	}
	switch to, ok := dst.Contiguous(); {
	case ok:
		src.move(to, 0, false)
	case dst.OnHost() && src.OnHost() || src.Size() <= shortPiece:
		copyInPieces[[shortPiece]byte](dst, src)
	default:
		copyInPieces[[longPiece]byte](dst, src)
	}
}

const (
	shortPiece = 4 << 10  // stays in the first-level cache
	longPiece  = 64 << 10 // pays for the start of a copy to or from another kind of memory
)

// copyInPieces goes through a piece of the stack.
//
//go:noinline
func copyInPieces[Piece [shortPiece]byte | [longPiece]byte](dst, src Buffer) {
	var room Piece
	scratch := unsafe.Slice((*byte)(unsafe.Pointer(&room)), len(room))
	size := min(dst.Size(), src.Size())
	for from := 0; from < size; from += len(scratch) {
		piece := scratch[:min(len(scratch), size-from)]
		src.move(piece, from, false)
		dst.move(piece, from, true)
	}
}
