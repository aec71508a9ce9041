package trace

import (
	"sync/atomic"

	"golang.org/x/sys/unix"
)

// SharedMemory is the name of the rail within a host.
const SharedMemory = "shared memory"

// A Message is what both of its ends know.
type Message struct {
	Peer    int
	Context uint64
	Tag     int32
	Bytes   int

	Collective bool // it is a step of one, and its tag is the library's
}

// Rail returns the counter of the bytes sent on a rail. The engine's lock guards it.
func (r *Recorder) Rail(name string) *uint64 {
	r.mu.Lock()
	defer r.mu.Unlock()
	for i := range r.railCount {
		if text(r.rails[i].name[:]) == name {
			return &r.rails[i].sent
		}
	}
	if r.railCount == maxRails-1 {
		name = "other rails"
	}
	if r.railCount < maxRails {
		copy(r.rails[r.railCount].name[:], name)
		r.railCount++
	}
	return &r.rails[r.railCount-1].sent
}

// Shared counts bytes that go through shared memory.
func (r *Recorder) Shared(bytes int) { atomic.AddUint64(r.shared, uint64(bytes)) }

// Sent notes a message that is about to be sent.
func (r *Recorder) Sent(m Message, sharedMemory bool) {
	if sharedMemory {
		r.Shared(m.Bytes)
	}
	r.note(Send, m)
}

// Matched notes that a message has met its receive.
func (r *Recorder) Matched(m Message) {
	r.endPolling(m.Peer)
	r.note(Receive, m)
}

// Cancelled strikes out the latest send of such a message, which would else get the next one's arrow.
func (r *Recorder) Cancelled(m Message) {
	r.mu.Lock()
	defer r.mu.Unlock()
	for i := r.used - 1; i >= 0 && r.dropped == 0; i-- {
		if e := &r.events[i]; e.Kind == Send && (Message{int(e.Peer), e.Context, e.Tag, int(e.Bytes), e.Collective}) == m {
			e.Kind = cancelled
			return
		}
	}
}

func (r *Recorder) note(kind Kind, m Message) {
	if len(r.events) == 0 {
		return
	}
	thread := unix.Gettid()
	r.mu.Lock()
	defer r.mu.Unlock()
	at := r.now()
	e := Event{Kind: kind, Start: at, End: at + 1, Track: Background, Peer: int32(m.Peer), Tag: m.Tag, Context: m.Context, Bytes: int64(m.Bytes), Collective: m.Collective}
	if call, ok := r.open[thread]; ok {
		e.Track = call.track
	}
	r.add(e)
}
