package p2p

import "github.com/highball-mpi/highball/internal/trace"

// An Observer is told of every message and wait, for a trace. The engine runs the same code with or without one.
type Observer interface {
	// Sent comes before the receiver can see the message.
	Sent(m trace.Message, sharedMemory bool)
	Matched(m trace.Message)
	Cancelled(send trace.Message)

	// BeginWait is given the peer that a wait is for, or AnySource; EndWait, the sender of the last
	// frame that came meanwhile, or AnySource.
	BeginWait(peer int) trace.Wait
	EndWait(w trace.Wait, lastSender int)

	// Shared counts bytes that go through shared memory outside any message. It needs no lock.
	Shared(bytes int)
}

// NoteShared passes on to the observer, if there is one. It needs no lock.
func (e *Engine) NoteShared(bytes int) {
	if e.observer != nil {
		e.observer.Shared(bytes)
	}
}

// traced takes a nil peer for a message to or from this process.
func (e *Engine) traced(p *peer, env Envelope, signature Signature, size int) trace.Message {
	m := trace.Message{Peer: e.self, Context: env.Context, Tag: env.Tag, Bytes: size, Collective: signature != 0}
	if p != nil {
		m.Peer = p.id
	}
	return m
}

func (e *Engine) observeSend(p *peer, env Envelope, signature Signature, size int) {
	e.observer.Sent(e.traced(p, env, signature, size), p != nil && p.neighbour != nil)
}

// observeWait returns the function to call when the wait is over.
func (e *Engine) observeWait(peer int) (end func()) {
	e.lastSender = AnySource
	w := e.observer.BeginWait(peer)
	return func() { e.observer.EndWait(w, e.lastSender) }
}
