package ofi

import (
	"slices"

	"github.com/highball-mpi/highball/internal/transport"
)

// A window is a receive's buffer, while the sender may write to it. It is written in pieces, and a
// write's notice has the window's handle and the piece's number. A piece may come twice.
type window struct {
	link      *link
	header    transport.Header // with the id of the receive
	handle    uint32
	room      []byte
	regions   [MaxRails]Region
	pieceSize int
	isMailbox bool
	arrived   [maxPieces / 64]uint64
}

const (
	pieceBits  = 8
	maxPieces  = 1 << pieceBits
	maxHandle  = 1<<(32-pieceBits) - 1
	maxWindows = 1024

	// leastWindow is the size below which registering costs more than copying.
	leastWindow = 16 << 10
)

// borrowing is a link's windows.
type borrowing struct {
	windows     map[uint32]*window // by the id of the receive
	unannounced []*window
}

// pieceSize cuts fine enough for several rails to share the work by their speeds.
func (t *Transport) pieceSize(size int) int {
	piece, most := 4<<20, t.rails[0].MaxWrite
	for _, r := range t.rails[1:] {
		piece, most = 256<<10, min(most, r.MaxWrite)
	}
	if piece = max(min(piece, most), (size+maxPieces-1)/maxPieces); piece > most {
		return 0
	}
	return piece
}

// ReceiveZeroCopy opens a window if it can. Without one, the data comes in frames.
func (l *link) ReceiveZeroCopy(id uint32, room []byte) {
	t := l.t
	if t.config.NoRMA || len(room) < leastWindow || len(t.windows) >= maxWindows {
		return
	}
	// Another rail may have to finish what a silent one has begun. That is safe only once nothing
	// more can come of it, in a buffer that is the program's again.
	if len(t.rails) > 1 && !t.rails[0].EndsWrites {
		return
	}
	w := t.spareWindows.get()
	*w = window{link: l, header: transport.Header{ID: id}, room: room, pieceSize: t.pieceSize(len(room))}
	if w.pieceSize == 0 || register(t.rails, room, true, &w.regions) != nil {
		t.spareWindows.put(w)
		return
	}
	if l.windows == nil {
		l.windows = map[uint32]*window{}
	}
	l.windows[id] = w
	l.open(w)
}

func (l *link) open(w *window) {
	t := l.t
	// Handles go round slowly, so that a late notice finds no window. A notice is never 0.
	for w.handle == 0 || t.windows[w.handle] != nil {
		t.lastHandle++
		w.handle = t.lastHandle & maxHandle
	}
	t.windows[w.handle], l.unannounced = w, append(l.unannounced, w)
}

// EndZeroCopyReceive closes the window, before the program can have its buffer back.
func (l *link) EndZeroCopyReceive(id uint32) {
	if w := l.windows[id]; w != nil {
		deregister(l.t.rails, &w.regions)
		delete(l.windows, id)
		delete(l.t.windows, w.handle)
		l.t.spareWindows.put(w)
	}
}

// announceWindows reports whether all are now in the log, ahead of any frame that asks for their data.
func (l *link) announceWindows() bool {
	for i, w := range l.unannounced {
		r, payload := l.addRecord(recordWindow, len(l.t.rails)*targetSize)
		if r == nil {
			l.unannounced = slices.Delete(l.unannounced, 0, i)
			return false
		}
		if w.isMailbox {
			r.Kind = recordMailbox
		}
		r.Header = transport.Header{ID: w.header.ID, Source: int32(w.handle), Word: uint64(w.pieceSize)}
		for rail := range l.t.rails {
			targetsOf(payload)[rail] = w.regions[rail].Target
		}
	}
	l.unannounced = slices.Delete(l.unannounced, 0, len(l.unannounced))
	return true
}

// awaits returns the window, if it still lacks that piece.
func (t *Transport) awaits(handle uint32, piece int) *window {
	if w := t.windows[handle]; w != nil && piece*w.pieceSize < len(w.room) && w.arrived[piece/64]>>(piece%64)&1 == 0 {
		return w
	}
	return nil
}

func (t *Transport) landed(handle uint32, piece int, sink transport.LandingSink) {
	if w := t.awaits(handle, piece); w != nil {
		w.arrived[piece/64] |= 1 << (piece % 64)
		t.news = true
		sink.Landed(w.link.id, &w.header, min(w.pieceSize, len(w.room)-piece*w.pieceSize))
	}
}

// takeSpare relies on the order of records: a piece is whole with its last byte.
func (t *Transport) takeSpare(h *transport.Header, data []byte, sink transport.LandingSink) {
	handle, piece := uint32(h.Source), int(h.Tag)
	if w := t.awaits(handle, piece); w != nil {
		if end := int(h.Word) + copy(w.room[h.Word:], data); end == len(w.room) || end%w.pieceSize == 0 {
			t.landed(handle, piece, sink)
		}
	}
}
