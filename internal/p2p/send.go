package p2p

import (
	"github.com/highball-mpi/highball/internal/datatype"
)

// A Mode says when a send may complete.
type Mode uint8

// The modes. A ready send is a standard one, and a buffered send is a standard one of a copy.
const (
	Standard    Mode = iota // once the buffer may be used again
	Synchronous             // and a receive has matched
)

// Send starts a send. The request may be done on return.
func (e *Engine) Send(r *Request, to int, env Envelope, buf datatype.Buffer, mode Mode) {
	if e.Revoked(env.Context) {
		r.Status, r.stage = revokedStatus(), done
		return
	}
	r.Status = Status{Source: AnySource, Tag: AnyTag}
	if mode == Standard && e.TrySendSigned(to, env, r.Signature, buf) {
		r.stage = done
		return
	}
	task := r.Task
	r.Task = nil // a task is not advanced for a request that completes as it starts
	r.buf, r.env, r.mode, r.stage, r.peer = buf, env, mode, queued, nil
	e.openSends++
	if to != e.self {
		r.peer = e.peer(to)
	}
	if e.observer != nil {
		e.observeSend(r.peer, env, r.Signature, buf.Size())
	}
	if r.peer == nil {
		e.sendToSelf(r)
	} else {
		e.sendToPeer(r, r.peer)
	}
	r.Task = task
}

func (e *Engine) sendToPeer(r *Request, p *peer) {
	if p.failed {
		e.closeSend(r)
		e.orphan(r, e.Failure(p.id))
		return
	}
	if size := r.buf.Size(); !p.backlog.empty() || size <= p.eagerLimit && !p.hasCredit(size) {
		// The peer may have returned room or credit, which a program that only sends would never take in.
		e.transport.Poll((*inbox)(e))
		if e.progressPeers(); e.Revoked(r.env.Context) {
			e.markCancelled(r)
			e.completeSend(r)
			return
		}
	}
	if !p.backlog.empty() || !e.announce(r) {
		p.backlog.push(&r.node, r)
		p.queued++
		e.markBusy(p)
	}
}

// announced follows the first frame of a send, which has headed the backlog unless that is empty.
func (p *peer) announced(r *Request) {
	if p.queued > 0 {
		p.leaveBacklog(r)
	}
}

func (p *peer) leaveBacklog(r *Request) {
	p.backlog.remove(&r.node)
	p.queued--
}

// announce writes the first frame of a send that no other in the backlog comes before, if there is room.
func (e *Engine) announce(r *Request) bool {
	p, o := r.peer, rts{size: r.buf.Size(), signature: r.Signature}
	switch {
	case r.mode == Synchronous && o.size <= p.eagerLimit && p.hasCredit(o.size) && r.Signature == 0:
		return e.sendSynchronous(r)
	case r.mode == Synchronous:
		o.reason = mustMatch
	case o.size > p.eagerLimit:
		o.reason = tooLong
	case !p.hasCredit(o.size):
		o.reason = noCredit
	default:
		if !e.sendEager(p.id, r, r.env, r.Signature, r.buf) {
			return false
		}
		p.announced(r)
		e.completeSend(r)
		return true
	}
	h, payload := p.link.Reserve(rtsSize, rtsSize)
	if h == nil {
		return false
	}
	p.announced(r)
	e.openRendezvous(r, rtsSent)
	e.markStarved(r)
	o.address = r.buf.Address()
	setEnvelope(h, frameRTS, r.env, r.id)
	o.encode(payload)
	p.commit()
	return true
}

// markStarved notes an RTS whose send would complete if its receiver had more budget, and clearStarved undoes that.
func (e *Engine) markStarved(r *Request) {
	if r.starved = r.mode == Standard && r.buf.Size() <= maxBuffered; r.starved {
		e.starving++
	}
}

func (e *Engine) clearStarved(r *Request) {
	if r.starved {
		r.starved = false
		e.starving--
	}
}

func (e *Engine) closeSend(r *Request) {
	e.clearStarved(r)
	e.openSends--
	if r.flags&freed != 0 {
		r.peer.freed -= r.weight()
		r.peer.freedSends--
		r.flags &^= freed
	}
}

func (e *Engine) completeSend(r *Request) {
	e.closeSend(r)
	e.Complete(r)
}
