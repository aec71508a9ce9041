package p2p

import (
	"github.com/highball-mpi/highball/internal/datatype"
	"github.com/highball-mpi/highball/internal/memcopy"
	"github.com/highball-mpi/highball/internal/transport"
)

// The eager protocol is the path of every short message, from C and from Go, traced or not. It takes
// no lock but the engine's, and has no allocation, defer, map or closure. The links are
// reached through an interface, which costs about as much as any other call.
//
// Its budget is 600 instructions for a non-blocking send from C. With a few dozen more, the processor no longer
// overlaps one message's copy with the next, and a stream of 4 KiB messages takes 40% longer.

// TrySend makes a standard send at once, with no request, if it is small and nothing stands in
// its way. Otherwise it does nothing, and the caller uses Send.
func (e *Engine) TrySend(to int, env Envelope, buf datatype.Buffer) bool {
	return e.sendEager(to, nil, env, 0, buf)
}

// TrySendSigned is TrySend for a message with a signature.
func (e *Engine) TrySendSigned(to int, env Envelope, signature Signature, buf datatype.Buffer) bool {
	return e.sendEager(to, nil, env, signature, buf)
}

// sendEager writes a whole message, if it is short, and the peer has the credit and the room for it.
// waiting is its request, if it has one. That may head the peer's backlog, which no other message may pass.
func (e *Engine) sendEager(to int, waiting *Request, env Envelope, signature Signature, buf datatype.Buffer) bool {
	if to == e.self {
		return e.sendToPosted(env, signature, buf)
	}
	p, size := e.peer(to), buf.Size()
	p.signatures |= signature
	if size > p.eagerLimit || !p.hasCredit(size) || p.queued > 0 && waiting == nil {
		return false
	}
	h, payload := p.link.Reserve(size, size)
	if h == nil {
		return false
	}
	buf.PackShared(payload, 0, &e.packRoom)
	setEnvelope(h, frameEager, env, uint32(signature)) // last, since the receiver polls its line
	if e.observer != nil && waiting == nil {
		e.observeSend(p, env, signature, size)
	}
	p.credit.spent += charge(size)
	p.commit()
	return true
}

func (e *Engine) onEager(p *peer, h *transport.Header, data []byte) {
	if r := e.posted.match(envelopeOf(h)); r != nil {
		e.receiveEager(r, p, envelopeOf(h), Signature(h.ID), data)
	} else {
		e.file(e.holdEager(p, envelopeOf(h), Signature(h.ID), data))
	}
}

// receiveEager completes a posted receive with a message that came on credit.
func (e *Engine) receiveEager(r *Request, p *peer, env Envelope, signature Signature, data []byte) {
	e.forgetPosted(r)
	r.buf.Unpack(data[:e.accept(r, p, env, signature, len(data))], 0)
	e.Complete(r)
	if p.credit.free(len(data)) {
		e.oweCredit(p)
	}
}

// holdEager copies a message that came on credit, for the caller to file.
func (e *Engine) holdEager(p *peer, env Envelope, signature Signature, data []byte) *Message {
	m := e.spare.get(len(data))
	m.env, m.signature, m.size, m.from, m.form = env, signature, len(data), p, onCredit
	memcopy.Copy(m.data, data)
	e.hold(len(data))
	return m
}
