package rma

import (
	"bytes"
	"slices"
	"unsafe"

	"github.com/highball-mpi/highball/internal/datatype"
	"github.com/highball-mpi/highball/internal/reduce"
)

// A put or a plain store does not take the accumulate lock, so an accumulate that wrote back what it had
// read could undo one. Many locks are released so, while others try a compare-and-swap. Hence an
// accumulate works on a copy, and stores only the elements that it has changed.

// overwrites reports whether an action is so plainly a write that it may store every element,
// which is several times quicker. A long sum or exclusive-or is one unless it is all zeros.
func (a *action) overwrites(operand []byte) bool {
	const short = 256
	switch size := a.element.Size(); {
	case a.op == reduce.Replace:
		return !a.fetches() || len(operand) > short
	case a.op != reduce.Sum && a.op != reduce.BitXor:
		return false
	case len(operand) > short:
		return !isZero(operand)
	case size == 8:
		return !slices.Contains(wordsOf[uint64](operand), 0)
	case size == 4:
		return !slices.Contains(wordsOf[uint32](operand), 0)
	default:
		for at := 0; at < len(operand); at += size {
			if isZero(operand[at : at+size]) {
				return false
			}
		}
		return true
	}
}

func isZero(b []byte) bool { return b[0] == 0 && bytes.Equal(b[1:], b[:len(b)-1]) }

type word interface {
	uint8 | uint16 | uint32 | uint64
}

func wordsOf[W word](b []byte) []W {
	return unsafe.Slice((*W)(unsafe.Pointer(&b[0])), len(b)/int(unsafe.Sizeof(W(0))))
}

// storeChanges stores in the runs of memory those elements of updated that differ from old.
// Both are packed, and an element has size bytes.
func storeChanges(memory unsafe.Pointer, p datatype.Pattern, size int, old, updated []byte) {
	if p.Size == size {
		storeChangedElements(memory, p.Stride, size, old, updated)
		return
	}
	for i := range p.Count {
		storeChangedElements(unsafe.Add(memory, i*p.Stride), size, size, cut(&old, p.Size), cut(&updated, p.Size))
	}
}

func storeChangedElements(memory unsafe.Pointer, stride, size int, old, updated []byte) {
	if bytes.Equal(old, updated) {
		return
	}
	if stride == size {
		done := reduce.StoreChanged(memory, old, updated, size)
		if done == len(old) {
			return
		}
		memory, old, updated = unsafe.Add(memory, done), old[done:], updated[done:]
	}
	switch size {
	case 8:
		storeChangedWords[uint64](memory, stride, old, updated)
	case 4:
		storeChangedWords[uint32](memory, stride, old, updated)
	case 2:
		storeChangedWords[uint16](memory, stride, old, updated)
	case 1:
		storeChangedWords[uint8](memory, stride, old, updated)
	default:
		for at := 0; len(old) > 0; at += stride {
			if was, now := cut(&old, size), cut(&updated, size); !bytes.Equal(was, now) {
				copy(unsafe.Slice((*byte)(unsafe.Add(memory, at)), size), now)
			}
		}
	}
}

// storeChangedWords first lists the words that differ, since a branch on each would often be mispredicted.
func storeChangedWords[W word](memory unsafe.Pointer, stride int, old, updated []byte) {
	var changed [256]uint8
	was, now := wordsOf[W](old), wordsOf[W](updated)
	for first := 0; first < len(now); first += len(changed) {
		n := uint64(0)
		for i, value := range now[first:min(first+len(changed), len(now))] {
			changed[uint8(n)] = uint8(i)
			n += bit(value != was[first+i])
		}
		for _, i := range changed[:n] {
			*(*W)(unsafe.Add(memory, (first+int(i))*stride)) = now[first+int(i)]
		}
	}
}

// changedRange returns the bytes from the first element that differs to the last, and whether all
// between them differ too.
func changedRange(size int, old, updated []byte) (from, to int, solid bool) {
	if bytes.Equal(old, updated) {
		return 0, 0, true
	}
	from = runLength(size, old, updated, false)
	to = from + runLength(size, old[from:], updated[from:], true)
	return from, to, bytes.Equal(old[to:], updated[to:])
}

// runLength returns the bytes of the first elements that all differ, or that all don't.
func runLength(size int, old, updated []byte, differ bool) (length int) {
	switch size {
	case 8:
		return size * wordRun(wordsOf[uint64](old), wordsOf[uint64](updated), differ)
	case 4:
		return size * wordRun(wordsOf[uint32](old), wordsOf[uint32](updated), differ)
	}
	for length < len(old) && bytes.Equal(old[length:length+size], updated[length:length+size]) != differ {
		length += size
	}
	return length
}

func wordRun[W word](old, updated []W, differ bool) int {
	for i, was := range old {
		if (was != updated[i]) != differ {
			return i
		}
	}
	return len(old)
}
