package rails

import (
	"slices"

	"github.com/highball-mpi/highball/internal/transport"
)

// An orderedLog holds the frames that must arrive in order, from the first that is not
// acknowledged. An entry is a payload's length, a header and the payload.
type orderedLog struct {
	bytes       []byte
	first       uint64 // the position of bytes[0]
	acked, sent uint64
	rail        *Rail // that carries what lies between those two

	header   transport.Header // of the reserved entry
	reserved int              // its size
}

const (
	entrySize = 4 + headerSize
	leaveMark = 1<<32 - 1 // in place of a length: the sender is leaving

	// maxLogBytes bounds the log. The receiver acknowledges by quarters of it, with no frame
	// and no credit, so room always comes.
	maxLogBytes = 2 << 20
)

func (l *orderedLog) end() uint64 { return l.first + uint64(len(l.bytes)) }

func (l *orderedLog) from(position uint64) []byte { return l.bytes[position-l.first:] }

func (l *orderedLog) reserve(length int) (*transport.Header, []byte) {
	if l.reserved = entrySize + length; l.end()-l.acked+uint64(l.reserved) > maxLogBytes {
		return nil, nil
	}
	l.makeRoom(l.reserved)
	return &l.header, l.bytes[len(l.bytes)+entrySize : len(l.bytes)+l.reserved]
}

func (l *orderedLog) makeRoom(n int) {
	if done := int(l.acked - l.first); done > 0 && (done == len(l.bytes) || len(l.bytes)+n > cap(l.bytes) && done >= len(l.bytes)/2) {
		l.bytes, l.first = l.bytes[:copy(l.bytes, l.bytes[done:])], l.acked
	}
	l.bytes = slices.Grow(l.bytes, n)
}

func (l *orderedLog) commit() {
	entry := l.bytes[len(l.bytes) : len(l.bytes)+l.reserved]
	order.PutUint32(entry, uint32(l.reserved-entrySize))
	encodeHeader(entry[4:], &l.header)
	l.bytes = l.bytes[:len(l.bytes)+l.reserved]
}

func (l *orderedLog) appendLeave() {
	l.bytes = append(order.AppendUint32(l.bytes, leaveMark), make([]byte, headerSize)...)
}

func (l *orderedLog) acknowledge(position uint64) {
	l.acked = max(l.acked, position)
	l.sent = max(l.sent, l.acked)
}

// entryLength returns the whole size of the entry at the start of b.
func entryLength(b []byte) int {
	if length := order.Uint32(b); length != leaveMark {
		return entrySize + int(length)
	}
	return entrySize
}

func (b *Bundle) flushLog() {
	l := &b.log
	for l.sent < l.end() {
		// With nothing in flight, a change of rail can't open a gap.
		if l.sent == l.acked {
			l.rail = b.fastestFreeRail()
		}
		if l.rail == nil || !l.rail.free() {
			return
		}
		body := l.from(l.sent)
		if len(body) > maxLogRecord {
			n := 0
			for n+entryLength(body[n:]) <= maxLogRecord {
				n += entryLength(body[n:])
			}
			body = body[:n]
		}
		b.write(l.rail, record{kind: logRecord, position: l.sent}, body)
		l.sent += uint64(len(body))
		if l.rail.Blocked() {
			l.rail.body = slices.Clone(l.rail.body) // the log may move
		}
	}
}

func (b *Bundle) fastestFreeRail() (fastest *Rail) {
	for _, r := range b.rails {
		if r.free() && (fastest == nil || r.rate > fastest.rate) {
			fastest = r
		}
	}
	return fastest
}
