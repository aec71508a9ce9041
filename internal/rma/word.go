package rma

import (
	"math"
	"sync/atomic"
	"unsafe"

	"github.com/highball-mpi/highball/internal/datatype"
	"github.com/highball-mpi/highball/internal/reduce"
)

// This file updates single words by atomic instructions.

func isWord(t *datatype.Type, memory unsafe.Pointer) bool {
	size := t.Size()
	return (size == 8 || size == 4) && t.Dense() && uintptr(memory)&uintptr(size-1) == 0
}

// isQuickOnWords reports whether an action is among those that updateWord mostly does in registers.
func (a *action) isQuickOnWords() bool {
	return a.op == reduce.Sum || a.op == reduce.Replace || !a.gives()
}

// loadWord returns the 4 or 8 bytes at an offset from start, or 0 if that is nil.
func loadWord(start unsafe.Pointer, at, size int) uint64 {
	switch {
	case start == nil:
		return 0
	case size == 8:
		return *(*uint64)(unsafe.Add(start, at))
	}
	return uint64(*(*uint32)(unsafe.Add(start, at)))
}

// storeWord is the reverse of loadWord.
func storeWord(start unsafe.Pointer, at, size int, word uint64) {
	switch {
	case start == nil:
	case size == 8:
		*(*uint64)(unsafe.Add(start, at)) = word
	default:
		*(*uint32)(unsafe.Add(start, at)) = uint32(word)
	}
}

func loadAtomically(word unsafe.Pointer, size int) uint64 {
	if size == 8 {
		return atomic.LoadUint64((*uint64)(word))
	}
	return uint64(atomic.LoadUint32((*uint32)(word)))
}

func readWords(result, memory unsafe.Pointer, length, size int) {
	for at := 0; at < length; at += size {
		storeWord(result, at, size, loadAtomically(unsafe.Add(memory, at), size))
	}
}

func (s *Service) updateWords(a *action, memory unsafe.Pointer, length int, operand, result unsafe.Pointer) {
	for at, size := 0, a.element.Size(); at < length; at += size {
		storeWord(result, at, size, s.updateWord(a, unsafe.Add(memory, at), loadWord(operand, at, size)))
	}
}

// updateWord acts on one aligned word, and returns what it held.
func (s *Service) updateWord(a *action, word unsafe.Pointer, operand uint64) (old uint64) {
	if a.op == reduce.Sum {
		switch a.element.Basic() {
		case datatype.BasicInt64, datatype.BasicUint64:
			return atomic.AddUint64((*uint64)(word), operand) - operand
		case datatype.BasicInt32, datatype.BasicUint32:
			return uint64(atomic.AddUint32((*uint32)(word), uint32(operand)) - uint32(operand))
		}
	}
	size := a.element.Size()
	for {
		if old = loadAtomically(word, size); !a.gives() || a.compares() && old != loadWord(unsafe.Pointer(&a.compare), 0, size) {
			return old
		}
		updated := s.combineWords(a, old, operand)
		if size == 8 && atomic.CompareAndSwapUint64((*uint64)(word), old, updated) ||
			size == 4 && atomic.CompareAndSwapUint32((*uint32)(word), uint32(old), uint32(updated)) {
			return old
		}
	}
}

func (s *Service) combineWords(a *action, old, operand uint64) uint64 {
	if a.op == reduce.Replace {
		return operand
	}
	if a.op == reduce.Sum && a.element.Basic() == datatype.BasicFloat64 {
		return math.Float64bits(math.Float64frombits(operand) + math.Float64frombits(old))
	}
	room, size := s.scratch.Get().(*scratch), a.element.Size()
	storeWord(unsafe.Pointer(&room.updated), 0, size, old)
	storeWord(unsafe.Pointer(&room.operand), 0, size, operand)
	target := datatype.At(unsafe.Pointer(&room.updated), 1, a.element)
	a.op.Apply(target, datatype.At(unsafe.Pointer(&room.operand), 1, a.element), target)
	updated := loadWord(unsafe.Pointer(&room.updated), 0, size)
	s.scratch.Put(room)
	return updated
}
