package datatype

import "unsafe"

// A word is what the processor moves with one load and one store, at any alignment.
type word interface {
	[1]byte | [2]byte | [4]byte | [8]byte | [16]byte
}

// copyStrided copies count blocks of size bytes, at least one. Short blocks get a loop with no call in it.
func copyStrided(dst, src unsafe.Pointer, dstStride, srcStride, size, count int) {
	if count > 16 {
		done := copyGroups(dst, src, dstStride, srcStride, size, count)
		dst, src, count = unsafe.Add(dst, done*dstStride), unsafe.Add(src, done*srcStride), count-done
	}
	switch {
	case size == 8:
		copyWords[[8]byte](dst, src, dstStride, srcStride, count)
	case size == 4:
		copyWords[[4]byte](dst, src, dstStride, srcStride, count)
	case size == 16:
		copyWords[[16]byte](dst, src, dstStride, srcStride, count)
	case size > 32 && copyWide(dst, src, dstStride, srcStride, size, count):
	case size > 128:
		for i := range count {
			copy(unsafe.Slice((*byte)(unsafe.Add(dst, i*dstStride)), size),
				unsafe.Slice((*byte)(unsafe.Add(src, i*srcStride)), size))
		}
	case size > 32:
		copyLines(dst, src, dstStride, srcStride, size, count)
	case size > 16:
		copyWordPairs[[16]byte](dst, src, dstStride, srcStride, size-16, count)
	case size > 8:
		copyWordPairs[[8]byte](dst, src, dstStride, srcStride, size-8, count)
	case size > 4:
		copyWordPairs[[4]byte](dst, src, dstStride, srcStride, size-4, count)
	case size == 3:
		copyWordPairs[[2]byte](dst, src, dstStride, srcStride, 1, count)
	case size == 2:
		copyWords[[2]byte](dst, src, dstStride, srcStride, count)
	default:
		copyWords[[1]byte](dst, src, dstStride, srcStride, count)
	}
}

func copyWords[W word](dst, src unsafe.Pointer, dstStride, srcStride, count int) {
	// The loop leaves a block over, so that it never steps its pointers outside the buffers.
	for dst3, src3 := 3*dstStride, 3*srcStride; count > 4; count -= 4 {
		*(*W)(dst) = *(*W)(src)
		*(*W)(unsafe.Add(dst, dstStride)) = *(*W)(unsafe.Add(src, srcStride))
		*(*W)(unsafe.Add(dst, 2*dstStride)) = *(*W)(unsafe.Add(src, 2*srcStride))
		*(*W)(unsafe.Add(dst, dst3)) = *(*W)(unsafe.Add(src, src3))
		dst, src = unsafe.Add(dst, 4*dstStride), unsafe.Add(src, 4*srcStride)
	}
	for i := range count {
		*(*W)(unsafe.Add(dst, i*dstStride)) = *(*W)(unsafe.Add(src, i*srcStride))
	}
}

// copyWordPairs covers each block with two words, which overlap unless the block is twice a word.
func copyWordPairs[W word](dst, src unsafe.Pointer, dstStride, srcStride, second, count int) {
	for i := range count {
		d, s := unsafe.Add(dst, i*dstStride), unsafe.Add(src, i*srcStride)
		*(*W)(d) = *(*W)(s)
		*(*W)(unsafe.Add(d, second)) = *(*W)(unsafe.Add(s, second))
	}
}

// copyLines covers each block with pieces of 32 bytes, of which the last may overlap another.
func copyLines(dst, src unsafe.Pointer, dstStride, srcStride, size, count int) {
	last := size - 32
	for i := range count {
		d, s := unsafe.Add(dst, i*dstStride), unsafe.Add(src, i*srcStride)
		for at := 0; at < last; at += 32 {
			copy32(unsafe.Add(d, at), unsafe.Add(s, at))
		}
		copy32(unsafe.Add(d, last), unsafe.Add(s, last))
	}
}

func copy32(dst, src unsafe.Pointer) {
	d, s := (*[2][16]byte)(dst), (*[2][16]byte)(src)
	d[0] = s[0]
	d[1] = s[1]
}
