package ofi

import (
	"slices"

	"github.com/highball-mpi/highball/internal/transport"
)

// An rdmaBuffer is a receive's buffer, while the sender may write to it. It is written in chunks, and a
// write's immediate data has the buffer's handle and the chunk's number. A chunk may come twice.
type rdmaBuffer struct {
	link      *link
	header    transport.Header // with the id of the receive
	handle    uint32
	room      []byte
	regions   [MaxRails]Region
	chunkSize int
	isEager   bool
	arrived   [maxChunks / 64]uint64
}

const (
	chunkBits  = 8
	maxChunks  = 1 << chunkBits
	maxHandle  = 1<<(32-chunkBits) - 1
	maxBuffers = 1024

	// leastRDMA is the size below which registering costs more than copying.
	leastRDMA = 16 << 10
)

// zeroCopyReceives are the buffers that a link's peer may write to.
type zeroCopyReceives struct {
	buffers      map[uint32]*rdmaBuffer // by the id of the receive
	unadvertised []*rdmaBuffer
}

// chunkSize cuts fine enough for several rails to share the work by their speeds.
func (t *Transport) chunkSize(size int) int {
	chunk, most := 4<<20, t.rails[0].MaxWrite
	for _, r := range t.rails[1:] {
		chunk, most = 256<<10, min(most, r.MaxWrite)
	}
	if chunk = max(min(chunk, most), (size+maxChunks-1)/maxChunks); chunk > most {
		return 0
	}
	return chunk
}

// ReceiveZeroCopy registers the buffer if it can. Otherwise the data comes in frames.
func (l *link) ReceiveZeroCopy(id uint32, room []byte) {
	t := l.t
	if t.config.NoRMA || len(room) < leastRDMA || len(t.buffers) >= maxBuffers {
		return
	}
	// Another rail may have to finish what a silent one has begun. That is safe only once nothing
	// more can come of it, in a buffer that is the program's again.
	if len(t.rails) > 1 && !t.rails[0].EndsWrites {
		return
	}
	w := t.freeBuffers.get()
	*w = rdmaBuffer{link: l, header: transport.Header{ID: id}, room: room, chunkSize: t.chunkSize(len(room))}
	if w.chunkSize == 0 || register(t.rails, room, true, &w.regions) != nil {
		t.freeBuffers.put(w)
		return
	}
	if l.buffers == nil {
		l.buffers = map[uint32]*rdmaBuffer{}
	}
	l.buffers[id] = w
	l.open(w)
}

func (l *link) open(w *rdmaBuffer) {
	t := l.t
	// Handles go round slowly, so that a late completion finds no buffer. Immediate data is never 0.
	for w.handle == 0 || t.buffers[w.handle] != nil {
		t.lastHandle++
		w.handle = t.lastHandle & maxHandle
	}
	t.buffers[w.handle], l.unadvertised = w, append(l.unadvertised, w)
}

// EndZeroCopyReceive deregisters the buffer, before the program can have it back.
func (l *link) EndZeroCopyReceive(id uint32) {
	if w := l.buffers[id]; w != nil {
		deregister(l.t.rails, &w.regions)
		delete(l.buffers, id)
		delete(l.t.buffers, w.handle)
		l.t.freeBuffers.put(w)
	}
}

// advertise reports whether every buffer's advert is now in the log, ahead of any frame that asks for their data.
func (l *link) advertise() bool {
	for i, w := range l.unadvertised {
		r, payload := l.addRecord(recordAdvert, len(l.t.rails)*targetSize)
		if r == nil {
			l.unadvertised = slices.Delete(l.unadvertised, 0, i)
			return false
		}
		if w.isEager {
			r.Kind = recordEagerAdvert
		}
		r.Header = transport.Header{ID: w.header.ID, Source: int32(w.handle), Word: uint64(w.chunkSize)}
		for rail := range l.t.rails {
			targetsOf(payload)[rail] = w.regions[rail].Target
		}
	}
	l.unadvertised = slices.Delete(l.unadvertised, 0, len(l.unadvertised))
	return true
}

// awaits returns the buffer, if it still lacks that chunk.
func (t *Transport) awaits(handle uint32, chunk int) *rdmaBuffer {
	if w := t.buffers[handle]; w != nil && chunk*w.chunkSize < len(w.room) && w.arrived[chunk/64]>>(chunk%64)&1 == 0 {
		return w
	}
	return nil
}

func (t *Transport) landed(handle uint32, chunk int, sink transport.LandingSink) {
	if w := t.awaits(handle, chunk); w != nil {
		w.arrived[chunk/64] |= 1 << (chunk % 64)
		t.news = true
		sink.Landed(w.link.id, &w.header, min(w.chunkSize, len(w.room)-chunk*w.chunkSize))
	}
}

// takeInline relies on the order of records: a chunk is whole with its last byte.
func (t *Transport) takeInline(h *transport.Header, data []byte, sink transport.LandingSink) {
	handle, chunk := uint32(h.Source), int(h.Tag)
	if w := t.awaits(handle, chunk); w != nil {
		if end := int(h.Word) + copy(w.room[h.Word:], data); end == len(w.room) || end%w.chunkSize == 0 {
			t.landed(handle, chunk, sink)
		}
	}
}
