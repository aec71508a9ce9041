package comm

import "github.com/highball-mpi/highball/internal/datatype"

// Recv receives a message into buf. An error of the transfer is in the status too.
func (c *Comm) Recv(buf datatype.Buffer, source, tag int) (Status, error) {
	if !c.canReceive(source, tag) {
		if source == ProcNull && c.canReceive(AnySource, tag) {
			return procNullStatus(), nil
		}
		return procNullStatus(), c.checkBlockingReceive(source, tag)
	}
	p := c.process
	e := p.engine
	e.Lock()
	op := p.newOperation(c)
	e.Receive(&op.Request, c.sender(source), c.envelope(source, tag), buf)
	e.Wait(&op.Request)
	status := op.Status
	p.recycle(op)
	e.Unlock()
	return status, status.Err
}

// Irecv starts a receive.
func (c *Comm) Irecv(buf datatype.Buffer, source, tag int) (Request, error) {
	if !c.canReceive(source, tag) {
		if source == ProcNull && c.canReceive(AnySource, tag) {
			return c.Finished(procNullStatus()), nil
		}
		if err := c.checkReceive(source, tag); err != nil {
			return Request{}, err
		}
		return c.revokedRequest(), nil
	}
	p := c.process
	e := p.engine
	e.Lock()
	op := p.newOperation(c)
	op.SetCancellable(true)
	e.Receive(&op.Request, c.sender(source), c.envelope(source, tag), buf)
	r := p.handles.add(op)
	e.Unlock()
	return r, nil
}

// Finished returns a request on c that is already complete.
func (c *Comm) Finished(status Status) Request {
	p := c.process
	p.engine.Lock()
	op := p.newOperation(c)
	op.finishNow(status)
	r := op.handle()
	p.engine.Unlock()
	return r
}

// sender returns the process that has rank source, or AnySource.
func (c *Comm) sender(source int) int {
	if source == AnySource {
		return AnySource
	}
	return c.peers.Process(source)
}

// startReceive starts a checked receive in op. The lock is held.
func (c *Comm) startReceive(op *operation, buf datatype.Buffer, source, tag int) {
	if source == ProcNull {
		op.finishNow(procNullStatus())
		return
	}
	c.process.engine.Receive(&op.Request, c.sender(source), c.envelope(source, tag), buf)
}
