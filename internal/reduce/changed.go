package reduce

import "unsafe"

// StoreChanged stores at dst those elements of updated that differ from old, and writes no other
// byte. It does what vector instructions can, from the start, and returns how many bytes that was.
func StoreChanged(dst unsafe.Pointer, old, updated []byte, elementSize int) (done int) {
	kernel := storeChangedKernel(elementSize)
	if done = len(old) &^ (vectorSize - 1); kernel == nil || done == 0 {
		return 0
	}
	kernel(dst, unsafe.Pointer(&old[0]), unsafe.Pointer(&updated[0]), done)
	return done
}
