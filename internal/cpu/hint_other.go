//go:build !amd64

package cpu

import "unsafe"

// PrefetchToWrite does nothing where Go has no such instruction.
func PrefetchToWrite(unsafe.Pointer, uint64) {}

// PrefetchToRead does nothing either.
func PrefetchToRead(unsafe.Pointer, uint64) {}

// Relax belongs between the looks of a spin. It is a real call, so the collector can stop one.
//
//go:noinline
func Relax() {}

func isAMD() bool { return false }
