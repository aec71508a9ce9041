package p2p

import "github.com/highball-mpi/highball/internal/datatype"

// A message to self needs no link, and is copied once if its receive comes first. Otherwise it waits like a
// peer's RTS, and may be buffered in the budget's reserve: when the process is idle, or at once if it is short.

// bufferedAtOnce bytes are copied a second time sooner than a wait would find that it is idle.
const bufferedAtOnce = 16 << 10

// sendToPosted sends a message to self if its receive is posted.
func (e *Engine) sendToPosted(env Envelope, signature Signature, buf datatype.Buffer) bool {
	receive := e.posted.match(env)
	if receive == nil {
		return false
	}
	if e.observer != nil {
		e.observeSend(nil, env, signature, buf.Size())
	}
	e.forgetPosted(receive)
	e.receiveOwn(receive, env, signature, buf)
	return true
}

func (e *Engine) sendToSelf(r *Request) {
	if receive := e.posted.match(r.env); receive != nil {
		e.forgetPosted(receive)
		e.handOver(r, receive)
		return
	}
	m := e.spare.get(0)
	m.env, m.size, m.from, m.form, m.partner = r.env, r.buf.Size(), nil, withSender, r
	m.signature = r.Signature
	r.stage, r.debt = rtsSent, noDebt
	e.markStarved(r)
	e.holdRTS(m, r.mode == Standard)
	r.order = m.order
	if e.budget.bufferable.first() == m && m.size <= bufferedAtOnce {
		e.bufferUnmatched()
	}
}

// handOver completes a send to self and its receive.
func (e *Engine) handOver(send, receive *Request) {
	e.receiveOwn(receive, send.env, send.Signature, send.buf)
	e.completeSend(send)
}

func (e *Engine) receiveOwn(r *Request, env Envelope, signature Signature, buf datatype.Buffer) {
	e.accept(r, nil, env, signature, buf.Size())
	datatype.Copy(r.buf, buf)
	e.Complete(r)
}
