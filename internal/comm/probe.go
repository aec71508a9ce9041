package comm

import (
	"context"

	"github.com/highball-mpi/highball/internal/datatype"
	"github.com/highball-mpi/highball/internal/mpierr"
	"github.com/highball-mpi/highball/internal/p2p"
)

// Iprobe reports whether a matching message has arrived, and describes it.
func (c *Comm) Iprobe(source, tag int) (status Status, found bool, err error) {
	if !c.canReceive(source, tag) {
		err := c.checkBlockingReceive(source, tag)
		return procNullStatus(), err == nil, err
	}
	c.process.engine.LockToPoll()
	if m := c.pollFor(source, tag); m != nil {
		status, found = m.Status(), true
	}
	c.process.engine.Unlock()
	return status, found, nil
}

// pollFor returns a matching message that is here, now or after a pass of progress. The lock is held.
func (c *Comm) pollFor(source, tag int) *p2p.Message {
	e, env := c.process.engine, c.envelope(source, tag)
	if m := e.Probe(env); m != nil {
		return m
	}
	e.Progress()
	m := e.Probe(env)
	if m == nil {
		e.NotePoll(func(s *p2p.Stall) { c.describeProbe(s, source, tag) })
	}
	return m
}

// Probe waits for a matching message, or for ctx to end, and describes it.
func (c *Comm) Probe(ctx context.Context, source, tag int) (status Status, err error) {
	if !c.canReceive(source, tag) {
		return procNullStatus(), c.checkBlockingReceive(source, tag)
	}
	err = c.awaitMessage(ctx, source, tag, func(m *p2p.Message) { status = m.Status() })
	return status, err
}

// awaitMessage blocks until a matching message is here, and calls use on it, once, under the lock.
func (c *Comm) awaitMessage(ctx context.Context, source, tag int, use func(*p2p.Message)) error {
	e, env, found := c.process.engine, c.envelope(source, tag), false
	e.Lock()
	err := c.process.await(ctx, func() bool {
		if found || c.Revoked() {
			return true
		}
		if m := e.Probe(env); m != nil {
			use(m)
			found = true
		}
		return found
	}, func(s *p2p.Stall) { c.describeProbe(s, source, tag) })
	e.Unlock()
	if err != nil || found {
		return err
	}
	return c.checkRevoked()
}

// A Message has been taken out of matching by a probe: only its own Recv can receive it.
type Message struct {
	comm    *Comm
	status  Status
	matched *p2p.Message // nil once received
}

// NoProcMessage returns what a matched probe of ProcNull finds, MPI_MESSAGE_NO_PROC.
func (p *Process) NoProcMessage() *Message { return &Message{comm: p.self, status: procNullStatus()} }

// Improbe takes a matching message out of other receives' reach, or returns nil if none has arrived.
func (c *Comm) Improbe(source, tag int) (taken *Message, err error) {
	if !c.canReceive(source, tag) {
		return c.matchProbeAside(source, tag)
	}
	c.process.engine.LockToPoll()
	if m := c.pollFor(source, tag); m != nil {
		taken = c.take(m)
	}
	c.process.engine.Unlock()
	return taken, nil
}

// Mprobe waits for a matching message, or for ctx to end, and takes it as Improbe does.
func (c *Comm) Mprobe(ctx context.Context, source, tag int) (taken *Message, err error) {
	if !c.canReceive(source, tag) {
		return c.matchProbeAside(source, tag)
	}
	err = c.awaitMessage(ctx, source, tag, func(m *p2p.Message) { taken = c.take(m) })
	return taken, err
}

func (c *Comm) take(m *p2p.Message) *Message {
	c.process.engine.Take(m)
	return &Message{c, m.Status(), m}
}

func (c *Comm) matchProbeAside(source, tag int) (*Message, error) {
	if err := c.checkBlockingReceive(source, tag); err != nil {
		return nil, err
	}
	return c.process.NoProcMessage(), nil
}

// Status describes the message. Its Source is ProcNull for MPI_MESSAGE_NO_PROC.
func (m *Message) Status() Status { return m.status }

// Recv receives the message into buf.
func (m *Message) Recv(buf datatype.Buffer) (Status, error) {
	r, err := m.Irecv(buf)
	if err != nil {
		return emptyStatus(), err
	}
	return r.Wait()
}

// Irecv starts to receive the message into buf.
func (m *Message) Irecv(buf datatype.Buffer) (Request, error) {
	p := m.comm.process
	if p.finalized.Load() {
		return Request{}, errFinalized()
	}
	if m.status.Source == ProcNull {
		return m.comm.Finished(m.status), nil
	}
	p.engine.Lock()
	defer p.engine.Unlock()
	if m.matched == nil {
		return Request{}, &requestError{mpierr.New(mpierr.Request, "the message has already been received"), m.comm}
	}
	op := p.newOperation(m.comm)
	op.SetCancellable(true)
	p.engine.ReceiveMatched(&op.Request, m.matched, buf)
	m.matched = nil
	return op.handle(), nil
}
