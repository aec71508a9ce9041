// Package ring is a queue of records in shared memory, with one writer and one reader.
//
// A record starts on a cache line, with a word that marks it as ready, so a small message
// costs the reader one cache miss. The mark holds the record's position, which makes the marks
// of earlier laps void with no write by the reader. A record never wraps: the last one of a
// lap runs on into slack behind the ring, and the next lap starts that much later.
//
// Positions count bytes from the start of the job.
package ring

import (
	"sync/atomic"
	"unsafe"

	"github.com/highball-mpi/highball/internal/cpu"
	"github.com/highball-mpi/highball/internal/memcopy"
)

// The layout of a record. Package shm has a revision that must change with it.
const (
	Line           = cpu.Line
	HeaderAt       = 8
	ShortPayloadAt = 32
	// LongPayload is the least that starts on a line of its own, to be copied in whole lines, and is worth prefetching.
	LongPayload = memcopy.ByStringFrom
)

// PayloadAt returns where so many bytes of payload lie in their record.
func PayloadAt(length int) int {
	if length >= LongPayload {
		return Line
	}
	return ShortPayloadAt
}

// Payload returns the bytes of a record that has so many in the ring.
func Payload(record unsafe.Pointer, length int) []byte {
	return (*[LengthMask]byte)(unsafe.Add(record, PayloadAt(length)))[:length:length]
}

// A mark is stamp<<32 | cell<<CellShift | length. A payload follows its header in the ring if
// cell is 0, and lies in cell-1 of the writer's pool otherwise.
const (
	CellShift  = 20
	LengthMask = 1<<CellShift - 1
	CellMask   = 1<<(32-CellShift) - 1
	StampBit   = 1 << 31 // set in every stamp, so that fresh memory is not a record
)

// A Head holds the words through which the two ends talk of the ring itself. They are two
// lines apart, since processors fetch lines in pairs.
type Head struct {
	Released  uint64 // the reader is done with everything before this position
	WantsRoom uint32 // the writer was refused, and wants its doorbell rung at the next release
	_         [2*Line - 12]byte
	Watched   uint32 // the reader polls this ring, so the writer need not ring its doorbell
	_         [2*Line - 4]byte
}

// A Writer is the private state of a ring's writing end.
type Writer struct {
	Head    *Head
	Base    unsafe.Pointer
	Mask    uint64 // the ring's size, less one
	Written uint64
	Room    uint64 // how far Written may go, as last learnt from Head.Released
}

// A Reader is the private state of a ring's reading end.
type Reader struct {
	Head      *Head
	Base      unsafe.Pointer
	Mask      uint64
	Read      uint64
	ReleaseAt uint64 // the value of Read at which to publish it
}

// A Pair is this process's ends of the two rings that it shares with a peer.
type Pair struct {
	Out Writer
	In  Reader // zero until the peer's memory is mapped

	// Runs of records go back and forth, and each is likely to be like the last.
	wroteSince, lastSpan uint64 // the bytes written since any were read, and those of the last record
	lastRun, runStart    uint64 // the bytes of the last run that was read, and where the present one began
}

// Stamp returns the stamp of a record at this position.
func Stamp(position uint64) uint32 { return uint32(position/Line) | StampBit }

// Span returns the room that a record takes with so many bytes of payload in the ring.
func Span(payload int) uint64 { return uint64(PayloadAt(payload)+payload+Line-1) &^ (Line - 1) }

// Fits reports whether a record of this span is known to fit.
func (w *Writer) Fits(span uint64) bool { return w.Written+span <= w.Room }

// Refresh learns what the reader has released. One line always stays free, for Publish.
func (w *Writer) Refresh() (released uint64) {
	released = atomic.LoadUint64(&w.Head.Released)
	w.Room = released + w.Mask + 1 - Line
	return released
}

// Next returns where the next record goes.
func (w *Writer) Next() unsafe.Pointer { return w.at(w.Written) }

func (w *Writer) at(position uint64) unsafe.Pointer { return unsafe.Add(w.Base, position&w.Mask) }

// Begin returns the next record, whose span must fit.
func (w *Writer) Begin(span uint64) unsafe.Pointer {
	// Payload from the last lap may lie where the reader will look next, and pass for a mark. The
	// look comes first, so that its cache miss overlaps with those of the copy.
	end := w.Written + span
	if after := (*uint64)(w.at(end)); uint32(*after>>32) == Stamp(end) {
		*after = 0
	}
	return w.Next()
}

// Publish marks the record that Begin returned as ready.
func (w *Writer) Publish(span uint64, cellAndLength uint32) {
	record, mark := (*uint64)(w.Next()), uint64(Stamp(w.Written))<<32|uint64(cellAndLength)
	w.Written += span
	cpu.Release64(record, mark)
}

// Watched reports whether the reader polls the ring. If not, it must be told of each record.
func (w *Writer) Watched() bool { return atomic.LoadUint32(&w.Head.Watched) != 0 }

// Next returns where the next record will be.
func (r *Reader) Next() unsafe.Pointer { return unsafe.Add(r.Base, r.Read&r.Mask) }

// Peek reports whether the next record is ready, and gives the rest of its mark.
func (r *Reader) Peek() (cellAndLength uint32, ready bool) {
	stamp, mark := Stamp(r.Read), atomic.LoadUint64((*uint64)(r.Next()))
	return uint32(mark), uint32(mark>>32) == stamp
}

// Ready reports whether the next record is ready.
func (r *Reader) Ready() bool {
	_, ready := r.Peek()
	return ready
}

// Release hands what has been read back to the writer, and reports whether it was waiting.
// Releasing by quarters keeps the head's line from bouncing. It starves no writer: once the
// ring is drained, three quarters are free, and no record is that long.
func (r *Reader) Release() (writerWaits bool) {
	r.ReleaseAt = r.Read + (r.Mask+1)/4
	atomic.StoreUint64(&r.Head.Released, r.Read)
	return atomic.LoadUint32(&r.Head.WantsRoom) != 0 && atomic.SwapUint32(&r.Head.WantsRoom, 0) != 0
}
