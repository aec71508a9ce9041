package comm

import (
	"cmp"
	"errors"

	"github.com/highball-mpi/highball/internal/datatype"
	"github.com/highball-mpi/highball/internal/mpierr"
	"github.com/highball-mpi/highball/internal/p2p"
)

// A Mode says when a send is complete.
type Mode uint8

// The modes of sending.
const (
	Standard    Mode = iota // when the buffer may be used again
	Synchronous             // when a receive has matched it
	Buffered                // at once, with the data held in a SendBuffer
	// Ready promises that the receive is posted. The engine finds that out by itself.
	Ready = Standard
)

func (c *Comm) envelope(source, tag int) p2p.Envelope {
	return p2p.Envelope{Context: c.context, Source: int32(source), Tag: int32(tag)}
}

func (m Mode) engineMode() p2p.Mode {
	if m == Synchronous {
		return p2p.Synchronous
	}
	return p2p.Standard
}

// Send sends buf to dest, and returns when the send is complete.
func (c *Comm) Send(buf datatype.Buffer, dest, tag int, mode Mode) error {
	if !c.canSend(dest, tag) || mode == Buffered {
		return c.sendAside(buf, dest, tag)
	}
	p, peer, env := c.process, c.peers.Process(dest), c.envelope(c.rank, tag)
	e := p.engine
	e.Lock()
	if mode == Standard && e.TrySend(peer, env, buf) {
		e.Unlock()
		return nil
	}
	op := p.newOperation(c)
	e.Send(&op.Request, peer, env, buf, mode.engineMode())
	e.Wait(&op.Request)
	err := op.Status.Err
	p.recycle(op)
	e.Unlock()
	return err
}

// Isend starts a send.
func (c *Comm) Isend(buf datatype.Buffer, dest, tag int, mode Mode) (Request, error) {
	p := c.process
	if !c.canSend(dest, tag) || mode == Buffered {
		switch err := c.sendAside(buf, dest, tag); {
		case err == nil:
			return p.Sent(), nil
		case errors.Is(err, mpierr.Revoked):
			return c.revokedRequest(), nil
		default:
			return Request{}, err
		}
	}
	e, peer, env := p.engine, c.peers.Process(dest), c.envelope(c.rank, tag)
	e.Lock()
	op := p.sent
	if mode != Standard || !e.TrySend(peer, env, buf) {
		op = p.newOperation(c)
		op.SetCancellable(true)
		e.Send(&op.Request, peer, env, buf, mode.engineMode())
	}
	r := p.handles.add(op)
	e.Unlock()
	return r, nil
}

// sendAside serves the sends that never wait: mistaken, revoked, to ProcNull, or buffered.
func (c *Comm) sendAside(buf datatype.Buffer, dest, tag int) error {
	if dest == ProcNull && c.canSend(0, tag) {
		return nil
	}
	if !c.canSend(dest, tag) {
		return cmp.Or(c.checkSend(dest, tag), c.checkRevoked())
	}
	c.process.engine.Lock()
	err := c.sendBuffered(buf, dest, tag)
	c.process.engine.Unlock()
	return err
}

// startSend starts a checked, unbuffered send in op. The lock is held.
func (c *Comm) startSend(op *operation, buf datatype.Buffer, dest, tag int, mode Mode) {
	if dest == ProcNull {
		op.finishNow(emptyStatus())
		return
	}
	c.process.engine.Send(&op.Request, c.peers.Process(dest), c.envelope(c.rank, tag), buf, mode.engineMode())
}
