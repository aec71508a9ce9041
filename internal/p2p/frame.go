package p2p

import (
	"encoding/binary"

	"github.com/highball-mpi/highball/internal/transport"
)

// The kinds of frame, with what each carries.
const (
	frameMessage  = iota + 1 // envelope, ID: the label; payload: the data
	frameCredit              // Word: the new limit
	frameOffer               // envelope, ID of the send; payload: an offer
	frameAsk                 // ID of the send, Word: first byte; payload: an ask
	frameData                // ID of the receive, Word: first byte; payload: the data
	framePlaced              // ID of the receive, Word: bytes copied into its buffer
	frameFetched             // ID of the send: the receiver has done with its buffer
	frameRecall              // envelope, ID of the send: withdraw this offer if it is unmatched
	frameRecalled            // ID of the send: withdrawn
	frameStream              // payload: the next bytes of the Stream
	frameRevoke              // Word: a context
)

func envelopeHeader(kind uint32, env Envelope, id uint32) transport.Header {
	return transport.Header{Kind: kind, Word: env.Context, Source: env.Source, Tag: env.Tag, ID: id}
}

func envelopeOf(h *transport.Header) Envelope {
	return Envelope{Context: h.Word, Source: h.Source, Tag: h.Tag}
}

// An offer announces a message whose data stays with the sender.
type offer struct {
	size    int
	address uint64 // of the data, or 0 if it is not contiguous
	reason  offerReason
	label   Label
}

// An offerReason says why a message was not sent whole.
type offerReason uint8

const (
	tooLong offerReason = iota
	noCredit
	mustMatch // a synchronous send
)

const offerSize = 21

func (o offer) encode(b []byte) {
	binary.LittleEndian.PutUint64(b, uint64(o.size))
	binary.LittleEndian.PutUint64(b[8:], o.address)
	b[16] = byte(o.reason)
	binary.LittleEndian.PutUint32(b[17:], uint32(o.label))
}

func decodeOffer(b []byte) offer {
	return offer{int(binary.LittleEndian.Uint64(b)), binary.LittleEndian.Uint64(b[8:]), offerReason(b[16]), Label(binary.LittleEndian.Uint32(b[17:]))}
}

// An ask requests the bytes of an offer from the header's Word up to end.
type ask struct {
	end       int
	address   uint64 // of the receive's buffer, or 0 to have the bytes sent in frames
	receiveID uint32
	final     bool // no "fetched" and no other ask will follow
}

const askSize = 21

func (a ask) encode(b []byte) {
	binary.LittleEndian.PutUint64(b, uint64(a.end))
	binary.LittleEndian.PutUint64(b[8:], a.address)
	binary.LittleEndian.PutUint32(b[16:], a.receiveID)
	b[20] = 0
	if a.final {
		b[20] = 1
	}
}

func decodeAsk(b []byte) ask {
	return ask{int(binary.LittleEndian.Uint64(b)), binary.LittleEndian.Uint64(b[8:]), binary.LittleEndian.Uint32(b[16:]), b[20] != 0}
}

// An inbox is the engine as its transport sees it. Taking a frame in only changes state: it
// never writes to a link, and so never has to wait for one.
type inbox Engine

func (in *inbox) Deliver(from int, h *transport.Header, payload []byte) bool {
	e := (*Engine)(in)
	p := e.peer(from)
	p.stirred = true
	if h.Kind != frameData {
		p.received++
	}
	switch h.Kind {
	case frameMessage:
		e.takeMessage(p, envelopeOf(h), Label(h.ID), payload)
	case frameOffer:
		e.takeOffer(p, envelopeOf(h), h.ID, decodeOffer(payload))
	case frameAsk:
		e.takeAsk(e.transfers.requests[h.ID], int(h.Word), decodeAsk(payload))
	case frameData:
		r := e.transfers.requests[h.ID]
		r.buf.Unpack(payload, int(h.Word))
		e.arrived(r, len(payload))
	case framePlaced:
		e.arrived(e.transfers.requests[h.ID], int(h.Word))
	case frameFetched:
		e.takeFetched(e.transfers.requests[h.ID])
	case frameRecall:
		e.takeRecall(p, envelopeOf(h), h.ID)
	case frameRecalled:
		e.takeRecalled(e.transfers.requests[h.ID])
	case frameStream:
		e.takeStream(p, payload)
	case frameRevoke:
		e.Revoke(h.Word)
	case frameCredit:
		p.credit.limit = max(p.credit.limit, h.Word)
		from = e.heard
	}
	e.heard = from
	// What lies behind the awaited message is best left on the link: its receive may be
	// posted by the next turn, which saves a copy.
	return e.goal == nil || e.goal.stage != done
}

func (in *inbox) Stalled(from int) {
	e := (*Engine)(in)
	p := e.peer(from)
	p.stalled = true
	e.await(p)
}

func (in *inbox) Landing(h *transport.Header, length int) []byte {
	if bytes, ok := in.transfers.requests[h.ID].buf.Contiguous(); ok {
		return bytes[h.Word:][:length:length]
	}
	return nil
}

func (in *inbox) Landed(from int, h *transport.Header, length int) {
	e := (*Engine)(in)
	e.peer(from).stirred, e.heard = true, from
	e.arrived(e.transfers.requests[h.ID], length)
}
