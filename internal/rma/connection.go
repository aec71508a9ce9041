package rma

import (
	"encoding/binary"
	"slices"

	"github.com/highball-mpi/highball/internal/datatype"
	"github.com/highball-mpi/highball/internal/p2p"
)

// A connection is this process's end of the stream to one other, for all windows. On it the process
// is both an origin and a target.
type connection struct {
	service *Service
	port    *p2p.Port
	listed  bool // in Service.active

	out     []byte // records, of which the first written bytes have gone
	written int
	gone    uint64 // bytes written so far
	partial []byte // the start of a record whose end has yet to come

	// As an origin. issued and acknowledged are running sums of records' charges.
	queue                fifo[transfer] // not wholly encoded
	encoded              uint64         // transfers that have left the queue
	fetches              fifo[fetch]
	issued, acknowledged uint64
	lastFetch            uint64 // the value of issued just after the latest record that fetches
	attention            attention

	// As a target.
	applied, reported uint64
}

// A fetch is where the reply to one record belongs.
type fetch struct {
	into    datatype.Buffer
	from    int
	request *p2p.Request
	last    bool // of its request
}

const (
	mostQueued   = 256      // transfers on a connection
	batchBytes   = 60 << 10 // of output, past which it is written at once and no more is encoded
	straightFrom = 256      // bytes of an operand that go straight into a frame of shared memory, and not by way of out
	keptBytes    = 4 << 10  // of buffer that an idle connection keeps
)

// creditFor returns the bytes of records that an origin may have outstanding with each target of a window
// of so many ranks, so that neither side holds much more than 16 MiB for all of them.
func creditFor(ranks int) uint64 { return uint64(min(max(16<<20/ranks, recordBytes), 2<<20)) }

func (c *connection) idle() bool  { return c.queue.len() == 0 && c.acknowledged == c.issued }
func (c *connection) unsent() int { return len(c.out) - c.written }

// awaitRoom comes before the choice of a path, since other threads may change that while it waits.
func (c *connection) awaitRoom() {
	if c.queue.len() >= mostQueued {
		c.await(func() bool { return c.queue.len() < mostQueued/2 })
	}
}

// issue takes over a transfer. A lone one goes at once, and so does one that the kernel could have
// copied by now. Others travel together.
func (c *connection) issue(t *transfer) {
	if !c.listed {
		c.listed, c.service.active = true, append(c.service.active, c)
	}
	lone, err := c.idle(), c.service.engine.Failure(c.port.Peer())
	if err != nil || c.queue.len() > 0 || !c.encodeRest(t) {
		c.queue.push(*t)
	}
	switch {
	case err != nil:
		c.Fail(err)
	case lone || c.attention.betting || c.unsent() >= batchBytes:
		c.push()
	default:
		c.port.Owe()
	}
}

// encode turns queued transfers into records, as far as there is credit.
func (c *connection) encode() {
	for c.queue.len() > 0 && c.encodeRest(c.queue.first()) {
		c.queue.pop()
		c.encoded++
		c.service.engine.Interrupt()
	}
}

// encodeRest reports whether there was credit for all that is left of a transfer.
func (c *connection) encodeRest(t *transfer) bool {
	for t.done < t.size {
		if c.unsent() >= batchBytes || c.issued-c.acknowledged >= t.window.credit {
			return false
		}
		c.encodePiece(t)
	}
	if t.request != nil && !t.fetches() {
		c.service.engine.Complete(t.request)
	}
	return true
}

func (c *connection) encodePiece(t *transfer) {
	start, spans, bytes := len(c.out), 0, 0
	c.extend(headerSize)
	t.spans(recordBytes, stridedRuns, func(p datatype.Pattern) bool {
		c.out = appendSpan(c.out, p)
		spans, bytes = spans+1, bytes+p.Bytes()
		return spans < recordSpans
	})
	if t.compares() {
		c.out = append(c.out, t.compare[:bytes]...)
	}
	h, operand := c.service.headerFor(&t.action), bytes*int(bit(t.gives()))
	h.length, h.window, h.value = len(c.out)-start+operand, t.window.id, uint64(spans)<<32|uint64(bytes)
	h.put(c.out[start:])
	c.charge(h)
	if operand >= straightFrom && c.port.Shared() && c.port.SendWith(c.out[c.written:], t.origin, t.done, operand) {
		c.gone += uint64(operand)
		c.dropOutput(c.unsent())
	} else if operand > 0 {
		t.origin.Pack(c.extend(operand), t.done)
	}
	if t.fetches() {
		c.fetches.push(fetch{t.result, t.done, t.request, t.done+bytes == t.size})
		c.lastFetch = c.issued
	}
	t.done += bytes
}

