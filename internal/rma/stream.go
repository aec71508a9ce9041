package rma

// This file carries a connection's records, as a stream of bytes in the engine's frames.

// Write sends what is owed to the peer, as far as the link has room. Progress calls it.
func (c *connection) Write() (wrote, more bool) {
	for ; ; wrote = true {
		if c.reported != c.applied {
			c.reported = c.applied
			c.add(header{code: code{kind: recordAcknowledge, flags: uint8(bit(c.service.engine.InAsyncProgress()))}, value: c.applied}, 0)
		}
		if c.encode(); c.unsent() == 0 {
			return wrote, false
		}
		n := c.port.Send(c.out[c.written:])
		if n == 0 {
			return wrote, true
		}
		c.dropOutput(n)
	}
}

func (c *connection) dropOutput(n int) {
	c.written += n
	c.gone += uint64(n)
	if c.written >= c.unsent() {
		c.out, c.written = c.out[:copy(c.out, c.out[c.written:])], 0
	}
	c.service.engine.Interrupt()
}

// push writes as much as there is room for now, and leaves the rest to progress.
func (c *connection) push() {
	if _, more := c.Write(); more {
		c.port.Owe()
	}
}

// Deliver takes the next bytes of the peer's stream, which may begin or end inside a record.
func (c *connection) Deliver(data []byte) {
	c.service.touch(c)
	for len(data) > 0 {
		if len(c.partial) == 0 && len(data) >= headerSize && lengthOf(data) <= len(data) {
			length := lengthOf(data)
			c.takeRecord(data[:length])
			data = data[length:]
			continue
		}
		wanted := headerSize
		if len(c.partial) >= headerSize {
			wanted = lengthOf(c.partial)
		}
		n := min(wanted-len(c.partial), len(data))
		c.partial, data = append(c.partial, data[:n]...), data[n:]
		if len(c.partial) >= headerSize && len(c.partial) == lengthOf(c.partial) {
			c.takeRecord(c.partial)
			c.partial = c.partial[:0]
		}
	}
	if c.reported != c.applied || c.queue.len() > 0 {
		c.port.Owe()
	}
}

// Fail gives up all that is outstanding, when the engine finds that the peer has failed. Requests get
// the error, and so does the next call that completes operations on a window with that peer.
func (c *connection) Fail(cause error) {
	for _, w := range c.service.windows {
		if w.failure == nil && (!c.idle() || c.unsent() > 0) && w.group.Has(c.port.Peer()) {
			w.failure = cause
		}
	}
	for c.fetches.len() > 0 {
		c.endFetch(cause)
	}
	for ; c.queue.len() > 0; c.queue.pop() {
		if r := c.queue.first().request; r != nil {
			r.Status.Err = cause
			c.service.engine.Complete(r)
		}
		c.encoded++
	}
	c.acknowledged = c.issued
	c.dropOutput(c.unsent())
}

// awaitWritten sees the output onto the link, so that it arrives whatever the program does next.
func (c *connection) awaitWritten() {
	goal := c.gone + uint64(c.unsent())
	c.await(func() bool { return c.gone >= goal })
}

// await is for what needs nothing of the peer's program, and so is never part of a deadlock.
func (c *connection) await(finished func() bool) {
	if finished() {
		return
	}
	if c.push(); finished() {
		return
	}
	betting := c.attention.betting
	waited, err := c.service.engine.TimeOnLink(c.port.Peer(), finished)
	if betting && waited > 0 {
		c.attention.payFor(waited)
	}
	if err != nil {
		c.Fail(err)
	}
}
