package shm

import (
	"sync/atomic"
	"unsafe"

	"github.com/highball-mpi/highball/internal/cpu"
	"github.com/highball-mpi/highball/internal/heap"
	"github.com/highball-mpi/highball/internal/memcopy"
	"github.com/highball-mpi/highball/internal/ring"
	"github.com/highball-mpi/highball/internal/transport"
)

// A link is the pair of rings between this process and one peer.
type link struct {
	ring.Pair
	t         *Transport
	index, id int
	maxWhole  int
	bit       int            // ours, on the peer's doorbell
	remote    *remoteProcess // nil within the job

	// The frame between Reserve and Commit.
	span          uint64
	cellAndLength uint32

	theirs   *segment // nil until it has come from the peer
	doorbell doorbell // the peer's
	cells    cellQueue
	heap     heap.Peer // zero for a remote process, which may unmap its memory at any time
	direct   bool      // no copy from or to the peer's memory has been refused
	thread   int       // stands for the peer in such copies, if its pid no longer does

	listed    bool // in Transport.active
	watched   bool // the peer has been told not to ring
	delivered bool // it has delivered since the watched were last thinned

	writtenAtWake uint64 // Out.Written at the last Wake
}

func newLink(t *Transport, index int) *link {
	l := &link{t: t, index: index, id: t.config.Local[index], maxWhole: t.own.maxWhole()}
	if t.config.SingleCopy && !t.config.Oversubscribed { // what is better copied directly must not go whole
		l.maxWhole = min(l.maxWhole, transport.DirectFrom-1)
	}
	l.Out.Head, l.Out.Base, l.Out.Mask = t.own.ring(index)
	l.Out.Room = l.Out.Mask + 1 - cpu.Line
	return l
}

// connected reports whether the peer's segment is mapped, and adopts it if that is news.
func (l *link) connected() bool { return l.theirs != nil || l.adopt() }

func (l *link) adopt() bool {
	if l.remote != nil {
		if l.theirs = l.remote.theirs.Load(); l.theirs == nil {
			return false
		}
		l.bit = l.theirs.remoteBit()
		l.In.Head, l.In.Base, l.In.Mask = l.theirs.ringIn(l.remote.in)
	} else {
		if l.theirs = l.t.segments[l.index].Load(); l.theirs == nil {
			return false
		}
		l.bit, l.heap = l.t.index, heap.Peer{Table: l.theirs.heapTable(), Segment: l.theirs.at(0)}
		l.In.Head, l.In.Base, l.In.Mask = l.theirs.ring(l.t.index)
	}
	if !l.t.config.Oversubscribed { // or page faults double the time of the first thousands of messages
		memcopy.Populate(unsafe.Slice((*byte)(l.Out.Base), l.Out.Mask+1))
		memcopy.Populate(unsafe.Slice((*byte)(l.In.Base), l.In.Mask+1))
	}
	l.doorbell = *l.theirs.doorbell()
	l.In.ReleaseAt = (l.In.Mask + 1) / 4
	l.direct = l.t.config.SingleCopy && l.theirs.pid != 0
	return true
}

func (l *link) Rings() *ring.Pair { return &l.Pair }
func (l *link) MaxWhole() int     { return l.maxWhole }

func (l *link) Reserve(least, most int) (*transport.Header, []byte) {
	if most > l.maxWhole || least < most && most > cellSize/4 {
		return l.reserveLong(most)
	}
	l.span, l.cellAndLength = ring.Span(most), uint32(most)
	if !l.Out.Fits(l.span) && !l.findRoom(l.span) {
		return nil, nil
	}
	record := l.Out.Begin(l.span)
	return (*transport.Header)(unsafe.Add(record, ring.HeaderAt)), ring.Payload(record, most)
}

// findRoom looks at what the reader has released. If that is too little, it asks the reader to ring
// the doorbell and looks once more, so that no release falls between the two.
func (l *link) findRoom(span uint64) bool {
	if l.Out.Refresh(); l.Out.Fits(span) {
		return true
	}
	l.askForRoom()
	l.Out.Refresh()
	return l.Out.Fits(span)
}

func (l *link) askForRoom() {
	l.t.doorbell.preempt()
	if atomic.LoadUint32(&l.Out.Head.WantsRoom) == 0 {
		atomic.StoreUint32(&l.Out.Head.WantsRoom, 1)
	}
}

func (l *link) Commit() {
	l.Out.Publish(l.span, l.cellAndLength)
	if !l.Out.Watched() {
		l.announce()
	}
	if l.Wrote(l.span); l.span >= ring.LongPayload && cpu.PrefetchPays() && l.Out.Fits(l.span) {
		l.t.prefetcher = cpu.Prefetcher{Start: l.Out.Next(), Taken: 2 * cpu.Line, Size: l.span} // the reader polls the first two
	}
}

// announce tells a peer that does not watch its ring of a record.
func (l *link) announce() {
	l.t.doorbell.preempt()
	if l.theirs == nil {
		// The segment exchange rings when it has mapped the peer. This fence sees to it that either it
		// does so after our write, or we find the mapping.
		cpu.Fence()
		if !l.adopt() {
			return
		}
	}
	l.doorbell.ring(l.bit)
}

func (l *link) Wake() {
	switch {
	case l.connected():
		// A record may have come with no doorbell, and the peer would not look long enough to sweep.
		if l.writtenAtWake != l.Out.Written {
			l.writtenAtWake = l.Out.Written
			l.doorbell.ring(l.bit)
		}
		l.doorbell.wake()
	case l.remote != nil:
		l.remote.theirs.wake()
	default:
		l.t.segments[l.index].wake()
	}
}

// release gives the peer back the room that has been read.
func (l *link) release(sink transport.Sink) {
	if l.In.Release() {
		l.doorbell.ring(l.bit)
		sink.Stalled(l.id)
	}
}

// drain delivers the frames in the peer's ring. It stops after a ring's worth, so that a peer
// that keeps writing can't hold up the others.
func (l *link) drain(sink transport.Sink) (more bool) {
	in := &l.In
	l.delivered, more = true, true
	for stop := in.Read + in.Mask; more && in.Read < stop; {
		record := in.Next()
		cellAndLength, ready := in.Peek()
		if !ready {
			break
		}
		header := (*transport.Header)(unsafe.Add(record, ring.HeaderAt))
		if length := int(cellAndLength); length <= ring.LengthMask {
			in.Read += ring.Span(length)
			more = sink.Deliver(l.id, header, ring.Payload(record, length))
		} else {
			in.Read += cpu.Line
			more = sink.Deliver(l.id, header, l.theirs.cell(length>>ring.CellShift-1, length&ring.LengthMask))
			l.returnCell()
		}
		if in.Read >= in.ReleaseAt {
			l.release(sink)
		}
	}
	l.Drained()
	return more
}

func (l *link) Describe() string {
	if !l.connected() {
		return "shared memory, not connected yet"
	}
	return "shared memory"
}
