package memcopy

import "golang.org/x/sys/cpu"

// ByString reports whether long copies use the string instruction on this processor.
func ByString() bool { return cpu.X86.HasERMS }

//go:noescape
func copyString(dst, src *byte, n int)
