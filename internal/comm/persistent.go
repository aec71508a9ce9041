package comm

import (
	"github.com/highball-mpi/highball/internal/datatype"
	"github.com/highball-mpi/highball/internal/mpierr"
)

// persistent returns an inactive request, whose every Start calls restart under the lock.
func (c *Comm) persistent(restart func(*operation) error) Request {
	op := &operation{process: c.process, comm: c, restart: restart}
	c.process.engine.Lock()
	defer c.process.engine.Unlock()
	return op.handle()
}

// SendInit returns a persistent request for a send.
func (c *Comm) SendInit(buf datatype.Buffer, dest, tag int, mode Mode) (Request, error) {
	if err := c.checkSend(dest, tag); err != nil {
		return Request{}, err
	}
	return c.persistent(func(op *operation) error {
		if mode != Buffered || dest == ProcNull || c.Revoked() {
			op.SetCancellable(true)
			c.startSend(op, buf, dest, tag, mode)
			return nil
		}
		op.finishNow(emptyStatus())
		return c.sendBuffered(buf, dest, tag)
	}), nil
}

// RecvInit returns a persistent request for a receive.
func (c *Comm) RecvInit(buf datatype.Buffer, source, tag int) (Request, error) {
	if err := c.checkReceive(source, tag); err != nil {
		return Request{}, err
	}
	return c.persistent(func(op *operation) error {
		op.SetCancellable(true)
		c.startReceive(op, buf, source, tag)
		return nil
	}), nil
}

// Start begins an inactive persistent request.
func (r Request) Start() error {
	if r.op == nil {
		return errNullRequest()
	}
	p := r.op.process
	if p.finalized.Load() {
		return errFinalized()
	}
	p.engine.Lock()
	err := r.start()
	p.engine.Unlock()
	return err
}

// Start begins inactive persistent requests, in order, and stops at the first that fails.
func (a Array) Start() (err error) {
	p := a.process()
	if a.length == 0 {
		return nil
	} else if p == nil {
		return errNullRequest()
	}
	if p.engine.Lock(); a.survey(p) == invalid {
		return a.giveUp(p, invalid)
	}
	for i := 0; i < a.length && err == nil; i++ {
		r := a.at(i)
		err = r.start()
	}
	p.engine.Unlock()
	return err
}

func (r *Request) start() error {
	op := r.op
	var err error
	switch {
	case op == nil:
		return errNullRequest()
	case r.stale():
		return errStale()
	case op.restart == nil:
		err = mpierr.New(mpierr.Request, "the request is not persistent")
	case op.active:
		err = mpierr.New(mpierr.Request, "the request is still active: complete it before starting it again")
	default:
		if err = op.restart(op); err == nil {
			op.active = true
			return nil
		}
	}
	return &requestError{err, op.comm}
}
