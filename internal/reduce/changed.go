package reduce

import (
	"unsafe"

	"github.com/highball-mpi/highball/internal/datatype"
)

// UpdateKernel returns a function that sets some bytes of dst to left op right, and stores only the elements that
// differ from right's. It is nil unless the processor has masked stores for this predefined type.
func (op *Op) UpdateKernel(t *datatype.Type) func(dst, left, right unsafe.Pointer, bytes int) {
	if op.code >= opReplace {
		return nil
	}
	return changesKernelFor(op.code, t.Basic())
}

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
