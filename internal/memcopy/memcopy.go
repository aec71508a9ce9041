// Package memcopy copies bytes to and from memory that another core is using.
package memcopy

import "unsafe"

// ByStringFrom is the length from which the processor's string instruction pays for its start.
// It moves whole cache lines without first reading the destination, and between two cores that
// is up to twice as fast as the vector loop that Go's copy uses.
const ByStringFrom = 2048

// Between these lengths, vectors as wide as a cache line beat both, where the processor has them.
const wideFrom, wideTo = 65, 3072

// Copy is the built-in copy for slices that do not overlap.
func Copy(dst, src []byte) {
	if len(src) < wideFrom {
		copy(dst, src)
	} else {
		copyLong(dst, src)
	}
}

// CopyOut is Copy into memory that no other core holds, whose partly filled lines need no care.
func CopyOut(dst, src []byte) {
	if len(src) < wideFrom {
		copy(dst, src)
	} else {
		copyOutLong(dst, src)
	}
}

func suitsWide(n int) bool { return n >= wideFrom && n < wideTo && HasWideVectors() }

func copyOutLong(dst, src []byte) {
	switch n := min(len(dst), len(src)); {
	case suitsWide(n):
		copyWide(&dst[0], &src[0], n)
	case n >= ByStringFrom && ByString():
		copyString(&dst[0], &src[0], n)
	default:
		copy(dst, src)
	}
}

// CopyPrefetched is CopyOut for a source that is on its way to the cache, where a few KiB
// are done by vector instructions before the string instruction has started.
func CopyPrefetched(dst, src []byte) {
	const piece = ByStringFrom - 128 // Go's copy may use the string instruction for longer ones
	if len(src) > 4*ByStringFrom {
		copyOutLong(dst, src)
		return
	}
	for len(src) > piece && len(dst) > piece {
		CopyOut(dst, src[:piece])
		dst, src = dst[piece:], src[piece:]
	}
	CopyOut(dst, src)
}

// Move is Copy for n bytes that may overlap.
func Move(dst, src unsafe.Pointer, n int) {
	switch overlap := uintptr(dst)-uintptr(src)+uintptr(n)-1 < 2*uintptr(n)-1; {
	case n < wideFrom || overlap:
		copy(bytesAt(dst, n), bytesAt(src, n))
	case suitsWide(n):
		copyWide((*byte)(dst), (*byte)(src), n)
	default:
		copyLong(bytesAt(dst, n), bytesAt(src, n))
	}
}

// bytesAt is unsafe.Slice, with fewer checks.
func bytesAt(start unsafe.Pointer, n int) []byte { return (*[1 << 47]byte)(start)[:n:n] }

func copyLong(dst, src []byte) {
	switch n := min(len(dst), len(src)); {
	case suitsWide(n):
		copyWide(&dst[0], &src[0], n)
	case n >= ByStringFrom && ByString():
		copyLines(dst[:n], src[:n])
	default:
		copy(dst, src)
	}
}

// copyLines gives the string instruction whole lines only, since it waits for each line that it fills in part.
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
