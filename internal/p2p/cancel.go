package p2p

// Cancel tries to withdraw a send or a receive that has not matched. The request completes
// either way, and its status says which.
func (e *Engine) Cancel(r *Request) {
	switch {
	case r.stage == posted:
		e.posted.remove(r)
		e.forgetPosted(r)
		r.Status = Status{Source: AnySource, Tag: AnyTag, Cancelled: true}
		e.Complete(r)
	case r.stage == deserted:
		e.cancelDeserted(r)
	case r.stage == queued:
		r.peer.leaveBacklog(r)
		e.markCancelled(r)
		e.completeSend(r)
	case r.stage == rtsSent && r.peer == nil:
		if e.withdraw(r.env, rtsID{nil, r.order}) {
			e.markCancelled(r)
			e.completeSend(r)
		}
	case r.stage == rtsSent && r.debt == noDebt:
		r.flags |= cancelAsked
		e.owe(r, owesCancel)
		e.payDebts(r.peer)
	}
}

// withdraw removes an unmatched offer, if it is there.
func (e *Engine) withdraw(env Envelope, id rtsID) bool {
	m := e.unexpected.findRTS(id)
	if m == nil || m.env != env {
		return false
	}
	e.unfile(m)
	e.spare.put(m)
	return true
}

// onCancel needs no answer if the offer has matched: the sender then gets an ask.
func (e *Engine) onCancel(p *peer, env Envelope, sendID uint32) {
	if e.withdraw(env, rtsID{p, uint64(sendID)}) {
		e.owe(&Request{stage: compound, peer: p, rendezvous: rendezvous{peerID: sendID}}, owesCancelled)
	}
}

func (e *Engine) onCancelled(r *Request) {
	if r.debt == owesCancel { // it was cancelled twice
		r.clearDebt()
	}
	e.markCancelled(r)
	e.closeRendezvous(r)
}

func (e *Engine) markCancelled(send *Request) {
	if send.Status.Cancelled = true; e.recorder != nil {
		e.recorder.Cancelled(e.messageOf(send.peer, send.env, send.Signature, send.buf.Size()))
	}
	if e.Revoked(send.env.Context) {
		send.Status = revokedStatus()
	}
}
