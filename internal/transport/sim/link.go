package sim

import (
	"time"
	"unsafe"

	"github.com/highball-mpi/highball/internal/transport"
)

// A link is one direction between two processes.
type link struct {
	from, to *Process
	frames   []frame // in flight, or arrived and not yet taken
	used     int     // their room
	reserved frame
	refused  bool // the sender waits for room
}

type frame struct {
	header  transport.Header
	payload []byte
	arrives time.Duration
}

func room(payload int) int { return payload + int(unsafe.Sizeof(transport.Header{})) }

func (l *link) MaxWhole() int { return l.from.world.config.MaxWhole }

func (l *link) Reserve(least, most int) (*transport.Header, []byte) {
	w := l.from.world
	length := most
	if least < most {
		// Pieces of uneven length, which end in the middle of elements. However small whole
		// frames are, a long message must not take too many.
		length = min(most, max(least, most/8+w.random.IntN(w.config.MaxWhole)))
	}
	if l.used > 0 && l.used+room(length) > w.config.Room {
		l.refused = true
		return nil, nil
	}
	l.reserved = frame{payload: make([]byte, length)}
	return &l.reserved.header, l.reserved.payload
}

func (l *link) Commit() {
	w := l.from.world
	w.lastFrame = w.now
	l.reserved.arrives = w.carry(l.from.id, l.to.id, room(len(l.reserved.payload)))
	if len(l.frames) == 0 {
		l.to.incoming = append(l.to.incoming, l)
	} else {
		l.reserved.arrives = max(l.reserved.arrives, l.frames[len(l.frames)-1].arrives)
	}
	l.frames = append(l.frames, l.reserved)
	l.used += room(len(l.reserved.payload))
	l.to.expect(news, l.reserved.arrives)
}

func (l *link) deliver(sink transport.Sink) (more bool) {
	f := l.frames[0]
	l.frames[0], l.frames = frame{}, l.frames[1:]
	l.used -= room(len(f.payload))
	more = sink.Deliver(l.from.id, &f.header, f.payload)
	clear(f.payload) // the sink may not keep it
	if l.refused {
		l.refused = false
		at := l.from.world.now + l.from.world.delay()
		l.from.roomAt = append(l.from.roomAt, at)
		l.from.expect(news, at)
		sink.Stalled(l.from.id)
	}
	return more
}

// Wake arrives behind the frames that were sent before it.
func (l *link) Wake() {
	at := l.from.world.now + l.from.world.delay()
	if len(l.frames) > 0 {
		at = max(at, l.frames[len(l.frames)-1].arrives)
	}
	l.to.wakeAt = append(l.to.wakeAt, at)
	l.to.expect(wakeRequest, at)
}

func (l *link) Split(size int) (get int, direct bool) {
	w := l.from.world
	if w.config.DirectFrom == 0 || size < w.config.DirectFrom {
		return 0, false
	}
	return []int{0, size / 2, size}[w.random.IntN(3)], true
}

func (l *link) Get(dst []byte, address uint64) bool {
	return l.copy(dst, memoryAt(address, len(dst)))
}
func (l *link) Put(address uint64, src []byte) bool {
	return l.copy(memoryAt(address, len(src)), src)
}

func (l *link) copy(dst, src []byte) bool {
	w := l.from.world
	if w.random.Float64() < w.config.Refusal {
		return false
	}
	copy(dst, src)
	return true
}

// memoryAt reaches a peer's buffer, which is in this address space and held by its request.
func memoryAt(address uint64, length int) []byte {
	return unsafe.Slice(*(**byte)(unsafe.Pointer(&address)), length)
}
