// Package memcopy copies bytes to and from memory that another core is using.
package memcopy

import "unsafe"

// ByStringFrom is the length from which the processor's string instruction pays for its start.
// It moves whole cache lines without first reading the destination, and between two cores that
// is up to twice as fast as the vector loop that Go's copy uses.
const ByStringFrom = 2048

// Copy is the built-in copy for slices that do not overlap.
func Copy(dst, src []byte) {
	if len(src) < ByStringFrom {
		copy(dst, src)
	} else {
		copyLong(dst, src)
	}
}

// CopyOut is Copy into memory that no other core holds, whose partly filled lines need no care.
func CopyOut(dst, src []byte) {
	if len(src) < ByStringFrom {
		copy(dst, src)
	} else {
		copyOutLong(dst, src)
	}
}

func copyOutLong(dst, src []byte) {
	if n := min(len(dst), len(src)); n >= ByStringFrom && ByString() {
		copyString(&dst[0], &src[0], n)
	} else {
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
		copy(dst, src[:piece])
		dst, src = dst[piece:], src[piece:]
	}
	copy(dst, src)
}

// Move is Copy for slices that may overlap.
func Move(dst, src []byte) {
	if len(src) < ByStringFrom {
		copy(dst, src)
	} else {
		moveLong(dst, src)
	}
}

func moveLong(dst, src []byte) {
	to, from := uintptr(unsafe.Pointer(unsafe.SliceData(dst))), uintptr(unsafe.Pointer(unsafe.SliceData(src)))
	if max(to, from)-min(to, from) < uintptr(len(src)) {
		copy(dst, src)
	} else {
		copyLong(dst, src)
	}
}

// copyLong gives the string instruction whole lines only, since it waits for each line that it fills in part.
func copyLong(dst, src []byte) {
	const line = 64
	n := min(len(dst), len(src))
	if n < ByStringFrom || !ByString() {
		copy(dst, src)
		return
	}
	head := int(-uintptr(unsafe.Pointer(&dst[0])) % line)
	if head == 0 && n%line == 0 {
		copyString(&dst[0], &src[0], n)
		return
	}
	tail := n - (n-head)%line
	copy(dst[tail:], src[tail:])
	copy(dst[:head], src)
	copyString(&dst[head], &src[head], tail-head)
}
