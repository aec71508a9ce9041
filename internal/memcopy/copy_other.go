//go:build !amd64

package memcopy

import "unsafe"

// ByString reports whether long copies use the string instruction on this processor.
func ByString() bool { return false }

func copyString(dst, src *byte, n int) { copy(unsafe.Slice(dst, n), unsafe.Slice(src, n)) }

// HasWideVectors reports whether to use AVX-512.
func HasWideVectors() bool { return false }

func copyWide(dst, src *byte, n int) { copyString(dst, src, n) }
