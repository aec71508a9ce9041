// Package datatypetest has a model of memory that the CPU must not touch.
package datatypetest

import "github.com/highball-mpi/highball/internal/datatype"

// unmapped is in the kernel's half of the address space, so the CPU faults on it.
const unmapped = -1 << 50

// OnDevice returns a contiguous host buffer as a device would hold it. Its data stays where it is,
// but the new buffer reaches that only by copying.
func OnDevice(b datatype.Buffer) datatype.Buffer {
	bytes, _ := b.Contiguous()
	memory := &datatype.Memory{
		Read:  func(dst []byte, address int) { copy(dst, bytes[address-unmapped:][:len(dst)]) },
		Write: func(address int, src []byte) { copy(bytes[address-unmapped:][:len(src)], src) },
	}
	return memory.At(unmapped, b.Count, b.Type)
}
