package cpu

import (
	"runtime"
	"sync/atomic"
)

// PlainStoreReleases says that Release32 and Release64 are plain stores.
//
// Go's atomic store is a full fence on amd64, where it waits for every cache line that a
// peer holds. A plain store there already has release order, and the compiler keeps stores in
// the order written.
const PlainStoreReleases = runtime.GOARCH == "amd64" && !raceDetector

// Release32 stores v after every earlier write. Later reads may pass it.
func Release32(word *uint32, v uint32) {
	if PlainStoreReleases {
		*word = v
	} else {
		atomic.StoreUint32(word, v)
	}
}

// Release64 is Release32 for a longer word.
func Release64(word *uint64, v uint64) {
	if PlainStoreReleases {
		*word = v
	} else {
		atomic.StoreUint64(word, v)
	}
}

// A Flag is an atomic.Bool whose store is Release32.
type Flag struct{ set uint32 }

// Load returns the flag.
func (f *Flag) Load() bool { return atomic.LoadUint32(&f.set) != 0 }

// Store changes it.
func (f *Flag) Store(set bool) {
	var word uint32
	if set {
		word = 1
	}
	Release32(&f.set, word)
}
