package p2p

import (
	"github.com/highball-mpi/highball/internal/datatype"
	"github.com/highball-mpi/highball/internal/transport"
)

// Receive starts a receive. from is the process that env.Source stands for, or AnySource.
// The request may be done on return.
func (e *Engine) Receive(r *Request, from int, env Envelope, buf datatype.Buffer) {
	r.from, r.env, r.buf = int32(from), env, buf
	e.post(r)
}

// post matches a receive with an unexpected message, or else leaves it to wait for one.
func (e *Engine) post(r *Request) {
	r.stage, r.peer = posted, nil
	if e.unexpected.count|e.failures.count != 0 || e.revoked != nil || r.Task != nil {
		if e.endAtOnce(r) {
			return
		}
		if from := int(r.from); r.Task != nil && r.Task.Unattended && from >= 0 && from != e.self {
			// The sender's part of the collective may be waiting for progress.
			r.peer = e.peer(from)
			r.peer.steps++
			e.need(r.peer)
		}
	}
	e.posted.add(r)
}

// endAtOnce reports whether a new receive needs no posting: it has its message, or can never have one.
func (e *Engine) endAtOnce(r *Request) bool {
	if e.Revoked(r.env.Context) {
		r.Status, r.stage = revokedStatus(), done
	} else if m := e.unexpected.first(r.env); m != nil {
		e.unfile(m)
		e.ReceiveMatched(r, m, r.buf)
	} else if cause := e.Failure(int(r.from)); cause != nil {
		task := r.Task
		r.Task = nil // a task is not advanced for a request that completes as it starts
		e.orphan(r, cause)
		r.Task = task
	}
	return r.stage != posted
}

// Probe returns the message that a receive for env would match now, or nil. That is good while the lock is held.
func (e *Engine) Probe(env Envelope) *Message { return e.unexpected.first(env) }

// ProbeSoon is Probe, but spins for the message as the start of a wait does. An observer would miss that wait, so it has none.
func (e *Engine) ProbeSoon(env Envelope) (m *Message) {
	if m = e.Probe(env); m == nil && e.observer == nil {
		e.spinOn(nil, func() bool { m = e.Probe(env); return m != nil }, transport.Watch{})
	}
	return m
}

// Take puts a message from Probe out of every receive's reach, and so makes it good until it is received.
func (e *Engine) Take(m *Message) { e.unfile(m) }

// ReceiveMatched starts the receive of a message after Take, which the caller then forgets.
func (e *Engine) ReceiveMatched(r *Request, m *Message, buf datatype.Buffer) {
	task, from := r.Task, m.from
	r.Task = nil // a task is not advanced for a request that completes as it starts
	r.buf, r.env, r.stage, r.peer = buf, m.env, compound, from
	switch {
	case m.form == buffering:
		m.partner = r
	case m.form != withSender:
		e.consume(m, r)
	case from == nil:
		e.handOver(m.partner, r)
		e.spare.put(m)
	case from.failed:
		e.failReceive(r)
	default:
		e.startReceiving(r, m.sendID, e.accept(r, from, m.env, m.signature, m.size), m.address)
		e.spare.put(m)
	}
	if from != nil && from.busy {
		e.payDebts(from)
	}
	r.Task = task
}

// consume completes r with a message whose data is here.
func (e *Engine) consume(m *Message, r *Request) {
	if m.awaited && !m.from.failed {
		e.sayMatched(m.from, m.sendID)
	}
	r.buf.Unpack(m.data[:e.accept(r, m.from, m.env, m.signature, m.size)], 0)
	e.Complete(r)
	e.drop(m)
}

// drop gives the room of a message whose data is here back to the budget.
func (e *Engine) drop(m *Message) {
	e.budget.held -= int(charge(m.size))
	if m.form != onCredit {
		e.budget.reserveUsed -= int(charge(m.size))
	} else if m.from.credit.free(m.size) {
		e.oweCredit(m.from)
	}
	e.spare.put(m)
}

func (e *Engine) onRTS(p *peer, env Envelope, sendID uint32, o rts) {
	if o.reason == noCredit {
		e.growShare(p, o.size)
	}
	if r := e.posted.match(env); r != nil {
		e.forgetPosted(r)
		r.peer = p
		e.startReceiving(r, sendID, e.accept(r, p, env, o.signature, o.size), o.address)
		return
	}
	m := e.spare.get(0)
	m.env, m.size, m.from, m.form, m.sendID, m.address = env, o.size, p, withSender, sendID, o.address
	m.signature = o.signature
	e.holdRTS(m, o.reason != mustMatch)
}

func (e *Engine) holdRTS(m *Message, mayBuffer bool) {
	if mayBuffer && m.size <= maxBuffered {
		e.budget.bufferable.push(&m.bufferNode, m)
	}
	e.file(m)
}

func (e *Engine) file(m *Message) {
	e.unexpected.add(m)
	e.changed = true
	if e.Revoked(m.env.Context) {
		e.discard(m)
	} else if len(e.onArrival) > 0 {
		if t := e.onArrival[m.env.Context]; t != nil {
			e.tasks.schedule(t)
		}
	}
}

func (e *Engine) unfile(m *Message) {
	e.unexpected.remove(m)
	if m.bufferNode.next != nil {
		e.budget.bufferable.remove(&m.bufferNode)
	}
}

// forgetPosted undoes what Receive noted of a receive that has left the posted ones.
func (e *Engine) forgetPosted(r *Request) {
	if r.peer != nil {
		r.peer.steps--
		r.peer.needs--
	}
}
