package p2p

import (
	"slices"

	"github.com/highball-mpi/highball/internal/transport"
)

// A short synchronous send goes on credit like an eager one, which saves it the CTS and one trip. Its request
// then waits as for an RTS: until the receiver says MATCHED, or agrees to cancel it.

// sendSynchronous writes the message of the send at the head of its backlog, if there is room.
func (e *Engine) sendSynchronous(r *Request) bool {
	p, size := r.peer, r.buf.Size()
	h, payload := p.link.Reserve(size, size)
	if h == nil {
		return false
	}
	p.leaveBacklog(r)
	e.openRendezvous(r, rtsSent)
	r.buf.PackShared(payload, 0, &e.packRoom)
	setEnvelope(h, frameSynchronous, r.env, r.id)
	p.credit.spent += charge(size)
	p.commit()
	return true
}

func (e *Engine) onSynchronous(p *peer, env Envelope, sendID uint32, data []byte) {
	if r := e.posted.match(env); r != nil {
		e.receiveEager(r, p, env, 0, data)
		e.oweMatch(p, sendID)
		return
	}
	m := e.holdEager(p, env, 0, data)
	m.sendID, m.awaited = sendID, true
	e.file(m)
}

func (e *Engine) oweMatch(p *peer, sendID uint32) {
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
