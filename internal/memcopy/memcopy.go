// Package memcopy copies bytes to and from memory that another core is using.
package memcopy

import "unsafe"

// ByStringFrom is the length from which the processor's string instruction pays for its start.
// It moves whole cache lines without first reading the destination, and between two cores that
// is up to twice as fast as the vector loop that Go's copy uses.
const ByStringFrom = 2048

// Between these lengths, vectors as wide as a cache line beat both, where the processor has them.
const wideFrom, wideTo = 64, 3072

// Copy is the built-in copy for slices that do not overlap.
func Copy(dst, src []byte) {
	if n := min(len(dst), len(src)); n > 0 {
		CopyAt(unsafe.Pointer(&dst[0]), unsafe.Pointer(&src[0]), n)
	}
}

// CopyOut is Copy into memory that no other core holds, whose partly filled lines need no care.
func CopyOut(dst, src []byte) {
	if n := min(len(dst), len(src)); n > 0 {
		CopyOutAt(unsafe.Pointer(&dst[0]), unsafe.Pointer(&src[0]), n)
	}
}

func suitsWide(n int) bool   { return uint(n-wideFrom) < wideTo-wideFrom && HasWideVectors() }
func suitsString(n int) bool { return n >= ByStringFrom && ByString() }

// CopyAt is Copy for n bytes, which must be some.
func CopyAt(dst, src unsafe.Pointer, n int) { copyAt(dst, src, n, true) }

// CopyOutAt is to CopyOut as CopyAt is to Copy.
func CopyOutAt(dst, src unsafe.Pointer, n int) { copyAt(dst, src, n, false) }

func copyAt(dst, src unsafe.Pointer, n int, shared bool) {
	switch {
	case uint(n-8) <= 8:
		copyEnds[uint64](dst, src, n)
	case uint(n-16) <= 16:
		copyEnds[complex128](dst, src, n)
	case suitsWide(n):
		copyWide((*byte)(dst), (*byte)(src), n)
	case !suitsString(n):
		copy(bytesAt(dst, n), bytesAt(src, n))
	case shared:
		copyLines(bytesAt(dst, n), bytesAt(src, n))
	default:
		copyString((*byte)(dst), (*byte)(src), n)
	}
}

// copyEnds copies the bytes of one to two Ts, as the first and the last. A T only carries bits, in registers.
func copyEnds[T uint64 | complex128](dst, src unsafe.Pointer, n int) {
	first := *(*T)(src)
	last := n - int(unsafe.Sizeof(first))
	*(*T)(dst), *(*T)(unsafe.Add(dst, last)) = first, *(*T)(unsafe.Add(src, last))
}

// CopyPrefetched is CopyOut for a source that is on its way to the cache, where a few KiB
// are done by vector instructions before the string instruction has started.
func CopyPrefetched(dst, src []byte) {
	const piece = ByStringFrom - 128 // Go's copy may use the string instruction for longer ones
	if len(src) > 4*ByStringFrom {
		CopyOut(dst, src)
		return
	}
	for len(src) > piece && len(dst) > piece {
		CopyOut(dst, src[:piece])
		dst, src = dst[piece:], src[piece:]
	}
	CopyOut(dst, src)
}

// Move is CopyAt for bytes that may overlap.
func Move(dst, src unsafe.Pointer, n int) {
	if overlap := uintptr(dst)-uintptr(src)+uintptr(n)-1 < 2*uintptr(n)-1; overlap {
		copy(bytesAt(dst, n), bytesAt(src, n))
	} else {
		CopyAt(dst, src, n)
	}
}

// bytesAt is unsafe.Slice, with fewer checks.
func bytesAt(start unsafe.Pointer, n int) []byte { return (*[1 << 47]byte)(start)[:n:n] }

// copyLines gives the string instruction whole lines only, since it waits for each line that it fills in part.
//
//go:noinline
func copyLines(dst, src []byte) {
	const line = 64
	n, head := len(dst), int(-uintptr(unsafe.Pointer(&dst[0]))%line)
	if head == 0 && n%line == 0 {
		copyString(&dst[0], &src[0], n)
		return
	}
	tail := n - (n-head)%line
	copy(dst[tail:], src[tail:])
	copy(dst[:head], src)
	copyString(&dst[head], &src[head], tail-head)
}