func (c *connection) charge(h header) {
	if c.issued == c.acknowledged && h.charge() > 0 {
		c.port.Expect()
	}
	c.issued += h.charge()
}

// extend returns n more bytes of output, to be filled.
func (c *connection) extend(n int) []byte {
	c.out = slices.Grow(c.out, n)[:len(c.out)+n]
	return c.out[len(c.out)-n:]
}

// add appends a record, and returns its body, to be filled.
func (c *connection) add(h header, body int) []byte {
	h.length = headerSize + body
	record := c.extend(h.length)
	h.put(record)
	c.charge(h)
	return record[headerSize:]
}

// sendControl has a record with no body written by the next round of progress. It may overtake queued transfers.
func (c *connection) sendControl(kind recordKind, w *Window, value uint64) {
	c.add(header{code: code{kind: kind}, window: w.id, value: value}, 0)
	c.port.Owe()
}

// shrink gives up long buffers that hold nothing, or memory would follow the number of peers.
func (c *connection) shrink() {
	if len(c.out) == 0 && cap(c.out) > keptBytes {
		c.out = nil
	}
	if len(c.partial) == 0 && cap(c.partial) > keptBytes {
		c.partial = nil
	}
	c.queue.shrink()
	c.fetches.shrink()
}

func (c *connection) takeRecord(record []byte) {
	h, body := headerOf(record), record[headerSize:]
	c.applied += h.charge()
	switch h.kind {
	case recordAcknowledge:
		if c.acknowledged = h.value; c.acknowledged == c.issued {
			c.port.Answered()
		}
		c.attention.noteAnswer(h.flags != 0, c.idle())
	case recordData:
		f := c.fetches.first()
		f.into.Unpack(body, f.from)
		c.endFetch(nil)
	case recordRefusal:
		c.takeRefusal(h, int(binary.LittleEndian.Uint64(body)))
	case recordOperate:
		c.attention.noteRequest()
		c.operate(h, body)
	default:
		if w := c.service.window(h.window); w != nil { // a wake may outlast its window
			w.takeControl(c, h)
		}
	}
}

func (c *connection) endFetch(err error) {
	f := c.fetches.first()
	if f.request != nil && err != nil {
		f.request.Status.Err = err
	}
	if f.request != nil && f.last {
		c.service.engine.Complete(f.request)
	}
	c.fetches.pop()
}

// takeRefusal leaves the error to the operation's request if that is still pending, and else to
// the next call that completes operations on the window.
func (c *connection) takeRefusal(h header, offset int) {
	w := c.service.window(h.window)
	if w == nil {
		return
	}
	err := errUnattached(w.group.Rank(c.port.Peer()), offset, int(h.value))
	fetches := h.flags&flagFetches != 0
	if w.failure == nil && (!fetches || c.fetches.first().request == nil) {
		w.failure = err
	}
	if fetches {
		c.endFetch(err)
	}
}

// A completion is how far a flush takes operations.
type completion uint8

const (
	atOrigin completion = iota
	atTarget
)

// flush completes the transfers that have been issued so far.
func (c *connection) flush(reach completion) {
	c.service.flushes++
	c.awaitEncoded()
	goal := c.issued
	if reach == atOrigin {
		goal = c.lastFetch
	}
	if c.acknowledged < goal {
		c.await(func() bool { return c.acknowledged >= goal })
	}
}

func (c *connection) awaitEncoded() {
	if goal := c.encoded + uint64(c.queue.len()); c.encoded < goal {
		c.await(func() bool { return c.encoded >= goal })
	}
}
