package rma

import (
	"sync/atomic"
	"unsafe"

	"github.com/highball-mpi/highball/internal/datatype"
	"github.com/highball-mpi/highball/internal/transport"
)

// This file reaches window memory that a rank on this host has allocated itself, by direct copies (process_vm_readv and writev).

// A peerMemory is the address space of the process at the other end of a link.
type peerMemory struct {
	memory  datatype.Memory
	link    transport.Link
	refused bool // the kernel has refused a copy since open, and no later one was tried
}

// longestCopy bounds one system call, which cannot be interrupted.
const longestCopy = 1 << 20

func (p *peerMemory) open(link transport.Link) *datatype.Memory {
	if p.link, p.refused = link, false; p.memory.Read == nil {
		p.memory = datatype.Memory{Read: p.read, Write: p.write}
	}
	return &p.memory
}

func (p *peerMemory) read(dst []byte, address int) {
	for at := 0; at < len(dst) && !p.refused; at += longestCopy {
		p.refused = !p.link.Get(dst[at:min(at+longestCopy, len(dst))], uint64(address+at))
	}
}

func (p *peerMemory) write(address int, src []byte) {
	for at := 0; at < len(src) && !p.refused; at += longestCopy {
		p.refused = !p.link.Put(uint64(address+at), src[at:min(at+longestCopy, len(src))])
	}
}

// mapHeap reaches the part of a near rank that lies in its heap, if this process can by now. Earlier
// operations may have gone as records, and must not be overtaken. The lock is held.
func (w *Window) mapHeap(to *target, c *connection) bool {
	if to.mappable && c.idle() {
		if part := c.port.Mapped(uint64(to.address), to.shape.Size); part != nil {
			atomic.StorePointer(&to.base, unsafe.Pointer(&part[0]))
		}
	}
	return to.base != nil
}

// applyAcross has the kernel copy from and to a near rank, and reports whether that was all of
// the transfer. The lock is held.
func (w *Window) applyAcross(t *transfer, to *target, c *connection) bool {
	if t.atomic() && (!c.idle() || !t.element.Dense()) || !t.hasLongRuns() || w.flavor == Dynamic && !to.lists(t) {
		return false
	}
	link := c.port.Link()
	if !t.atomic() {
		peer := &w.service.peer
		t.copy(peer.open(link).At(to.address+t.offset, t.at.Count, t.at.Type))
		return !peer.refused // else messages repeat all of it
	}
	room := w.service.scratch.Get().(*scratch)
	defer w.service.scratch.Put(room)
	return t.walk(singleRuns, func(p datatype.Pattern, operand, result []byte) bool {
		state := w.beginPlain(to)
		ok := t.updateAcross(link, uint64(to.address+p.Offset), p.Size, operand, room)
		if w.endPlain(to, state); ok { // the result may lie on the operand, which a second try would need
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
