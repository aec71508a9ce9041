package datatype

import (
	"math/bits"
	"sync/atomic"
	"unsafe"
)

// Many programs make the same types in every time step, and free them again. Types are immutable,
// so a constructor that is called as it lately was returns the type that it made then.
//
// Each recipe has one slot, which holds the last type made for it or for another of the same hash.
// The slots keep at most 4 MiB alive.
var recent [1 << recentBits]atomic.Pointer[Type]

const (
	recentBits   = 7
	mostRetained = 32 << 10 // bytes that a type in a slot may keep alive
)

func recentSlot(r *recipe) *atomic.Pointer[Type] {
	hash := uint64(r.combiner)
	mix := func(n int) { hash = bits.RotateLeft64(hash, 11) + uint64(n) }
	for _, n := range r.numbers {
		mix(n)
	}
	if len(r.members) > 0 {
		mix(int(uintptr(unsafe.Pointer(r.members[0]))))
	}
	if n := r.displacements.length; n > 0 { // a sample tells most lists apart
		mix(r.displacements.at(n / 2))
		mix(r.displacements.at(n - 1))
	}
	const golden = 0x9e3779b97f4a7c15
	return &recent[(hash^hash>>32)*golden>>(64-recentBits)]
}

// Remembered reports whether the package holds t for the next like call of its constructor,
// so that letting go of it frees nothing.
func (t *Type) Remembered() bool { return t.slot != nil && t.slot.Load() == t }
