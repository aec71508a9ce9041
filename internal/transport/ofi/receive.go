package ofi

import (
	"bytes"
	"fmt"

	"github.com/highball-mpi/highball/internal/transport"
)

// receiving is a link's account of the peer's packets.
type receiving struct {
	awaited uint32            // the number of the next
	early   map[uint32][]byte // copies of later ones; fewer than maxInFlight

	owedPackets, owedBytes, owedSlots int // taken since the last acknowledgement
	mustAcknowledge                   bool
	listedOwing                       bool
}

// receive returns the sender's link. It drops in silence whatever does not come from the job.
func (t *Transport) receive(r *rail, packet []byte, sink transport.LandingSink) *link {
	if len(packet) < preambleSize {
		return nil
	}
	head := preambleOf(packet)
	from := int(head.From)
	l := t.links[from]
	if l == nil && head.Kind == packetHello && head.Token == t.token(from, t.config.Self) {
		l = t.link(from)
	}
	if l == nil || head.Token != l.theirToken {
		return nil
	}
	l.takeAcknowledgement(head.Acknowledged)
	switch head.Kind {
	case packetHello, packetHelloAck:
		l.takeHandshake(r, head, packet[preambleSize:])
	case packetOfRecords:
		l.takeInOrder(head.Number, packet[preambleSize:], sink)
	}
	return l
}

func (l *link) takeInOrder(number uint32, records []byte, sink transport.LandingSink) {
	switch ahead := int32(number - l.awaited); {
	case ahead < 0: // our acknowledgement may be what was lost
		l.mustAcknowledge = true
	case ahead >= maxInFlight:
	case ahead > 0:
		if l.early == nil {
			l.early = map[uint32][]byte{}
		}
		l.early[number] = bytes.Clone(records)
	default:
		for more := true; more; records, more = l.early[l.awaited] {
			delete(l.early, l.awaited)
			l.awaited++
			l.owe(len(records))
			l.takeRecords(records, sink)
		}
	}
	if l.mustAcknowledge {
		l.t.markDirty(l)
	}
}

func (l *link) takeRecords(rest []byte, sink transport.LandingSink) {
	l.t.news = true
	for len(rest) > 0 {
		if len(rest) < recordSize || len(rest)-recordSize < padded(int(recordOf(rest).Length)) {
			l.t.config.Fail(fmt.Errorf("rank %d sent a packet that this version of Highball can't read", l.id))
			return
		}
		r := recordOf(rest)
		payload := rest[recordSize:][:r.Length]
		switch r.Kind {
		case recordFrame:
			sink.Deliver(l.id, &r.Header, payload)
		case recordAdvert:
			l.takeAdvert(&r.Header, payload)
		case recordEagerAdvert:
			l.eagerBuffer = advertOf(&r.Header, payload)
		case recordInline:
			l.t.takeInline(&r.Header, payload, sink)
		case recordWritten:
			l.t.landed(uint32(r.Source), int(r.Tag), sink)
		case recordLeave:
			l.takeLeave()
		}
		rest = rest[recordSize+padded(len(payload)):]
	}
}

// owe counts a packet that needs acknowledging. An ack is forced long before the peer's log is full.
func (l *link) owe(bytes int) {
	l.owedPackets++
	l.owedBytes += bytes
	if l.owedPackets >= maxInFlight/2 || l.owedBytes >= maxLogBytes/4 || l.owedSlots >= eagerSlots/2 {
		l.mustAcknowledge = true
	}
	if !l.listedOwing {
		l.listedOwing = true
		l.t.owing = append(l.t.owing, l)
	}
}

// settle notes that an outgoing packet has carried our acknowledgement.
func (l *link) settle() { l.owedPackets, l.owedBytes, l.owedSlots, l.mustAcknowledge = 0, 0, 0, false }

// acknowledge sends the ack that is due, and reports whether that has to be tried again.
func (l *link) acknowledge() (again bool) {
	if !l.mustAcknowledge && !l.owesFinalAck || l.main == nil {
		return false
	}
	switch err := l.main.sendControl(packetAcknowledgement, nil, l.owesFinalAck); err {
	case nil:
		l.settle()
		l.owesFinalAck = false
		return false
	case ErrBusy:
	default:
		l.main.lose(err)
	}
	return !l.hasLingered()
}
