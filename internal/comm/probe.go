package comm

import (
	"context"

	"github.com/highball-mpi/highball/internal/datatype"
	"github.com/highball-mpi/highball/internal/mpierr"
	"github.com/highball-mpi/highball/internal/p2p"
)

// NothingFor counts as a probe that has found nothing, if it returns true. It takes no lock.
func (c *Comm) NothingFor(source, tag int) bool {
	return c.canReceive(source, tag) && c.process.engine.NothingToProbe()
}

// Iprobe reports whether a matching message has arrived, and describes it.
func (c *Comm) Iprobe(source, tag int) (Status, bool, error) {
	if c.NothingFor(source, tag) {
		return Status{}, false, nil
	}
	m, status, err := c.poll(source, tag, false)
	return status, !m.IsNull(), err
}

// Improbe takes a matching message out of other receives' reach, or returns the null one if none has arrived.
func (c *Comm) Improbe(source, tag int) (Message, error) {
	if c.NothingFor(source, tag) {
		return Message{}, nil
	}
	m, _, err := c.poll(source, tag, true)
	return m, err
}

// poll looks for a message now, and again after a pass of progress.
func (c *Comm) poll(source, tag int, take bool) (found Message, status Status, err error) {
	if !c.canReceive(source, tag) {
		return c.probeAside(source, tag)
	}
	e, env := c.process.engine, c.envelope(source, tag)
	e.LockToPoll()
	m := e.Probe(env)
	if m == nil {
		e.Progress()
		m = e.Probe(env)
	}
	if m == nil {
		e.NotePoll(func(s *p2p.Stall) { c.describeProbe(s, source, tag) })
		e.UnlockQuiet()
		return Message{}, Status{}, nil
	}
	found, status = c.found(m, take)
	e.Unlock()
	return found, status, nil
}

// Probe waits for a matching message, or for ctx to end, and describes it.
func (c *Comm) Probe(ctx context.Context, source, tag int) (Status, error) {
	_, status, err := c.awaitMessage(ctx, source, tag, false)
	return status, err
}

// Mprobe waits for a matching message, or for ctx to end, and takes it as Improbe does.
func (c *Comm) Mprobe(ctx context.Context, source, tag int) (Message, error) {
	m, _, err := c.awaitMessage(ctx, source, tag, true)
	return m, err
}

func (c *Comm) awaitMessage(ctx context.Context, source, tag int, take bool) (found Message, status Status, err error) {
	if !c.canReceive(source, tag) {
		return c.probeAside(source, tag)
	}
	e, env := c.process.engine, c.envelope(source, tag)
	e.Lock()
	if m := e.ProbeSoon(env); m != nil {
		found, status = c.found(m, take)
	} else {
		found, status, err = c.blockForMessage(ctx, source, tag, take)
	}
	e.Unlock()
	return found, status, err
}

// blockForMessage needs the lock.
func (c *Comm) blockForMessage(ctx context.Context, source, tag int, take bool) (found Message, status Status, err error) {
	err = c.process.await(ctx, func() bool {
		if !found.IsNull() || c.Revoked() {
			return true
		}
		m := c.process.engine.Probe(c.envelope(source, tag))
		if m != nil {
			found, status = c.found(m, take)
		}
		return m != nil
	}, func(s *p2p.Stall) { c.describeProbe(s, source, tag) })
	if err == nil && found.IsNull() {
		err = c.checkRevoked()
	}
	return found, status, err
}

// found returns what a probe says of m. Unless it takes m, its Message is only good for not being null. The lock is held.
func (c *Comm) found(m *p2p.Message, take bool) (Message, Status) {
	p := c.process
	if !take {
		return p.NoProcMessage(), m.Status()
	}
	p.engine.Take(m)
	op := p.newOperation(c)
	op.Status = m.Status()
	op.Status.Err = (*matched)(m)
	return Message(op.handle()), m.Status()
}

// probeAside serves the probes that are mistaken, revoked, or of ProcNull.
func (c *Comm) probeAside(source, tag int) (Message, Status, error) {
	if err := c.checkBlockingReceive(source, tag); err != nil {
		return Message{}, procNullStatus(), err
	}
	return c.process.NoProcMessage(), procNullStatus(), nil
}

// A Message has been taken out of matching by a probe: only its own Recv can receive it. It is the request
// of that receive, not yet started, and so has a number and costs no allocation. The zero Message is the null one.
type Message Request

// A matched message lies in its operation's Status.Err until it is received, as a generalized request's state does.
type matched p2p.Message

func (*matched) Error() string { return "the message has not been received" }

// NoProcMessage returns what a matched probe of ProcNull finds, MPI_MESSAGE_NO_PROC.
func (p *Process) NoProcMessage() Message { return Message{op: p.sent} }

// IsNull reports whether m is the null message.
func (m Message) IsNull() bool { return m.op == nil }

// IsNoProc reports whether m, which is not null, came from NoProcMessage.
func (m Message) IsNoProc() bool { return m.op.shared }

// Status describes a message that has not been received. Its Source is ProcNull for MPI_MESSAGE_NO_PROC.
func (m Message) Status() Status {
	if m.IsNoProc() {
		return procNullStatus()
	}
	return Status{Source: m.op.Status.Source, Tag: m.op.Status.Tag, Size: m.op.Status.Size}
}

// Recv receives the message into buf.
func (m Message) Recv(buf datatype.Buffer) (Status, error) {
	r, p := Request(m), m.op.process
	switch {
	case p.finalized.Load():
		return emptyStatus(), errFinalized()
	case m.IsNoProc():
		return procNullStatus(), nil
	}
	p.engine.Lock()
	if !r.receiveMatched(buf) {
		p.engine.Unlock()
		return emptyStatus(), errReceived()
	}
	p.engine.Wait(&r.op.Request)
	status := r.collect(true)
	p.engine.Unlock()
	return status, status.Err
}

// Irecv starts to receive the message into buf.
func (m Message) Irecv(buf datatype.Buffer) (Request, error) {
	r, p := Request(m), m.op.process
	switch {
	case p.finalized.Load():
		return Request{}, errFinalized()
	case m.IsNoProc():
		return p.self.Finished(procNullStatus()), nil
	}
	p.engine.Lock()
	started := r.receiveMatched(buf)
	if p.engine.Unlock(); !started {
		return Request{}, errReceived()
	}
	return r, nil
}

// receiveMatched starts the receive of a Message, unless it has had one. The lock is held.
func (r *Request) receiveMatched(buf datatype.Buffer) bool {
	message, waiting := r.op.Status.Err.(*matched)
	if !waiting || r.stale() {
		return false
	}
	r.op.Status.Err = nil
	r.op.SetCancellable(true)
	r.op.process.engine.ReceiveMatched(&r.op.Request, (*p2p.Message)(message), buf)
	return true
}

func errReceived() error { return mpierr.New(mpierr.Request, "the message has already been received") }
