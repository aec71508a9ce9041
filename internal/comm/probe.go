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
	if found = c.pollFor(source, tag); found {
		status, _ = c.process.engine.Probe(c.envelope(source, tag))
	}
	c.process.engine.Unlock()
	return status, found, nil
}

// pollFor reports whether a matching message is here, now or after a pass of progress. The lock is held.
func (c *Comm) pollFor(source, tag int) bool {
	e, env := c.process.engine, c.envelope(source, tag)
	if e.Holds(env) {
		return true
	}
	if e.Progress(); e.Holds(env) {
		return true
	}
	e.NotePoll(func(s *p2p.Stall) { c.describeProbe(s, source, tag) })
	return false
}

// Probe waits for a matching message, or for ctx to end, and describes it.
func (c *Comm) Probe(ctx context.Context, source, tag int) (Status, error) {
	if !c.canReceive(source, tag) {
		return procNullStatus(), c.checkBlockingReceive(source, tag)
	}
	e, env := c.process.engine, c.envelope(source, tag)
	var status Status
	e.Lock()
	err := c.awaitMessage(ctx, source, tag, func() (found bool) {
		status, found = e.Probe(env)
		return found
	})
	e.Unlock()
	return status, err
}

// awaitMessage blocks until find has succeeded, which it does only once. The lock is held.
func (c *Comm) awaitMessage(ctx context.Context, source, tag int, find func() bool) error {
	found := false
	err := c.process.await(ctx, func() bool {
		found = found || !c.Revoked() && find()
		return found || c.Revoked()
	}, func(s *p2p.Stall) { c.describeProbe(s, source, tag) })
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
func (c *Comm) Improbe(source, tag int) (*Message, error) {
	if !c.canReceive(source, tag) {
		return c.matchProbeAside(source, tag)
	}
	var m *Message
	c.process.engine.LockToPoll()
	if c.pollFor(source, tag) {
		m = c.matchProbe(c.envelope(source, tag))
	}
	c.process.engine.Unlock()
	return m, nil
}

// Mprobe waits for a matching message, or for ctx to end, and takes it as Improbe does.
func (c *Comm) Mprobe(ctx context.Context, source, tag int) (*Message, error) {
	if !c.canReceive(source, tag) {
		return c.matchProbeAside(source, tag)
	}
	e, env := c.process.engine, c.envelope(source, tag)
	e.Lock()
	var m *Message
	err := c.awaitMessage(ctx, source, tag, func() bool {
		m = c.matchProbe(env)
		return m != nil
	})
	e.Unlock()
	return m, err
}

func (c *Comm) matchProbe(env p2p.Envelope) *Message {
	matched := c.process.engine.MatchProbe(env)
	if matched == nil {
		return nil
	}
	return &Message{c, matched.Status(), matched}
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
