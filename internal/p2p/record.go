package p2p

import (
	"time"

	"github.com/highball-mpi/highball/internal/datatype"
	"github.com/highball-mpi/highball/internal/trace"
)

// recording is the engine's part in a trace.
type recording struct {
	recorder *trace.Recorder // usually nil
	heard    int             // the peer of the latest frame that could end a wait
}

// NoteShared counts bytes that this process puts in shared memory for others, outside any message.
// It needs no lock.
func (e *Engine) NoteShared(bytes int) {
	if e.recorder != nil {
		e.recorder.Shared(bytes)
	}
}

func (e *Engine) trySendRecorded(p *peer, env Envelope, signature Signature, buf *datatype.Buffer) bool {
	at, size := e.recorder.Now(), buf.Size()
	sent := p.takesEager(size) && p.sendEager(env, signature, buf, size)
	if sent {
		e.recordSend(at, p.id, env, signature, size)
	}
	return sent
}

func (e *Engine) recordSend(at time.Duration, to int, env Envelope, signature Signature, size int) {
	var p *peer
	if to != e.self {
		p = e.peer(to)
	}
	e.recorder.Sent(at, e.messageOf(p, env, signature, size), p != nil && p.shared)
}

// messageOf takes nil for a message to or from this process.
func (e *Engine) messageOf(p *peer, env Envelope, signature Signature, size int) trace.Message {
	m := trace.Message{Peer: e.self, Context: env.Context, Tag: env.Tag, Bytes: size, Collective: signature != 0}
	if p != nil {
		m.Peer = p.id
	}
	return m
}

// blockRecorded puts a wait down to the peer that it names, or else to the one that ended it.
func (e *Engine) blockRecorded(r *Request, peer int, finished func() bool, describe func(*Stall)) {
	switch {
	case r == nil:
	case r.stage == posted:
		peer = int(r.from)
	case r.stage >= queued && r.stage <= receiving && r.peer != nil:
		peer = r.peer.id
	}
	e.heard = AnySource
	since := e.recorder.BeginWait(peer)
	e.blockPlainly(r, vigil{}, finished, describe)
	if peer == AnySource {
		peer = e.heard
	}
	e.recorder.EndWait(peer, since)
}
