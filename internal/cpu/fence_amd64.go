package cpu

import "sync/atomic"

// Fence keeps every earlier load and store, plain ones too, before every later one.
func Fence() {
	var word uint32
	atomic.AddUint32(&word, 1) // any locked instruction is a full fence here, and quicker than MFENCE
}
