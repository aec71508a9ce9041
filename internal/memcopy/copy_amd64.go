package memcopy

import "golang.org/x/sys/cpu"

// ByString reports whether long copies use the string instruction on this processor.
func ByString() bool { return cpu.X86.HasERMS }

//go:noescape
func copyString(dst, src *byte, n int)

// HasWideVectors reports whether to use AVX-512. It leaves out the first processors that had it, which
// lack VBMI2: using it lowers their clock.
func HasWideVectors() bool { return cpu.X86.HasAVX512VBMI2 }

// copyWide copies 64 bytes or more.
//
//go:noescape
func copyWide(dst, src *byte, n int)
