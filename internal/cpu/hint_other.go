//go:build !amd64

package cpu

import "unsafe"

// Prefetch starts to fetch a cache line for writing, where Go knows how.
func Prefetch(unsafe.Pointer) {}

func prefetchStep(unsafe.Pointer, uint64) { Relax() }

// Relax belongs between the looks of a spin. It is a real call, so the collector can stop one.
//
//go:noinline
func Relax() {}

func isAMD() bool { return false }
