package p2p

import (
	"slices"

	"github.com/highball-mpi/highball/internal/transport"
)

// A short synchronous send goes on credit like an eager one, which saves it the CTS and one trip. Its request
// then waits as for an RTS: until the receiver says MATCHED, or agrees to cancel it.

// sendSynchronous writes the message of a send, if there is room.
func (e *Engine) sendSynchronous(r *Request) bool {
	p, size := r.peer, r.buf.Size()
	h, payload := p.link.Reserve(size, size)
	if h == nil {
		return false
	}
	p.announced(r)
	e.openRendezvous(r, rtsSent)
	r.buf.PackShared(payload, 0, &e.packRoom)
	setEnvelope(h, frameSynchronous, r.env, r.id)
	p.credit.spent += charge(size)
	p.commit()
	return true
}

func (e *Engine) onSynchronous(p *peer, env Envelope, sendID uint32, data []byte) {
	if r := e.posted.match(env); r != nil {
		e.sayMatched(p, sendID)
		e.receiveEager(r, p, env, 0, data)
		return
	}
	m := e.holdEager(p, env, 0, data)
	m.sendID, m.awaited = sendID, true
	e.file(m)
}

// sayMatched answers a neighbour at once, if it is owed nothing and has room, so that the answer travels
// during the copy. Else the answer is owed, like any other.
func (e *Engine) sayMatched(p *peer, sendID uint32) {
	if p.neighbour != nil && !p.busy && p.signal(transport.Header{Kind: frameMatched, ID: sendID}) {
		return
	}
	if p.matchesPaid > len(p.matches)/2 { // on a link that never has room for all
		p.matches, p.matchesPaid = slices.Delete(p.matches, 0, p.matchesPaid), 0
	}
	p.matches = append(p.matches, sendID)
	e.markBusy(p)
}

// payMatches writes the MATCHED frames that p is owed, and reports whether there was room for any.
func (p *peer) payMatches() (progressed bool) {
	for p.matchesPaid < len(p.matches) {
		if !p.signal(transport.Header{Kind: frameMatched, ID: p.matches[p.matchesPaid]}) {
			return progressed
		}
		p.matchesPaid, progressed = p.matchesPaid+1, true
	}
	p.matches, p.matchesPaid = p.matches[:0], 0
	return progressed
}

func (e *Engine) onMatched(r *Request) {
	if r.debt == owesCancel {
		r.clearDebt()
	}
	e.closeRendezvous(r)
}
