// Package rails makes one reliable link out of several byte streams, any of which may fail at
// any byte. It does no I/O but through its wires, and reads no clock, so it runs in the simulator.
//
// A Bundle carries two flows. Frames that must keep their order form a log, which goes over one
// rail at a time; a run of small frames is one record. Long data goes in numbered chunks, in any
// order, each on the rail that should deliver it first.
//
// The sender keeps both until the receiver acknowledges them, as it does in every record that
// it sends. When a rail is dropped, what it carried unacknowledged is sent again. The receiver
// knows a repeat by its position or number, so each frame is delivered exactly once.
package rails

import (
	"errors"
	"slices"
	"time"

	"github.com/highball-mpi/highball/internal/transport"
)

// A Wire is a byte stream to the peer. No method blocks.
type Wire interface {
	// Read fills a and then b with what has arrived, which may be nothing.
	Read(a, b []byte) (int, error)
	// Write takes as much of a and then b as there is room for.
	Write(a, b []byte) (int, error)
	// Queued returns how many of the bytes written have yet to reach the other host.
	Queued() int
}

// ErrRetired is the error of a rail that the peer has given up.
var ErrRetired = errors.New("the other side lost it")

// A Rail is a wire in a bundle.
type Rail struct {
	Wire Wire
	ID   uint64 // the same at both ends
	Err  error  // once set, the rail carries nothing, and should be dropped

	writer
	reader
	gauge
}

// A Bundle is this process's end of the link to one peer.
type Bundle struct {
	peer  int
	rails []*Rail

	// The latest rails that were dropped. Word of them may have been lost with the rail that
	// carried it, so each new rail says it again.
	retired []uint64

	log    orderedLog
	chunks chunkQueue
	got    received

	reservedChunk *chunk
	departed      bool
}

// NewBundle returns a link to a peer, with no rail yet. It takes frames all the same.
func NewBundle(peer int) *Bundle { return &Bundle{peer: peer} }

// Rails returns the rails. The slice is good until the next Add or Drop.
func (b *Bundle) Rails() []*Rail { return b.rails }

// Add puts a wire to use.
func (b *Bundle) Add(w Wire, id uint64) *Rail {
	r := &Rail{Wire: w, ID: id}
	r.retirements = slices.Clone(b.retired)
	b.rails = append(b.rails, r)
	b.got.ackOwed = b.got.ackOwed || b.got.position > 0 || b.got.floor > 0 // the last one may have been lost
	return r
}

// Drop gives up a rail, and queues again what may have been lost on it. With tell, the peer
// is asked to do likewise: it may not notice for a long time.
func (b *Bundle) Drop(r *Rail, tell bool) {
	b.rails = slices.DeleteFunc(b.rails, func(other *Rail) bool { return other == r })
	if b.log.rail == r {
		b.log.rail, b.log.sent = nil, b.log.acked
	}
	b.chunks.requeue(r)
	b.got.ackOwed = true
	if !tell {
		return
	}
	const remembered = 16
	b.retired = append(b.retired[max(len(b.retired)+1-remembered, 0):], r.ID)
	for _, other := range b.rails {
		other.retirements = append(other.retirements, r.ID)
	}
}

// MaxWhole is the longest frame in the log.
func (b *Bundle) MaxWhole() int { return maxWhole }

// Reserve is transport.Link's.
func (b *Bundle) Reserve(least, most int) (*transport.Header, []byte) {
	if least == most {
		return b.log.reserve(most)
	}
	if b.reservedChunk = b.chunks.reserve(most); b.reservedChunk == nil {
		return nil, nil
	}
	return &b.reservedChunk.header, b.reservedChunk.data
}

// Commit queues the reserved frame, for Flush to write.
func (b *Bundle) Commit() {
	if b.reservedChunk != nil {
		b.chunks.push(b.reservedChunk)
		b.reservedChunk = nil
	} else {
		b.log.commit()
	}
}

// SendZeroCopy is transport.ZeroCopySender's.
func (b *Bundle) SendZeroCopy(h transport.Header, data []byte) {
	b.chunks.push(&chunk{header: h, data: data, zeroCopy: true})
}

// EndZeroCopySend is transport.ZeroCopySender's.
func (b *Bundle) EndZeroCopySend(id uint32) {
	b.chunks.forget(func(c *chunk) bool { return c.zeroCopy && c.header.ID == id })
	for _, r := range b.rails {
		// A repeat may be half written. The peer will discard it, but needs its length.
		if r.chunk != nil && r.chunk.zeroCopy && r.chunk.header.ID == id {
			r.body, r.chunk = make([]byte, len(r.body)), nil
		}
	}
}

// Ping has the next Flush write something, which wakes the asynchronous progress of a peer outside MPI.
func (b *Bundle) Ping() { b.got.ackOwed = true }

// Leave tells the peer, after all frames so far, that this process wants nothing more of it.
func (b *Bundle) Leave() { b.log.appendLeave() }

// Departed reports whether the peer has said so.
func (b *Bundle) Departed() bool { return b.departed }

// Acknowledged reports whether the peer has taken in everything.
func (b *Bundle) Acknowledged() bool {
	return b.log.acked == b.log.end() && len(b.chunks.waiting)+len(b.chunks.flying) == 0
}

// Unsent returns how many bytes of frames wait for Flush.
func (b *Bundle) Unsent() int { return int(b.log.end()-b.log.sent) + b.chunks.waitingBytes }

// Flush writes what the rails will take. A rail that is then Blocked needs another Flush when
// it has room.
func (b *Bundle) Flush(now time.Duration) {
	for _, r := range b.rails {
		for r.finishRecord() && len(r.retirements) > 0 {
			id := r.retirements[0]
			r.retirements = r.retirements[1:]
			b.write(r, record{kind: retireRecord, position: id}, nil)
		}
	}
	b.flushLog()
	b.flushChunks(now)
	for _, r := range b.rails {
		if b.got.ackOwed && r.free() {
			b.write(r, record{kind: ackRecord}, nil)
		}
	}
}
