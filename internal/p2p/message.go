package p2p

import (
	"math/bits"
)

// A Message has arrived before its receive: eager, or as an RTS.
type Message struct {
	env       Envelope
	size      int
	order     uint64
	from      *peer // nil for self
	form      form
	awaited   bool // its data is here, but its send waits for it to match
	fresh     bool // it is in unexpectedMessages.fresh
	signature Signature

	sendID  uint32 // of an RTS, or of a message that is awaited
	address uint64 // of an RTS's data in the sender, if contiguous
	data    []byte // of a message that is held or being buffered

	// The send of a message to self; or the receive that has matched a message being buffered.
	partner *Request

	node       node[Message]
	wildNodes  *[patterns - 1]node[Message]
	bufferNode node[Message] // among the RTSs whose data may be buffered
}

// A form says where a message's data is, and what pays for it.
type form uint8

const (
	onCredit  form = iota // here, on the sender's credit
	onReserve             // here, in the budget's reserve
	buffering             // on its way here, into the reserve
	withSender
)

// hasOpenSend reports whether its sender may yet cancel it.
func (m *Message) hasOpenSend() bool { return m.form == withSender || m.awaited }

// Status describes the message as a receive with room for it would.
func (m *Message) Status() Status {
	return Status{Source: m.env.Source, Tag: m.env.Tag, Size: m.size}
}

// A messagePool recycles messages with their buffers, by powers of two.
type messagePool struct {
	classes [sizeClasses][]*Message
	bytes   int
}

const (
	leastBuffer = 16
	sizeClasses = 14 // none, then 16 B to maxBuffered
	poolBytes   = 1 << 20
)

func sizeClass(size int) int {
	if size == 0 {
		return 0
	}
	return 1 + bits.Len(uint(size-1)/leastBuffer)
}

// get returns a message whose data has this length, at most maxBuffered.
func (p *messagePool) get(size int) *Message {
	class := sizeClass(size)
	last := len(p.classes[class]) - 1
	if last < 0 {
		m := new(Message)
		if class > 0 {
			m.data = make([]byte, size, leastBuffer<<(class-1))
		}
		return m
	}
	m := p.classes[class][last]
	p.classes[class] = p.classes[class][:last]
	p.bytes -= cap(m.data) + MessageCharge
	m.data = m.data[:size]
	return m
}

func (p *messagePool) put(m *Message) {
	if p.bytes >= poolBytes {
		return
	}
	m.partner, m.awaited = nil, false
	class := sizeClass(cap(m.data))
	p.classes[class] = append(p.classes[class], m)
	p.bytes += cap(m.data) + MessageCharge
}

// attachBuffer gives an RTS a buffer for its data, from a pooled message if there is one.
func (p *messagePool) attachBuffer(m *Message) {
	donor := p.get(m.size)
	m.data, donor.data = donor.data, nil
	p.put(donor)
}
