package p2p

// Cancel tries to withdraw a send or a receive that has not matched. The request completes
// either way, and its status says which.
func (e *Engine) Cancel(r *Request) {
	if e.cancel(r); r.debt == owesCancel {
		e.payDebts(r.peer)
	}
}

// cancel is Cancel, but writes no frame.
func (e *Engine) cancel(r *Request) {
	if e.unqueue(r) {
		e.markCancelled(r)
		e.Complete(r)
	} else if r.stage == rtsSent && r.peer != nil && r.debt == noDebt { // only its receiver knows whether it has matched
		r.flags |= cancelAsked
		e.owe(r, owesCancel)
	}
}

// unqueue takes an unmatched request out of the engine, if no peer has heard of it, and reports
// whether it did. The caller then gives it a status.
func (e *Engine) unqueue(r *Request) bool {
	switch {
	case r.stage == posted:
		e.posted.remove(r)
		e.forgetPosted(r)
		r.peer = nil
	case r.stage == orphaned:
		e.failures.orphans.remove(&r.node)
	case r.stage == queued:
		r.peer.leaveBacklog(r)
		e.closeSend(r)
	case r.stage == rtsSent && r.peer == nil && e.withdrawRTS(r.env, rtsID{nil, r.order}):
		e.closeSend(r)
	default:
		return false
	}
	return true
}

// withdrawRTS removes an RTS from the unexpected messages, if it is there.
func (e *Engine) withdrawRTS(env Envelope, id rtsID) bool {
	m := e.unexpected.findRTS(id)
	if m == nil || m.env != env {
		return false
	}
	if e.unfile(m); m.awaited {
		e.drop(m)
	} else {
		e.spare.put(m)
	}
	return true
}

// onCancel needs no answer if the RTS has matched: the sender then gets a CTS, or MATCHED.
func (e *Engine) onCancel(p *peer, env Envelope, sendID uint32) {
	if e.withdrawRTS(env, rtsID{p, uint64(sendID)}) {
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

// markCancelled gives a request that has been withdrawn its status. In a revoked context that is an error.
func (e *Engine) markCancelled(r *Request) {
	if e.observer != nil && r.IsSend() {
		e.observer.Cancelled(e.traced(r.peer, r.env, r.Signature, r.buf.Size()))
	}
	if r.Status = (Status{Source: AnySource, Tag: AnyTag}).AsCancelled(); e.Revoked(r.env.Context) {
		r.Status = revokedStatus()
	}
}
