package rma

import (
	"encoding/binary"
	"math"
	"slices"

	"github.com/highball-mpi/highball/internal/datatype"
	"github.com/highball-mpi/highball/internal/reduce"
)

// A stream is a sequence of records, each a header and a body. With four fields, the compiler keeps a header in registers.
type header struct {
	length int // of the whole record
	code
	window uint64
	value  uint64
}

// A code says what a record does.
type code struct {
	kind    recordKind
	flags   uint8
	op      uint8 // a reduce.Code
	element uint8 // an index into Service.elementTypes
}

const headerSize = 24

type recordKind uint8

// Requests, which are charged and acknowledged.
const (
	recordOperate recordKind = iota // value: spans<<32 | bytes; body: the spans, what to compare with, the operand
	recordLock                      // value: 1 if exclusive
	recordUnlock                    // likewise
	recordRecheck                   // the lock that the target waits for on behalf of others has changed
	requestKinds
)

// Replies and notices, which are not.
const (
	recordAcknowledge = requestKinds + iota // value: the charge of all requests applied so far; flags: 1 in the background
	recordData                              // body: what the oldest unanswered fetch asked for
	recordRefusal                           // value: a length; body: the offset at which it is out of range
	recordQueued                            // value: the turn of a ticket that has to wait
	recordGrant                             // value: the turn of a ticket that now holds the lock
	recordWake                              // a lock that the receiver waits for has changed
	recordPost                              // the sender's exposure epoch has begun
	recordComplete                          // the sender's access epoch has ended
)

// The flags of recordOperate. A refusal repeats them.
const (
	flagAtomic = 1 << iota
	flagFetches
	flagCompares
)

// The bounds of one recordOperate. A record that straddles two frames is copied, so they are short.
const (
	recordBytes   = 16 << 10
	recordSpans   = 1 << 10
	spanSize      = 16 // an offset of 8 bytes, a stride of 4, and a size and a count of 2
	longestStride = math.MaxUint32
)

func (h header) put(b []byte) {
	binary.LittleEndian.PutUint32(b, uint32(h.length))
	b[4], b[5], b[6], b[7] = byte(h.kind), h.flags, h.op, h.element
	binary.LittleEndian.PutUint64(b[8:], h.window)
	binary.LittleEndian.PutUint64(b[16:], h.value)
}

func headerOf(b []byte) header {
	return header{lengthOf(b), code{recordKind(b[4]), b[5], b[6], b[7]}, binary.LittleEndian.Uint64(b[8:]), binary.LittleEndian.Uint64(b[16:])}
}

func lengthOf(record []byte) int { return int(binary.LittleEndian.Uint32(record)) }

func (h header) spans() int { return int(h.value >> 32) }
func (h header) bytes() int { return int(uint32(h.value)) }

// charge is how much of the origin's credit a record uses: the memory that it and its reply take up.
func (h header) charge() uint64 {
	switch {
	case h.kind >= requestKinds:
		return 0
	case h.flags&flagFetches != 0:
		return uint64(h.length + headerSize + h.bytes())
	}
	return uint64(h.length)
}

func appendSpan(b []byte, p datatype.Pattern) []byte {
	b = binary.LittleEndian.AppendUint64(b, uint64(p.Offset))
	return binary.LittleEndian.AppendUint64(b, uint64(p.Stride)<<32|uint64(p.Size)<<16|uint64(p.Count))
}

func spanAt(spans []byte, i int) datatype.Pattern {
	offset, shape := binary.LittleEndian.Uint64(spans[i*spanSize:]), binary.LittleEndian.Uint64(spans[i*spanSize+8:])
	return datatype.Pattern{Offset: int(offset), Stride: int(shape >> 32), Size: int(uint16(shape >> 16)), Count: int(uint16(shape))}
}

// elementTypes has a type that is alike to every predefined one.
func (s *Service) elementTypes() []*datatype.Type {
	if s.elements == nil {
		s.elements = append(datatype.AllPredefined(), datatype.TwoComplex, datatype.TwoDoubleComplex)
	}
	return s.elements
}

// alike reports whether two predefined types have the same layout and arithmetic.
func alike(a, b *datatype.Type) bool { return a.Basic() == b.Basic() && a.Size() == b.Size() }

// headerFor returns the start of the header of each record that carries a.
func (s *Service) headerFor(a *action) header {
	last := &s.lastElement
	if last.element != a.element {
		last.element = a.element
		last.index = uint8(slices.IndexFunc(s.elementTypes(), func(t *datatype.Type) bool { return alike(t, a.element) }))
	}
	return header{code: code{recordOperate, a.flags, uint8(a.op.Code()), last.index}}
}

func (s *Service) actionOf(h header) action {
	return action{flags: h.flags, op: reduce.Code(h.op).Op(), element: s.elementTypes()[h.element]}
}
