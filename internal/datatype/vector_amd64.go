package datatype

import (
	"unsafe"

	"golang.org/x/sys/cpu"

	"github.com/highball-mpi/highball/internal/memcopy"
)

// A stream that is being unpacked mostly lies in the sender's cache. It is fetched so many bytes ahead.
const streamAhead = 1024

// copyGroups copies words of 4, 8 or 16 bytes to or from a packed stream, in groups of eight.
// It returns how many it copied, and always leaves one, so that the caller's pointers stay in bounds.
func copyGroups(dst, src unsafe.Pointer, dstStride, srcStride, size, count int) int {
	groups := (count - 1) / 8
	switch packs, unpacks := dstStride == size && cpu.X86.HasAVX2, srcStride == size; {
	case packs && size == 4:
		gather4(dst, src, srcStride, groups)
	case packs && size == 8:
		gather8(dst, src, srcStride, groups)
	case packs && size == 16:
		gather16(dst, src, srcStride, groups)
	case unpacks && size == 4:
		scatter4(dst, src, dstStride, groups)
	case unpacks && size == 8:
		scatter8(dst, src, dstStride, groups)
	case unpacks && size == 16:
		scatter16(dst, src, dstStride, groups)
	default:
		return 0
	}
	return 8 * groups
}

// copyWide copies blocks of over 32 bytes with vector instructions, and reports whether it did.
func copyWide(dst, src unsafe.Pointer, dstStride, srcStride, size, count int) bool {
	const longest = 2048 // beyond it, the built-in copy has better ways
	if !cpu.X86.HasAVX2 || size > longest {
		return false
	}
	ahead := 0
	if srcStride == size {
		ahead = streamAhead
	}
	copyVectors(dst, src, dstStride, srcStride, size, count, ahead)
	return true
}

//go:noescape
func gather4(dst, src unsafe.Pointer, stride, groups int)

//go:noescape
func gather8(dst, src unsafe.Pointer, stride, groups int)

//go:noescape
func gather16(dst, src unsafe.Pointer, stride, groups int)

//go:noescape
func scatter4(dst, src unsafe.Pointer, stride, groups int)

//go:noescape
func scatter8(dst, src unsafe.Pointer, stride, groups int)

//go:noescape
func scatter16(dst, src unsafe.Pointer, stride, groups int)

//go:noescape
func copyVectors(dst, src unsafe.Pointer, dstStride, srcStride, size, count, ahead int)

var canPermute = memcopy.HasWideVectors() && cpu.X86.HasAVX512BW && cpu.X86.HasAVX512VBMI

// permuteRecords copies records of up to 64 bytes. It touches only those in the masks, and byte i of a
// copy is byte from[i] of its original.
//
//go:noescape
func permuteRecords(dst, src unsafe.Pointer, dstStride, srcStride, count int, stored, loaded uint64, from *[64]byte)
