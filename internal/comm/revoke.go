package comm

import (
	"slices"

	"github.com/highball-mpi/highball/internal/p2p"
)

// A revoked communicator fails every blocking call that communicates. A non-blocking one starts as
// usual, and its request has the error. Only the agreement context stays open.

// Revoke ends the communication on c, for the members of both groups. They need make no call.
func (c *Comm) Revoke() error {
	if err := c.CheckUsable(); err != nil {
		return err
	}
	p, everyone := c.process, c.everyone()
	if c.Revoked() && !p.HasRemote(everyone) { // whoever revoked it tells every member, or else the job ends
		return nil
	}
	others := slices.DeleteFunc(slices.Collect(everyone.Members()), func(process int) bool { return process == p.id })
	p.engine.Lock()
	p.engine.Revoke(c.context, others...)
	// This wakes them: a member may be computing.
	p.engine.RoundTrip(finalContext, others)
	p.engine.Unlock()
	return nil
}

// Revoked reports whether this process has heard of a Revoke.
func (c *Comm) Revoked() bool { return c.revoked.Load() }

// PollRevoked is Revoked after making progress, so that a loop on it hears the news.
func (c *Comm) PollRevoked() (bool, error) {
	if err := c.CheckUsable(); err != nil {
		return false, err
	}
	c.process.engine.Lock()
	c.process.engine.Progress()
	c.process.engine.Unlock()
	return c.Revoked(), nil
}

func (c *Comm) checkRevoked() error {
	if c.Revoked() {
		return p2p.ErrRevoked()
	}
	return nil
}

// revokedRequest returns a request that has failed already.
func (c *Comm) revokedRequest() Request {
	return c.Finished(Status{Source: AnySource, Tag: AnyTag, Err: p2p.ErrRevoked()})
}

// noteRevocation is the engine's OnRevoked.
func (p *Process) noteRevocation(context uint64) {
	p.registry.revoke(context)
	for _, ch := range p.channels.byOperation {
		if ch.comm.context == context {
			ch.revoke()
		}
	}
}

// revoke passes the revocation of its communicator on to the channel's own context.
func (ch *channel) revoke() {
	e := ch.op.process.engine
	ch.comm.revoked.Store(true) // if it has been freed, the registry did not find it
	switch {
	case ch.peer == ProcNull:
	case ch.sender != nil: // the receiver may never learn that context from the opening
		e.Revoke(ch.comm.context, ch.peer)
		e.Revoke(ch.opening.Context, ch.peer)
	case ch.opened.Done() && ch.opened.Status.Err == nil:
		e.Revoke(ch.opening.Context)
	}
	e.Postpone(&ch.task)
}
