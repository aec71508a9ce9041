//go:build !amd64 && !arm64

package cpu

import "sync/atomic"

// Fence keeps every earlier load and store, plain ones too, before every later one.
func Fence() {
	// Earlier accesses stay before the store, later ones after the load, and those two keep their order.
	var word atomic.Uint32
	word.Store(1)
	word.Load()
}
