package rma

import (
	"bytes"
	"unsafe"

	"github.com/highball-mpi/highball/internal/datatype"
	"github.com/highball-mpi/highball/internal/memcopy"
	"github.com/highball-mpi/highball/internal/reduce"
)

// An action is what an operation does to each run of the target's memory. A put is a Replace
// that is not atomic, and a get is a NoOp that fetches.
type action struct {
	flags   uint8
	op      *reduce.Op
	element *datatype.Type // predefined
	compare [16]byte
}

func (a *action) atomic() bool   { return a.flags&flagAtomic != 0 }
func (a *action) fetches() bool  { return a.flags&flagFetches != 0 }
func (a *action) compares() bool { return a.flags&flagCompares != 0 }
func (a *action) gives() bool    { return a.op != reduce.NoOp }

// reach returns the memory that a run with so many bytes of data spans. A run of elements with
// gaps in them holds just one.
func (a *action) reach(length int) int {
	if a.element.Dense() {
		return length
	}
	return a.element.TrueExtent()
}

const pieceBytes = 64 << 10

// A scratch is room for one piece of an operation.
type scratch struct{ operand, result, old, updated [pieceBytes]byte }

// apply acts on some runs of a target that this process can load and store.
func (w *Window) apply(a *action, t *target, p datatype.Pattern, operand, result []byte) {
	first := pointerAt(t.base, p.Offset)
	if p.Count == 1 && a.atomic() {
		w.accumulateRun(a, t, first, p.Size, startOf(operand), startOf(result))
		return
	}
	p.Offset = 0
	switch memory := unsafe.Slice((*byte)(first), p.End()); {
	case a.atomic():
		state := w.beginPlain(t)
		w.service.updateRuns(a, memory, p, operand, result)
		w.endPlain(t, state)
	case p.Count == 1:
		a.combine(memory, operand, result)
	case a.gives():
		p.Scatter(memory, operand)
	default:
		p.Gather(result, memory)
	}
}

// pointerAt is unsafe.Add. In a dynamic window the base is nil and the offset an address, which the
// race detector's check of pointers would refuse.
//
//go:nocheckptr
func pointerAt(base unsafe.Pointer, offset int) unsafe.Pointer { return unsafe.Add(base, offset) }

// startOf returns the first of some bytes, or nil if there are none. bytesAt is its reverse.
func startOf(b []byte) unsafe.Pointer {
	if len(b) == 0 {
		return nil
	}
	return unsafe.Pointer(&b[0])
}

func bytesAt(start unsafe.Pointer, length int) []byte {
	if start == nil {
		return nil
	}
	return unsafe.Slice((*byte)(start), length)
}

// accumulateRun is apply for an atomic action on one run. The operand or the result may be nil.
func (w *Window) accumulateRun(a *action, t *target, memory unsafe.Pointer, length int, operand, result unsafe.Pointer) {
	if result == nil {
		w.noteWork()
	}
	size := a.element.Size()
	if length > size && (length > size*w.fewWords || !a.isQuickOnWords()) || !t.mappable || !isWord(a.element, memory) {
		w.updatePlainly(a, t, memory, length, operand, result)
		return
	}
	if operand == nil {
		if state := t.accumulating.load(); state&lockHeld == 0 {
			if readWords(result, memory, length, size); t.accumulating.load() == state {
				return
			}
		}
	}
	locked := w.beginAtomics(t)
	w.service.updateWords(a, memory, length, operand, result)
	w.endAtomics(t, locked)
}

func (w *Window) updatePlainly(a *action, t *target, memory unsafe.Pointer, length int, operand, result unsafe.Pointer) {
	state := w.beginPlain(t)
	if update := a.op.UpdateKernel(a.element); update == nil {
		w.service.updateRun(a, memory, length, bytesAt(operand, length), bytesAt(result, length))
	} else { // it needs no copy
		if result != nil {
			memcopy.CopyOut(bytesAt(result, length), bytesAt(memory, length))
		}
		update(memory, operand, memory, length)
	}
	w.endPlain(t, state)
}

// updateRun is updateRuns for one run, whose elements may have gaps.
func (s *Service) updateRun(a *action, memory unsafe.Pointer, length int, operand, result []byte) {
	switch {
	case !a.element.Dense():
		s.updatePair(a, memory, operand, result)
	case !a.gives() || a.overwrites(operand):
		a.combine(bytesAt(memory, length), operand, result)
	default:
		s.updateRuns(a, bytesAt(memory, length), run(0, length), operand, result)
	}
}

// combine acts in place, in plain instructions, on elements that have no gaps.
func (a *action) combine(memory, operand, result []byte) {
	memcopy.Copy(result, memory)
	if !a.keeps(memory) {
		a.compute(memory, operand, memory)
	}
}

// keeps reports whether an action only reads: it gives nothing, or its comparison fails.
func (a *action) keeps(old []byte) bool {
	return !a.gives() || a.compares() && !bytes.Equal(old, a.compare[:len(old)])
}

func (a *action) compute(updated, operand, old []byte) {
	if a.op == reduce.Replace {
		memcopy.Copy(updated, operand)
		return
	}
	count := len(old) / a.element.Size()
	a.op.Apply(a.elementsAt(updated, count), a.elementsAt(operand, count), a.elementsAt(old, count))
}

func (a *action) elementsAt(b []byte, count int) datatype.Buffer {
	return datatype.At(unsafe.Pointer(&b[0]), count, a.element)
}

// updateRuns combines a copy of some runs, and stores what has to be. The accumulate lock is held.
func (s *Service) updateRuns(a *action, memory []byte, p datatype.Pattern, operand, result []byte) {
	room := s.scratch.Get().(*scratch)
	old, updated := room.old[:p.Bytes()], room.updated[:p.Bytes()]
	p.Gather(old, memory)
	switch {
	case a.keeps(old):
		copy(result, old)
	case a.overwrites(operand):
		a.combine(old, operand, result)
		p.Scatter(memory, old)
	default:
		copy(result, old)
		a.compute(updated, operand, old)
		storeChanges(unsafe.Pointer(&memory[0]), p, a.element.Size(), old, updated)
	}
	s.scratch.Put(room)
}

// updatePair is updateRuns for one element with a gap in it, such as MPI_SHORT_INT.
func (s *Service) updatePair(a *action, memory unsafe.Pointer, operand, result []byte) {
	room, size := s.scratch.Get().(*scratch), a.element.Size()
	defer s.scratch.Put(room)
	target, old, updated := datatype.At(memory, 1, a.element), room.old[:size], operand
	target.Pack(old, 0)
	if a.gives() && a.op != reduce.Replace {
		incoming, combined := a.elementsAt(room.operand[:], 1), a.elementsAt(room.result[:], 1)
		incoming.Unpack(operand, 0)
		combined.Unpack(old, 0)
		a.op.Apply(combined, incoming, combined)
		updated = room.updated[:size]
		combined.Pack(updated, 0)
	}
	if a.gives() && !bytes.Equal(old, updated) {
		target.Unpack(updated, 0)
	}
	copy(result, old)
}
