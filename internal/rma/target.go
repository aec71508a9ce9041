package rma

import (
	"encoding/binary"

	"github.com/highball-mpi/highball/internal/datatype"
)

// This file is what a target does with the records that come to it.

// operate applies one recordOperate, or none of it.
func (c *connection) operate(h header, body []byte) {
	w, a := c.service.window(h.window), c.service.actionOf(h)
	spans, operand := body[:h.spans()*spanSize], body[h.spans()*spanSize:]
	for i := range h.spans() {
		p := spanAt(spans, i)
		offset, refused := p.Offset, true
		if w != nil {
			offset, refused = w.unexposed(&a, p)
		}
		if refused {
			refusal := header{code: code{kind: recordRefusal, flags: h.flags}, window: h.window, value: uint64(p.Size)}
			binary.LittleEndian.PutUint64(c.add(refusal, 8), uint64(offset))
			return
		}
	}
	if a.compares() {
		operand = operand[copy(a.compare[:], operand[:h.bytes()]):]
	}
	var result []byte
	if a.fetches() {
		result = c.add(header{code: code{kind: recordData}}, h.bytes())
	}
	for i := range h.spans() {
		p := spanAt(spans, i)
		w.apply(&a, w.own, p, cut(&operand, p.Bytes()), cut(&result, p.Bytes()))
	}
}

// cut takes n bytes off the front of a slice, unless it is empty.
func cut(b *[]byte, n int) (front []byte) {
	if len(*b) > 0 {
		front, *b = (*b)[:n], (*b)[n:]
	}
	return front
}

// unexposed finds a run that is not all in this rank's part of the window. The gaps between runs
// need not be: a dynamic window may have each attached by itself.
func (w *Window) unexposed(a *action, p datatype.Pattern) (offset int, found bool) {
	reach := a.reach(p.Size)
	if w.exposes(p.Offset, (p.Count-1)*p.Stride+reach) {
		return 0, false
	}
	for i := range p.Count {
		if offset = p.Offset + i*p.Stride; !w.exposes(offset, reach) {
			return offset, true
		}
	}
	return 0, false
}

// exposes reports whether some bytes lie in this rank's part of the window.
func (w *Window) exposes(offset, length int) bool {
	if w.flavor == Dynamic {
		return w.regions.cover(offset, length)
	}
	return offset >= 0 && length <= w.shapeOf(w.rank).Size-offset
}

func (w *Window) takeControl(c *connection, h header) {
	rank := w.group.Rank(c.port.Peer())
	switch h.kind {
	case recordLock:
		w.takeLockRequest(c, h.value != 0)
	case recordUnlock:
		if w.own.giveBack(h.value != 0); w.own.isAwaited() {
			w.wakeWaiters(w.own)
		}
	case recordRecheck:
		w.grantWaiters()
	case recordQueued, recordGrant:
		w.takeLockReply(rank, uint32(h.value), h.kind == recordGrant)
	case recordPost, recordComplete:
		w.notices(rank, h.kind).recorded++
	}
}
