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
	case r.stage == offered && r.peer == nil:
		if e.withdraw(r.env, offerID{nil, r.order}) {
			e.markCancelled(r)
			e.completeSend(r)
		}
	case r.stage == offered && r.debt == noDebt:
		r.flags |= recalled
		e.owe(r, owesRecall)
		e.payDebts(r.peer)
	}
}

// withdraw removes an unmatched offer, if it is there.
func (e *Engine) withdraw(env Envelope, id offerID) bool {
	m := e.unexpected.offer(id)
	if m == nil || m.env != env {
		return false
	}
	e.unfile(m)
	e.spare.put(m)
	return true
}

// takeRecall needs no answer if the offer has matched: the sender then gets an ask.
func (e *Engine) takeRecall(p *peer, env Envelope, sendID uint32) {
	if e.withdraw(env, offerID{p, uint64(sendID)}) {
		e.owe(&Request{stage: standing, peer: p, transfer: transfer{peerID: sendID}}, owesRecalled)
	}
}

func (e *Engine) takeRecalled(r *Request) {
	if r.debt == owesRecall { // it was cancelled twice
		r.clearDebt()
	}
	e.markCancelled(r)
	e.closeTransfer(r)
}

func (e *Engine) markCancelled(send *Request) {
	if send.Status.Cancelled = true; e.recorder != nil {
		e.recorder.Cancelled(e.messageOf(send.peer, send.env, send.Label, send.buf.Size()))
	}
	if e.Revoked(send.env.Context) {
		send.Status = revokedStatus()
	}
}
