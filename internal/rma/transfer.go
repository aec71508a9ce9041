package rma

import (
	"unsafe"

	"github.com/highball-mpi/highball/internal/cpu"
	"github.com/highball-mpi/highball/internal/datatype"
	"github.com/highball-mpi/highball/internal/p2p"
	"github.com/highball-mpi/highball/internal/transport"
)

// A transfer is an operation that has been checked, and how far it has come.
type transfer struct {
	action
	window         *Window
	origin, result datatype.Buffer

	offset, count int // of the target's elements
	layout        *datatype.Type

	size, done int // bytes of the packed stream
	request    *p2p.Request
}

// A grain says whether runs that are evenly spaced may be taken together.
type grain bool

const (
	singleRuns  grain = false
	stridedRuns grain = true
)

func run(offset, size int) datatype.Pattern {
	return datatype.Pattern{Offset: offset, Size: size, Count: 1}
}

// spans visits the target's runs for the next bytes of the stream, in whole elements. Those of
// one pattern ascend, and do not overlap.
func (t *transfer) spans(most int, g grain, visit func(datatype.Pattern) bool) {
	size := t.element.Size()
	n := t.size - t.done
	if n > most {
		n = most - most%size
	}
	switch position := 0; {
	case !t.element.Dense():
		// Such a pair may straddle runs, so take each in the run where it begins.
		t.layout.VisitRuns(t.count, t.done, n, func(offset, length int) bool {
			for i := (size - position%size) % size; i < length; i += size {
				if !visit(run(t.offset+offset+i, size)) {
					return false
				}
			}
			position += length
			return true
		})
	case t.layout.Dense():
		visit(run(t.offset+t.layout.TrueLowerBound()+t.done, n))
	default:
		t.layout.VisitPatterns(t.count, t.done, n, func(p datatype.Pattern) bool {
			p.Offset += t.offset
			if g == stridedRuns && p.Stride >= p.Size && p.Stride <= longestStride {
				return visit(p)
			}
			for i := range p.Count {
				if !visit(run(p.Offset+i*p.Stride, p.Size)) {
					return false
				}
			}
			return true
		})
	}
}

// walk gives step each remaining span, with its packed operand and the room for its result. It
// stops at one that step declines, and reports whether it came to the end.
func (t *transfer) walk(g grain, step func(p datatype.Pattern, operand, result []byte) bool) bool {
	var wholeOperand, wholeResult []byte
	packs, unpacks := false, false
	if t.gives() {
		bytes, contiguous := t.origin.Contiguous()
		wholeOperand, packs = bytes, !contiguous || t.fetches() && t.origin.Start() == t.result.Start()
	}
	if t.fetches() {
		bytes, contiguous := t.result.Contiguous()
		wholeResult, unpacks = bytes, !contiguous
	}
	piece := pieceBytes
	var room *scratch
	if packs || unpacks {
		room = t.window.service.scratch.Get().(*scratch)
		defer t.window.service.scratch.Put(room)
	} else if !t.atomic() {
		piece = 1 << 20 // a copy by the kernel cannot be interrupted
	}
	for going := true; t.done < t.size; {
		from, operand, result := t.done, wholeOperand[min(t.done, len(wholeOperand)):], wholeResult[min(t.done, len(wholeResult)):]
		if packs {
			operand = room.operand[:min(piece, t.size-from)]
			t.origin.Pack(operand, from)
		}
		if unpacks {
			result = room.result[:]
		}
		t.spans(piece, g, func(p datatype.Pattern) bool {
			if going = step(p, cut(&operand, p.Bytes()), cut(&result, p.Bytes())); going {
				t.done += p.Bytes()
			}
			return going
		})
		if unpacks {
			t.result.Unpack(room.result[:t.done-from], from)
		}
		if !going {
			return false
		}
	}
	return true
}

// applyHere performs a transfer on memory that this process can reach. It needs no lock.
func (w *Window) applyHere(t *transfer, index int, base unsafe.Pointer) {
	if t.size == 0 {
		return
	}
	first := t.layout.TrueLowerBound()
	target := datatype.At(locate(base, t.offset+first), t.count, t.layout).Shift(-first)
	switch {
	case t.atomic():
		t.walk(stridedRuns, func(p datatype.Pattern, operand, result []byte) bool {
			w.apply(&t.action, index, base, p, operand, result)
			return true
		})
	case t.gives():
		datatype.Copy(target, t.origin)
	default:
		datatype.Copy(t.result, target)
	}
}

// applyAcross has the kernel copy from and to a near rank, and reports whether that was all of
// the transfer. The lock is held.
func (w *Window) applyAcross(t *transfer, index int, c *connection) bool {
	control := &w.controls[index]
	if t.atomic() && (!c.idle() || !t.element.Dense()) || !t.hasLongRuns() || w.flavor == Dynamic && !control.lists(t) {
		return false
	}
	link := c.stream.Link()
	if !t.atomic() {
		return t.walk(singleRuns, func(p datatype.Pattern, operand, result []byte) bool {
			if t.gives() {
				return link.Put(control.base+uint64(p.Offset), operand)
			}
			return link.Get(result, control.base+uint64(p.Offset))
		})
	}
	room := w.service.scratch.Get().(*scratch)
	defer w.service.scratch.Put(room)
	return t.walk(singleRuns, func(p datatype.Pattern, operand, result []byte) bool {
		shut(&control.gate)
		ok := t.updateAcross(link, control.base+uint64(p.Offset), p.Size, operand, room)
		if cpu.Release32(&control.gate, 0); ok { // the result may lie on the operand, which a second try would need
			copy(result, room.old[:p.Size])
		}
		return ok
	})
}

// updateAcross acts on one run of a near rank, and leaves what that held in room.old. It declines,
// with no effect, if the changes are so scattered that the target had better make them.
func (a *action) updateAcross(link transport.Link, address uint64, length int, operand []byte, room *scratch) bool {
	old, updated := room.old[:length], room.updated[:length]
	if !a.gives() {
		return link.Get(old, address)
	}
	if !link.Get(updated, address) {
		return false
	}
	if a.overwrites(operand) {
		if !a.fetches() {
			old = nil
		}
		a.combine(updated, operand, old)
		return link.Put(address, updated)
	}
	a.combine(updated, operand, old)
	from, to, solid := changedRange(a.element.Size(), old, updated)
	return solid && (from == to || link.Put(address+uint64(from), updated[from:to]))
}

// hasLongRuns reports whether a system call for each run beats packing them for the target.
func (t *transfer) hasLongRuns() bool {
	const fewRuns, longRun = 2, 4 << 10
	runs, bytes := 0, 0
	t.spans(pieceBytes, singleRuns, func(p datatype.Pattern) bool {
		runs, bytes = runs+1, bytes+p.Size
		return runs <= fewRuns+bytes/longRun
	})
	return runs <= fewRuns+bytes/longRun
}
