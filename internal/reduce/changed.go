package reduce

import (
	"unsafe"

	"github.com/highball-mpi/highball/internal/datatype"
)

// CanUpdate reports whether this processor has Update for a predefined type.
func (op *Op) CanUpdate(t *datatype.Type) bool {
	return op.code < opReplace && changesKernelFor(op.code, t.Basic()) != nil
}

// Update sets each element of target to operand op target, and stores only those that this changes.
func (op *Op) Update(t *datatype.Type, target, operand []byte) {
	changesKernelFor(op.code, t.Basic())(unsafe.Pointer(&target[0]), unsafe.Pointer(&operand[0]), unsafe.Pointer(&target[0]), len(target))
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
