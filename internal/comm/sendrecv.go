package comm

import (
	"cmp"

	"golang.org/x/sys/unix"

	"github.com/highball-mpi/highball/internal/datatype"
	"github.com/highball-mpi/highball/internal/mpierr"
	"github.com/highball-mpi/highball/internal/p2p"
)

// Sendrecv sends and receives at once, so that a ring of such calls cannot deadlock.
// The status is the receive's.
func (c *Comm) Sendrecv(send datatype.Buffer, dest, sendTag int, recv datatype.Buffer, source, recvTag int) (Status, error) {
	if !c.canSend(dest, sendTag) || !c.canReceive(source, recvTag) {
		if err := cmp.Or(c.checkExchange(dest, sendTag, source, recvTag), c.checkRevoked()); err != nil {
			return emptyStatus(), err
		}
	}
	p := c.process
	e := p.engine
	e.Lock()
	// The send goes first, for the peer is waiting. An offer that came behind our request for the
	// peer's data would wait for that data to be packed. But a send to self would be copied twice.
	var out *operation
	in, toSelf := p.newOperation(c), dest != ProcNull && c.peers.Process(dest) == p.id
	if toSelf {
		c.startReceive(in, recv, source, recvTag)
	}
	if dest != ProcNull && !e.TrySend(c.peers.Process(dest), c.envelope(c.rank, sendTag), send) {
		out = p.newOperation(c)
		c.startSend(out, send, dest, sendTag, Standard)
	}
	if !toSelf {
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
			status := in.Status
			status.Err = cmp.Or(status.Err, out.Status.Err)
			both.finish(status)
		}
	}}
	in.Task, out.Task = task, task
	task.Advance()
	return both.handle(), nil
}

// SendrecvReplace is Sendrecv with one buffer for both messages.
func (c *Comm) SendrecvReplace(buf datatype.Buffer, dest, sendTag, source, recvTag int) (Status, error) {
	send, err := c.outgoing(buf, dest, sendTag, source, recvTag)
	if err != nil {
		return emptyStatus(), err
	}
	return c.Sendrecv(send, dest, sendTag, buf, source, recvTag)
}

// IsendrecvReplace starts a SendrecvReplace.
func (c *Comm) IsendrecvReplace(buf datatype.Buffer, dest, sendTag, source, recvTag int) (Request, error) {
	send, err := c.outgoing(buf, dest, sendTag, source, recvTag)
	if err != nil {
		return Request{}, err
	}
	return c.Isendrecv(send, dest, sendTag, buf, source, recvTag)
}

// outgoing checks an exchange, and returns buf's data in a place that the incoming message
// cannot overwrite.
func (c *Comm) outgoing(buf datatype.Buffer, dest, sendTag, source, recvTag int) (datatype.Buffer, error) {
	if err := c.checkExchange(dest, sendTag, source, recvTag); err != nil || dest == ProcNull || source == ProcNull {
		return buf, err
	}
	return packedCopy(buf)
}

// hugeCopy is the size from which two system calls cost nothing beside the copying.
const hugeCopy = 16 << 20

func packedCopy(buf datatype.Buffer) (datatype.Buffer, error) {
	size := buf.Size()
	if size >= hugeCopy {
		// Go ends the process when the kernel refuses it memory, so ask the kernel first.
		trial, err := unix.Mmap(-1, 0, size, unix.PROT_READ|unix.PROT_WRITE, unix.MAP_PRIVATE|unix.MAP_ANONYMOUS)
		if err == nil {
			err = unix.Munmap(trial)
		}
		if err != nil {
			return datatype.Buffer{}, mpierr.New(mpierr.NoMem, "no room for a copy of the message's %d bytes: %v", size, err)
		}
	}
	packed := make([]byte, size)
	buf.Pack(packed, 0)
	return datatype.Bytes(packed), nil
}

func (c *Comm) checkExchange(dest, sendTag, source, recvTag int) error {
	return cmp.Or(c.checkSend(dest, sendTag), c.checkReceive(source, recvTag))
}
