package cpu

import "unsafe"

// PrefetchToWrite starts to take the cache lines of so many bytes, and at least one, from other cores.
//
//go:noescape
func PrefetchToWrite(start unsafe.Pointer, bytes uint64)

// PrefetchToRead starts to fetch them.
//
//go:noescape
func PrefetchToRead(start unsafe.Pointer, bytes uint64)

// Relax belongs between the looks of a spin. Without it the processor has many loads in flight
// when the word changes, and discarding them costs a third of a message's latency.
func Relax()

func isAMD() bool
