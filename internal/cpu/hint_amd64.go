package cpu

import "unsafe"

// Prefetch starts to fetch a cache line for writing.
//
//go:noescape
func Prefetch(address unsafe.Pointer)

// prefetchStep does so for prefetchBytes.
//
//go:noescape
func prefetchStep(start unsafe.Pointer, offset uint64)

// Relax belongs between the looks of a spin. Without it the processor has many loads in flight
// when the word changes, and discarding them costs a third of a message's latency.
func Relax()

func isAMD() bool
