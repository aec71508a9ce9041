package rma

import (
	"bytes"
	"encoding/binary"
	"math"
	"runtime"
	"sync/atomic"
	"unsafe"

	"github.com/highball-mpi/highball/internal/cpu"
	"github.com/highball-mpi/highball/internal/datatype"
	"github.com/highball-mpi/highball/internal/memcopy"
	"github.com/highball-mpi/highball/internal/reduce"
)

// Accumulates into one rank exclude each other at its gate, a spin lock in its control block, and
// then use plain instructions. But a few aligned words of mapped memory take atomic instructions,
// and only look at the gate. Their thread says first that it is inside, in a word of its own
// process; whoever shuts the gate on such words waits until no near process is inside.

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

// apply acts on some runs, which this process can reach, of the near rank with this index.
func (w *Window) apply(a *action, index int, base unsafe.Pointer, p datatype.Pattern, operand, result []byte) {
	first := locate(base, p.Offset)
	if p.Count == 1 {
		w.applyRun(a, index, first, p.Size, operand, result)
		return
	}
	p.Offset = 0
	switch memory := unsafe.Slice((*byte)(first), p.End()); {
	case a.atomic():
		gate := &w.controls[index].gate
		w.exclude(gate, w.mapped)
		w.service.updateRuns(a, memory, p, operand, result)
		w.reopen(gate)
	case a.gives():
		p.Scatter(memory, operand)
	default:
		p.Gather(result, memory)
	}
}

// locate is unsafe.Add. In a dynamic window the base is nil and the offset an address, which the
// race detector's check of pointers would refuse.
//
//go:nocheckptr
func locate(base unsafe.Pointer, offset int) unsafe.Pointer { return unsafe.Add(base, offset) }

func (w *Window) applyRun(a *action, index int, memory unsafe.Pointer, length int, operand, result []byte) {
	if !a.atomic() {
		if a.gives() {
			memcopy.Copy(unsafe.Slice((*byte)(memory), length), operand)
		} else {
			memcopy.Copy(result, unsafe.Slice((*byte)(memory), length))
		}
		return
	}
	gate, size := &w.controls[index].gate, a.element.Size()
	words := w.mapped && isWord(a.element, memory)
	if words && length <= size*w.fewWords {
		entered := w.enter(gate)
		for at := 0; at < length; at += size {
			old := w.service.updateWord(a, unsafe.Add(memory, at), wordIn(cut(&operand, size)))
			putWord(cut(&result, size), old)
		}
		w.leave(gate, entered)
		return
	}
	w.exclude(gate, words)
	switch {
	case !a.element.Dense():
		w.service.updatePair(a, memory, operand, result)
	case !a.gives() || a.overwrites(operand):
		a.combine(unsafe.Slice((*byte)(memory), length), operand, result)
	default:
		w.service.updateRuns(a, unsafe.Slice((*byte)(memory), length), run(0, length), operand, result)
	}
	w.reopen(gate)
}

// exclude shuts a gate. If the memory may have words, it also waits for those who are inside.
func (w *Window) exclude(gate *uint32, words bool) {
	shut(gate)
	w.gateOrder.Pass()
	for i := 0; words && i < len(w.controls); i++ {
		for tries := 0; atomic.LoadUint32(&w.controls[i].inside) != 0; tries++ {
			backOff(tries)
		}
	}
}

// reopen undoes exclude.
func (w *Window) reopen(gate *uint32) {
	w.gateOrder.Pass()
	cpu.Release32(gate, 0)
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

// updateRuns combines a copy of some runs, and stores what has to be. The gate is shut.
func (s *Service) updateRuns(a *action, memory []byte, p datatype.Pattern, operand, result []byte) {
	room := s.scratch.Get().(*scratch)
	defer s.scratch.Put(room)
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

func shut(gate *uint32) {
	for tries := 0; atomic.LoadUint32(gate) != 0 || !atomic.CompareAndSwapUint32(gate, 0, 1); tries++ {
		backOff(tries)
	}
}

// backOff passes the time while another thread runs a few instructions, or waits for a CPU to.
func backOff(tries int) {
	const spins = 256
	if tries < spins {
		cpu.Relax()
		return
	}
	runtime.Gosched()
	cpu.Yield()
}

// enter makes way for atomic instructions. It takes the gate only if it finds it shut, or
// another thread inside.
func (w *Window) enter(gate *uint32) (inside bool) {
	if atomic.SwapUint32(w.state.Inside, 1) == 0 {
		if atomic.LoadUint32(gate) == 0 {
			return true
		}
		cpu.Release32(w.state.Inside, 0)
	}
	shut(gate)
	return false
}

func (w *Window) leave(gate *uint32, inside bool) {
	if inside {
		cpu.Release32(w.state.Inside, 0)
	} else {
		cpu.Release32(gate, 0)
	}
}

func isWord(t *datatype.Type, memory unsafe.Pointer) bool {
	size := t.Size()
	return (size == 8 || size == 4) && t.Dense() && uintptr(memory)&uintptr(size-1) == 0
}

func wordIn(b []byte) uint64 {
	switch len(b) {
	case 8:
		return binary.NativeEndian.Uint64(b)
	case 4:
		return uint64(binary.NativeEndian.Uint32(b))
	}
	return 0
}

func putWord(b []byte, word uint64) {
	switch len(b) {
	case 8:
		binary.NativeEndian.PutUint64(b, word)
	case 4:
		binary.NativeEndian.PutUint32(b, uint32(word))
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
		if size == 8 {
			old = atomic.LoadUint64((*uint64)(word))
		} else {
			old = uint64(atomic.LoadUint32((*uint32)(word)))
		}
		if !a.gives() || a.compares() && old != wordIn(a.compare[:size]) {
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
	defer s.scratch.Put(room)
	putWord(room.updated[:size], old)
	putWord(room.operand[:size], operand)
	target := datatype.At(unsafe.Pointer(&room.updated), 1, a.element)
	a.op.Apply(target, datatype.At(unsafe.Pointer(&room.operand), 1, a.element), target)
	return wordIn(room.updated[:size])
}
