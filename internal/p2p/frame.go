package p2p

import (
	"encoding/binary"

	"github.com/highball-mpi/highball/internal/transport"
)

// The kinds of frame, with what each carries.
const (
	frameEager       = iota + 1 // envelope, ID: the signature; payload: the data
	frameCredit                 // Word: the new limit
	frameRTS                    // envelope, ID of the send; payload: an rts
	frameCTS                    // ID of the send, Word: first byte, Source: length of the first chunk or 0, Tag: the flag timed; payload: a cts
	frameData                   // ID of the receive, Word: first byte, Tag: if timed, the ns of packing, Source: sentAsynchronously or 0; payload: the data
	framePutDone                // ID of the receive, Word: bytes copied into its buffer
	frameFIN                    // ID of the send: the receiver has done with its buffer
	frameCancel                 // envelope, ID of the send: withdraw this RTS if it is unmatched
	frameCancelled              // ID of the send: withdrawn
	frameExtension              // payload: the Extension's
	frameRevoke                 // Word: a context
	frameSynchronous            // envelope, ID of the send; payload: the data
	frameMatched                // ID of the send: a receive has taken it
)

// sentAsynchronously marks data whose sender was outside MPI.
const sentAsynchronously = 1

// setEnvelope writes field by field: a header built on the stack is slow to copy.
func setEnvelope(h *transport.Header, kind uint32, env Envelope, id uint32) {
	h.Word, h.Source, h.Tag, h.ID, h.Kind = env.Context, env.Source, env.Tag, id, kind
}

func envelopeOf(h *transport.Header) Envelope {
	return Envelope{Context: h.Word, Source: h.Source, Tag: h.Tag}
}

// An rts, or request to send, announces a message whose data stays with the sender.
type rts struct {
	size      int
	address   uint64 // of the data, or 0 if it is not contiguous
	reason    rtsReason
	signature Signature
}

// An rtsReason says why a message was not eager.
type rtsReason uint8

const (
	tooLong rtsReason = iota
	noCredit
	mustMatch // a synchronous send
)

const rtsSize = 21

func (o rts) encode(b []byte) {
	binary.LittleEndian.PutUint64(b, uint64(o.size))
	binary.LittleEndian.PutUint64(b[8:], o.address)
	b[16] = byte(o.reason)
	binary.LittleEndian.PutUint32(b[17:], uint32(o.signature))
}

func decodeRTS(b []byte) rts {
	return rts{int(binary.LittleEndian.Uint64(b)), binary.LittleEndian.Uint64(b[8:]), rtsReason(b[16]), Signature(binary.LittleEndian.Uint32(b[17:]))}
}

// A cts, or clear to send, requests the bytes of a message from the header's Word up to end.
type cts struct {
	end       int
	address   uint64 // of the receive's buffer, or 0 to have the bytes sent in frames
	receiveID uint32
	final     bool // no FIN and no other CTS will follow
}

const ctsSize = 21

func (a cts) encode(b []byte) {
	binary.LittleEndian.PutUint64(b, uint64(a.end))
	binary.LittleEndian.PutUint64(b[8:], a.address)
	binary.LittleEndian.PutUint32(b[16:], a.receiveID)
	b[20] = 0
	if a.final {
		b[20] = 1
	}
}

func decodeCTS(b []byte) cts {
	return cts{int(binary.LittleEndian.Uint64(b)), binary.LittleEndian.Uint64(b[8:]), binary.LittleEndian.Uint32(b[16:]), b[20] != 0}
}

// An inbox is the engine as its transport sees it. Taking a frame in needs no room on any
// link, and so never has to wait for one.
type inbox Engine

func (in *inbox) Deliver(from int, h *transport.Header, payload []byte) bool {
	e := (*Engine)(in)
	p := e.peer(from)
	if p.failed {
		return true
	}
	completions := e.completions
	if p.active = true; h.Kind == frameEager {
		p.received++
		e.lastSender = from
		e.onEager(p, h, payload)
	} else {
		e.onFrame(p, h, payload)
	}
	// Stop after the last posted receive. The receive for the next message may be posted before the
	// next pass of progress, which saves a copy.
	return e.completions == completions || !e.posted.empty() || e.goal != nil && e.goal.stage != done
}

// onFrame takes a frame of any kind but eager.
func (e *Engine) onFrame(p *peer, h *transport.Header, payload []byte) {
	if h.Kind != frameData {
		p.received++
	}
	if h.Kind != frameCredit {
		e.lastSender = p.id
	}
	switch h.Kind {
	case frameSynchronous:
		e.onSynchronous(p, envelopeOf(h), h.ID, payload)
	case frameMatched:
		e.onMatched(e.rendezvous.requests[h.ID])
	case frameRTS:
		e.onRTS(p, envelopeOf(h), h.ID, decodeRTS(payload))
	case frameCTS:
		e.onCTS(e.rendezvous.requests[h.ID], h, decodeCTS(payload))
	case frameData:
		e.onData(e.rendezvous.requests[h.ID], h, payload)
	case framePutDone:
		e.arrived(e.rendezvous.requests[h.ID], int(h.Word))
	case frameFIN:
		e.onFIN(e.rendezvous.requests[h.ID])
	case frameCancel:
		e.onCancel(p, envelopeOf(h), h.ID)
	case frameCancelled:
		e.onCancelled(e.rendezvous.requests[h.ID])
	case frameExtension:
		e.async.stay, e.changed = true, true
		e.Handler(p.id).Deliver(payload)
	case frameRevoke:
		e.Revoke(h.Word)
	case frameCredit:
		p.credit.limit = max(p.credit.limit, h.Word)
	}
}

func (in *inbox) Stalled(from int) {
	e := (*Engine)(in)
	p := e.peer(from)
	p.stalled = true
	e.await(p)
}

func (in *inbox) Landing(h *transport.Header, length int) []byte {
	if bytes, ok := in.rendezvous.requests[h.ID].buf.Contiguous(); ok {
		return bytes[h.Word:][:length:length]
	}
	return nil
}

func (in *inbox) Landed(from int, h *transport.Header, length int) {
	e := (*Engine)(in)
	e.peer(from).active, e.lastSender = true, from
	e.arrived(e.rendezvous.requests[h.ID], length)
}
