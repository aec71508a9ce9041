package comm

import (
	"cmp"

	"github.com/highball-mpi/highball/internal/datatype"
	"github.com/highball-mpi/highball/internal/p2p"
)

// Sendrecv sends and receives at once, so that a ring of such calls cannot deadlock.
// The status is the receive's.
func (c *Comm) Sendrecv(send datatype.Buffer, dest, sendTag int, recv datatype.Buffer, source, recvTag int) (Status, error) {
	if !c.canExchange(dest, sendTag, source, recvTag) {
		return emptyStatus(), cmp.Or(c.checkExchange(dest, sendTag, source, recvTag), c.checkRevoked())
	}
	p := c.process
	e := p.engine
	e.Lock()
	// The send goes first, for the peer is waiting. An RTS that came behind our CTS for the
	// peer's data would wait for that data to be packed. But a send to self would be copied twice.
	var out *operation
	in, to := p.newOperation(c), ProcNull
	if dest != ProcNull {
		to = c.peers.Process(dest)
	}
	if to == p.id {
		c.startReceive(in, recv, source, recvTag)
	}
	if env := c.envelope(c.rank, sendTag); to != ProcNull && !e.TrySend(to, env, send) {
		out = p.newOperation(c)
		e.Send(&out.Request, to, env, send, p2p.Standard)
	}
	if to != p.id {
		c.startReceive(in, recv, source, recvTag)
	}
	var sendErr error
	if out != nil {
		e.WaitAmong(&out.Request, func(s *p2p.Stall) { s.Also = append(s.Also, &in.Request) })
		sendErr = out.Status.Err
		p.recycle(out)
	}
	e.Wait(&in.Request)
	status := in.Status
	p.recycle(in)
	e.Unlock()
	if status.Err == nil {
		status.Err = sendErr
	}
	return status, status.Err
}

// Isendrecv starts a Sendrecv.
func (c *Comm) Isendrecv(send datatype.Buffer, dest, sendTag int, recv datatype.Buffer, source, recvTag int) (Request, error) {
	if err := c.checkExchange(dest, sendTag, source, recvTag); err != nil {
		return Request{}, err
	}
	return c.startExchange(send, dest, sendTag, recv, source, recvTag, nil), nil
}

// startExchange gives packed back to the scratch pool when the exchange is over.
func (c *Comm) startExchange(send datatype.Buffer, dest, sendTag int, recv datatype.Buffer, source, recvTag int, packed []byte) Request {
	p := c.process
	p.engine.Lock()
	defer p.engine.Unlock()

	both := p.newOperation(c)
	p.engine.Begin(&both.Request)
	in, out := &operation{process: p}, &operation{process: p}
	c.startReceive(in, recv, source, recvTag)
	c.startSend(out, send, dest, sendTag, Standard)
	task := &p2p.Task{For: &both.Request, Advance: func() {
		if in.Done() && out.Done() {
			p.engine.Scratch().Put(packed)
			both.Task = nil
			status := in.Status
			status.Err = cmp.Or(status.Err, out.Status.Err)
			both.finish(status)
		}
	}}
	in.Task, out.Task = task, task
	both.Task = &p2p.Task{OnFree: func() { p.engine.Free(&out.Request) }}
	task.Advance()
	return both.handle()
}

// SendrecvReplace is Sendrecv with one buffer for both messages.
func (c *Comm) SendrecvReplace(buf datatype.Buffer, dest, sendTag, source, recvTag int) (Status, error) {
	if e := c.process.engine; c.canSend(dest, sendTag) && c.canReceive(source, recvTag) {
		e.Lock()
		sent := c.peers.Process(dest) != c.process.id && e.TrySend(c.peers.Process(dest), c.envelope(c.rank, sendTag), buf)
		if e.Unlock(); sent { // the link has the copy
			return c.Recv(buf, source, recvTag)
		}
	}
	send, packed, err := c.outgoing(buf, dest, sendTag, source, recvTag)
	if err != nil {
		return emptyStatus(), err
	}
	status, err := c.Sendrecv(send, dest, sendTag, buf, source, recvTag)
	c.process.engine.Scratch().Put(packed)
	return status, err
}

// IsendrecvReplace starts a SendrecvReplace.
func (c *Comm) IsendrecvReplace(buf datatype.Buffer, dest, sendTag, source, recvTag int) (Request, error) {
	send, packed, err := c.outgoing(buf, dest, sendTag, source, recvTag)
	if err != nil {
		return Request{}, err
	}
	return c.startExchange(send, dest, sendTag, buf, source, recvTag, packed), nil
}

// outgoing checks an exchange, and returns buf's data in a place that the incoming message
// cannot overwrite. If that takes a copy, packed is its memory, from the scratch pool.
func (c *Comm) outgoing(buf datatype.Buffer, dest, sendTag, source, recvTag int) (send datatype.Buffer, packed []byte, err error) {
	if err := c.checkExchange(dest, sendTag, source, recvTag); err != nil || dest == ProcNull || source == ProcNull {
		return buf, nil, err
	}
	if packed, err = c.process.engine.Scratch().Get(buf.Size()); err == nil {
		buf.Pack(packed, 0)
	}
	return datatype.Bytes(packed), packed, err
}

func (c *Comm) checkExchange(dest, sendTag, source, recvTag int) error {
	return cmp.Or(c.checkSend(dest, sendTag), c.checkReceive(source, recvTag))
}
