package datatype

import "unsafe"

// A Memory is a kind of memory that the CPU cannot load and store, such as another process's. All
// else is host memory: Go's heap, C's, and whatever is mapped.
//
// Its bytes are reached only by copying. Both functions finish before they return, and must not
// keep their slice, which may lie on a stack. Whoever supplies them keeps track of their failures.
type Memory struct {
	Read  func(dst []byte, address int)
	Write func(address int, src []byte)
}

// At returns the buffer of count elements of t, the first at an address in m.
func (m *Memory) At(address, count int, t *Type) Buffer {
	return Buffer{unsafe.Pointer(m), address<<1 | notHost, count, t}
}

// Memory returns the buffer's kind of memory, which is nil for the host's.
func (b Buffer) Memory() *Memory {
	if b.OnHost() {
		return nil
	}
	return (*Memory)(b.base)
}

// move is Buffer.move for a buffer in m. It copies a run at a time.
func (m *Memory) move(b Buffer, stream []byte, from int, unpack bool) {
	rest := noEscape(stream)
	b.Type.VisitRuns(b.Count, from, len(stream), func(offset, length int) bool {
		if unpack {
			m.Write(b.offset()+offset, rest[:length])
		} else {
			m.Read(rest[:length], b.offset()+offset)
		}
		rest = rest[length:]
		return true
	})
}

// noEscape hides a slice from escape analysis. The compiler cannot tell that Read and Write let go
// of it, and would move to the heap whatever any buffer is packed into.
//
//go:nosplit
func noEscape(b []byte) []byte {
	address := uintptr(unsafe.Pointer(unsafe.SliceData(b)))
	return unsafe.Slice(*(**byte)(unsafe.Pointer(&address)), len(b))
}
