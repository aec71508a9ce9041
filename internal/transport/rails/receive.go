package rails

import (
	"errors"
	"fmt"

	"github.com/highball-mpi/highball/internal/transport"
)

// ErrProtocol marks bytes that no peer of this version would send.
var ErrProtocol = errors.New("the stream is corrupt")

// received is what has come from the peer.
type received struct {
	position uint64              // in its log
	floor    uint64              // every chunk below this number
	above    map[uint64]struct{} // and these
	unacked  int                 // bytes and chunks, weighed so that maxLogBytes is all that the sender may have open
	ackOwed  bool
}

func (g *received) has(number uint64) bool {
	_, ok := g.above[number]
	return number < g.floor || ok
}

func (g *received) addChunk(number uint64) {
	if number != g.floor {
		if g.above == nil {
			g.above = map[uint64]struct{}{}
		}
		g.above[number] = struct{}{}
		return
	}
	for g.floor++; ; g.floor++ {
		g.count(maxLogBytes / maxCopies)
		if !g.has(g.floor) {
			return
		}
		delete(g.above, g.floor)
	}
}

func (g *received) count(n int) {
	if g.unacked += n; g.unacked >= maxLogBytes/4 {
		g.ackOwed = true
	}
}

// A reader is a rail's state between reads.
type reader struct {
	buffer []byte // what has been read and not understood yet

	// The chunk that is being read straight to its place.
	landing record
	dest    []byte // what is left of that; nil to discard the bytes
	toLand  int
}

const (
	firstBuffer = 4 << 10
	// readPerCall keeps one rail from holding up the others.
	readPerCall = 2 << 20
)

// Receive reads a rail and delivers all that is whole, since nothing would say later that a
// frame is waiting here. It reports whether any byte came. The caller then calls Flush.
func (b *Bundle) Receive(r *Rail, sink transport.LandingSink) (came bool) {
	for total := 0; r.Err == nil && total < readPerCall; {
		n, full := b.read(r, sink)
		if total += n; n > 0 {
			came = true
			b.parse(r, sink)
		}
		if !full {
			break
		}
	}
	return came
}

// read reports whether it got all that it asked for, in which case there may be more.
func (b *Bundle) read(r *Rail, sink transport.LandingSink) (n int, full bool) {
	if r.buffer == nil {
		r.buffer = make([]byte, 0, firstBuffer)
	}
	room := r.buffer[len(r.buffer):cap(r.buffer)]
	if r.toLand == 0 {
		n, r.Err = r.Wire.Read(room, nil)
		r.buffer = r.buffer[:len(r.buffer)+n]
		if full = n == len(room); full && cap(r.buffer) < maxLogRecord/2 {
			r.grow(2 * cap(r.buffer))
		}
		return n, full
	}
	// If a repeat has come by another rail meanwhile, the place may be the program's again.
	if b.got.has(r.landing.position) {
		r.dest = nil
		room = room[:min(len(room), r.toLand)]
		n, r.Err = r.Wire.Read(room, nil)
		r.toLand -= n
		return n, n == len(room)
	}
	n, r.Err = r.Wire.Read(r.dest, room[:recordSize]) // and no further: another chunk may follow
	landed := min(n, r.toLand)
	full = n == r.toLand+recordSize
	r.dest, r.toLand, r.buffer = r.dest[landed:], r.toLand-landed, r.buffer[:n-landed]
	if r.toLand == 0 {
		r.dest = nil
		b.got.addChunk(r.landing.position)
		sink.Landed(b.peer, &r.landing.header, int(r.landing.length))
	}
	return n, full
}

func (r *Rail) grow(size int) {
	if size > cap(r.buffer) {
		r.buffer = append(make([]byte, 0, size), r.buffer...)
	}
}

func (b *Bundle) parse(r *Rail, sink transport.LandingSink) {
	rest, need, rec := r.buffer, 0, &r.landing
	for len(rest) >= recordSize && r.Err == nil && r.toLand == 0 {
		rec.decode(rest)
		if err := b.check(rec); err != nil {
			r.Err = err
			return
		}
		b.log.acknowledge(rec.ackedLog)
		b.chunks.acknowledge(rec.ackedChunks)
		body, length := rest[recordSize:], int(rec.length)
		if len(body) >= length {
			if err := b.take(rec, body[:length], sink); err != nil {
				r.Err = err
			}
			rest = body[length:]
		} else if b.startLanding(r, body, sink) {
			rest = nil
		} else {
			need = recordSize + length
			break
		}
	}
	if len(rest) < len(r.buffer) {
		r.buffer = r.buffer[:copy(r.buffer, rest)]
	}
	r.grow(need)
}

// startLanding has the rest of a chunk, of which begun has come, bypass the buffer if it can.
func (b *Bundle) startLanding(r *Rail, begun []byte, sink transport.LandingSink) bool {
	rec := &r.landing
	if rec.kind != chunkRecord {
		return false
	}
	if !b.got.has(rec.position) {
		dest := sink.Landing(&rec.header, int(rec.length))
		if dest == nil {
			return false
		}
		r.dest = dest[copy(dest, begun):]
	}
	r.toLand = int(rec.length) - len(begun)
	return true
}

func (b *Bundle) check(rec *record) error {
	switch {
	case int(rec.length) > rec.kind.maxLength():
		return fmt.Errorf("%w: a record of kind %d has %d bytes", ErrProtocol, rec.kind, rec.length)
	case rec.ackedLog > b.log.end() || rec.ackedChunks > b.chunks.numbered:
		return fmt.Errorf("%w: it acknowledges what was never sent", ErrProtocol)
	case rec.kind == logRecord && rec.position > b.got.position,
		rec.kind == chunkRecord && rec.position >= b.got.floor+maxChunksAhead:
		return fmt.Errorf("%w: it has a gap", ErrProtocol)
	}
	return nil
}

func (b *Bundle) take(rec *record, body []byte, sink transport.LandingSink) error {
	switch rec.kind {
	case logRecord:
		seen := b.got.position - rec.position
		b.got.ackOwed = b.got.ackOwed || seen > 0
		return b.takeEntries(&rec.header, body[min(seen, uint64(len(body))):], sink)
	case chunkRecord:
		if !b.got.has(rec.position) {
			b.got.addChunk(rec.position)
			sink.Deliver(b.peer, &rec.header, body)
		}
	case retireRecord:
		for _, r := range b.rails {
			if r.ID == rec.position && r.Err == nil {
				r.Err = ErrRetired
			}
		}
	}
	return nil
}

func (b *Bundle) takeEntries(h *transport.Header, entries []byte, sink transport.LandingSink) error {
	for len(entries) > 0 {
		if len(entries) < entrySize || entryLength(entries) > min(len(entries), entrySize+maxWhole) {
			return fmt.Errorf("%w: a frame runs past its record", ErrProtocol)
		}
		size := entryLength(entries)
		b.got.position += uint64(size)
		b.got.count(size)
		if order.Uint32(entries) == leaveMark {
			b.departed, b.got.ackOwed = true, true
		} else {
			decodeHeader(h, entries[4:])
			sink.Deliver(b.peer, h, entries[entrySize:size])
		}
		entries = entries[size:]
	}
	return nil
}
