package p2p

import (
	"fmt"
	"iter"
	"slices"
	"time"
	"unsafe"

	"github.com/highball-mpi/highball/internal/transport"
)

// A scriptedRank is one engine of a transcript, and its transport. Nothing arrives, and no time
// passes, unless the script says so.
type scriptedRank struct {
	transport.Closed // for what a transcript never uses
	*transcript
	rank   int
	engine *Engine
	wires  []*wire // outgoing, by rank

	computing bool
	woken     bool                    // a wake has come that the background goroutine has not seen
	resume    func() (struct{}, bool) // runs the background goroutine until it blocks
	block     func(struct{}) bool
}

func (r *scriptedRank) start(config Config) {
	r.engine = New(r, config)
	var stop func()
	r.resume, stop = iter.Pull(func(yield func(struct{}) bool) {
		r.block = yield
		r.engine.ProgressAsync()
	})
	r.t.Cleanup(func() {
		r.engine.Lock()
		r.engine.StopAsync()
		r.engine.Unlock()
		stop()
	})
}

// process returns the engine's number for a rank, or AnySource. A job of one calls itself 0.
func (r *scriptedRank) process(rank int) int {
	if !r.separate || rank == AnySource {
		return rank
	}
	return (rank - r.rank + len(r.ranks)) % len(r.ranks)
}

func (r *scriptedRank) Link(process int) transport.Link {
	w := r.wires[slices.IndexFunc(r.wires, func(w *wire) bool { return r.process(w.to.rank) == process })]
	if r.zeroCopy {
		return zeroCopyWire{w}
	}
	return w
}

func (r *scriptedRank) Poll(sink transport.Sink) (news bool) {
	for _, from := range r.ranks {
		for w := from.wires[r.rank]; w.arrived > 0; news = true {
			f := w.frames[0]
			w.frames, w.arrived = w.frames[1:], w.arrived-1
			r.logf("%d <- %d  %s", r.rank, from.rank, f.name())
			sink.Deliver(r.process(from.rank), &f.header, f.payload)
		}
	}
	return news
}

func (r *scriptedRank) Now() time.Duration {
	r.now += r.tick
	return r.now
}

func (r *scriptedRank) Sleep(transport.Ticket, time.Duration) { r.block(struct{}{}) }

func (r *scriptedRank) AwaitWake() bool {
	for !r.woken {
		if !r.block(struct{}{}) {
			return false
		}
	}
	r.woken = false
	r.logf("%d starts asynchronous progress", r.rank)
	return true
}

// A wire is one direction between two ranks.
type wire struct {
	from, to *scriptedRank
	frames   []wireFrame // written, and not yet taken in
	arrived  int         // how many of them the receiver can see
	waking   bool        // a wake follows them
	reserved wireFrame
}

func (w *wire) MaxWhole() int { return w.from.frameBytes }

func (w *wire) Reserve(_, most int) (*transport.Header, []byte) {
	if len(w.frames) >= w.from.room {
		return nil, nil
	}
	w.reserved = wireFrame{payload: make([]byte, min(most, w.MaxWhole()))}
	return &w.reserved.header, w.reserved.payload
}

func (w *wire) Commit() {
	w.frames = append(w.frames, w.reserved)
	w.from.logf("%d -> %d  %v", w.from.rank, w.to.rank, w.reserved)
}

func (w *wire) Wake() {
	w.waking = true
	w.from.logf("%d wakes %d", w.from.rank, w.to.rank)
}

func (w *wire) Split(size int) (int, bool) { return size / 2, w.from.direct }

func (w *wire) Get(dst []byte, address uint64) bool {
	w.from.now += w.from.getTakes
	return w.copy("get", "from", dst, bytesAt(address, len(dst)))
}

func (w *wire) Put(address uint64, src []byte) bool {
	return w.copy("put", "into", bytesAt(address, len(src)), src)
}

func (w *wire) copy(verb, preposition string, dst, src []byte) bool {
	if w.from.refusing {
		w.from.logf("%d is refused a %s of %d bytes", w.from.rank, verb, len(src))
		return false
	}
	w.from.logf("%d %ss %d bytes %s %d", w.from.rank, verb, copy(dst, src), preposition, w.to.rank)
	return true
}

func bytesAt(address uint64, length int) []byte {
	return unsafe.Slice(*(**byte)(unsafe.Pointer(&address)), length)
}

// A zeroCopyWire reads long data from the sender's buffer only as it is delivered.
type zeroCopyWire struct{ *wire }

func (w zeroCopyWire) SendZeroCopy(h transport.Header, data []byte) {
	w.reserved = wireFrame{h, data}
	w.Commit()
}

func (zeroCopyWire) EndZeroCopySend(uint32) {}

type wireFrame struct {
	header  transport.Header
	payload []byte
}

func (f wireFrame) name() string {
	return map[uint32]string{
		frameEager: "EAGER", frameCredit: "CREDIT", frameRTS: "RTS", frameCTS: "CTS", frameData: "DATA", framePutDone: "PUT-DONE",
		frameFIN: "FIN", frameCancel: "CANCEL", frameCancelled: "CANCELLED", frameRevoke: "REVOKE", frameSynchronous: "SYNCHRONOUS", frameMatched: "MATCHED",
	}[f.header.Kind]
}

func (f wireFrame) String() string {
	h, text := &f.header, f.name()
	switch h.Kind {
	case frameEager, frameSynchronous:
		text += fmt.Sprintf(" %s bytes=%d", describeEnvelope(h), len(f.payload))
	case frameCredit:
		text += fmt.Sprintf(" limit=%d", h.Word)
	case frameRTS:
		o := decodeRTS(f.payload)
		reason := map[rtsReason]string{tooLong: "long", noCredit: "no credit", mustMatch: "synchronous"}[o.reason]
		text += fmt.Sprintf(" %s bytes=%d (%s)", describeEnvelope(h), o.size, reason)
	case frameCTS:
		a := decodeCTS(f.payload)
		if text += fmt.Sprintf(" range=[%d,%d)", h.Word, a.end); a.address != 0 && a.end > int(h.Word) {
			text += " by put"
		}
		if !a.final {
			text += ", FIN to follow"
		}
	case frameData:
		text += fmt.Sprintf(" range=[%d,%d)", h.Word, int(h.Word)+len(f.payload))
	case framePutDone:
		text += fmt.Sprintf(" bytes=%d", h.Word)
	case frameCancel:
		text += " " + describeEnvelope(h)
	case frameRevoke:
		text += fmt.Sprintf(" context=%d", h.Word)
	}
	return text
}

func describeEnvelope(h *transport.Header) string {
	if h.Word != 0 {
		return fmt.Sprintf("context=%d tag=%d", h.Word, h.Tag)
	}
	return fmt.Sprintf("tag=%d", h.Tag)
}
