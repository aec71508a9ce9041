package multipath

import (
	"errors"
	"io"
	"slices"
	"syscall"
)

// A path is one pipe or socket. Its reader never waits for the Conn's, since there is room for the
// maxUnacked bytes that the peer may send; so a slow consumer does not make it look silent.
type path struct {
	name   string
	r      io.Reader
	w      io.WriteCloser
	direct bool // it ends at the peer's own socket

	// Under Conn.mu.
	closed         bool
	heard          int // the beat in which bytes last arrived
	peerNotHearing bool
	next           uint64 // the first byte not yet sent on it
	sentAck        uint64
	sentBeat       int
}

func (c *Conn) attach(p *path) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.ctx.Err() != nil {
		go c.drop(p, c.ctx.Err())
		return
	}
	p.heard, p.sentBeat, c.hungUp = c.beats, -1, 0
	c.paths = append(c.paths, p)
	c.choosePath()
	go func() { c.drop(p, c.receive(p)) }()
	go c.transmit(p)
}

func (c *Conn) drop(p *path, cause error) {
	defer func() { _ = p.w.Close() }() // TLS may take its time, so not under the lock
	c.mu.Lock()
	defer c.mu.Unlock()
	if p.closed {
		return
	}
	p.closed, c.lastErrors[p.name] = true, describe(cause)
	c.paths = slices.DeleteFunc(c.paths, func(other *path) bool { return other == p })
	if c.active == p {
		c.active = nil
		c.choosePath()
	}
	// A kernel closes a dead process's sockets. A remote shell may end for reasons of its own.
	if byPeer := closedByPeer(cause); c.leaving && (byPeer || len(c.paths) == 0) {
		c.end(io.EOF)
	} else if byPeer && p.direct || len(c.paths) == 0 && (byPeer || cause == errGarbled) {
		c.hungUp = c.beats + hangUpBeats
	}
	c.changed.Broadcast()
}

func closedByPeer(err error) bool {
	return errors.Is(err, io.EOF) || errors.Is(err, io.ErrUnexpectedEOF) || errors.Is(err, syscall.ECONNRESET)
}

// describe leaves out the addresses that package net puts in its errors.
func describe(err error) string {
	if closedByPeer(err) {
		return "closed"
	}
	for errors.Unwrap(err) != nil {
		err = errors.Unwrap(err)
	}
	return err.Error()
}

// An arrivalReader notes every arrival, so that a path which is slow to deliver a whole frame is still heard.
type arrivalReader struct {
	c *Conn
	p *path
}

func (e arrivalReader) Read(b []byte) (int, error) {
	n, err := e.p.r.Read(b)
	if n > 0 {
		e.c.mu.Lock()
		e.p.heard, e.c.hungUp = e.c.beats, 0
		e.c.mu.Unlock()
	}
	return n, err
}

func (c *Conn) receive(p *path) error {
	buffer := new([headerSize + maxData]byte)
	for {
		f, err := readFrame(arrivalReader{c, p}, buffer)
		if err == nil {
			err = c.accept(p, f)
		}
		if err != nil {
			return err
		}
	}
}

func (c *Conn) accept(p *path, f frame) error {
	c.mu.Lock()
	defer c.mu.Unlock()
	received, end := c.consumed+uint64(c.unread.Len()), f.offset+uint64(len(f.data))
	// There is never a gap: a path goes on from its own last byte, or from one that was acknowledged.
	if f.offset > received || end > c.consumed+maxUnacked || f.ack > c.acked+uint64(c.unacked.Len()) {
		return errGarbled
	}
	if end > received {
		c.unread.Write(f.data[received-f.offset:])
	}
	if f.ack > c.acked {
		c.unacked.Next(int(f.ack - c.acked))
		c.acked = f.ack
	}
	if p.peerNotHearing = f.flags&flagNotHearing != 0; f.flags&flagClose != 0 {
		c.end(io.EOF)
	}
	c.changed.Broadcast()
	return nil
}

// transmit leaves a broken path to its reader, which first takes what has arrived.
func (c *Conn) transmit(p *path) {
	var buffer []byte
	for more := true; more; {
		if buffer, more = c.awaitFrame(p, buffer); len(buffer) > 0 {
			if _, err := p.w.Write(buffer); err != nil {
				return
			}
		}
	}
}

// awaitFrame waits until a path is owed something, and encodes it.
func (c *Conn) awaitFrame(p *path, buffer []byte) (encoded []byte, more bool) {
	c.mu.Lock()
	defer c.mu.Unlock()
	for ; !p.closed && c.ctx.Err() == nil; c.changed.Wait() {
		f := frame{offset: max(p.next, c.acked), ack: c.consumed}
		if p == c.active {
			unsent := c.unacked.Bytes()[f.offset-c.acked:]
			f.data = unsent[:min(len(unsent), maxData)]
		}
		if !c.hears(p) {
			f.flags |= flagNotHearing
		}
		if c.leaving {
			f.flags |= flagClose
		}
		if len(f.data) > 0 || c.leaving || p.sentBeat < c.beats || f.ack-p.sentAck >= maxUnacked/4 {
			p.next, p.sentAck, p.sentBeat = f.offset+uint64(len(f.data)), f.ack, c.beats
			return f.encode(buffer), !c.leaving
		}
	}
	return nil, false
}
