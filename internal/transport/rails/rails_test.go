package rails

import (
	"bytes"
	"errors"
	"math/rand/v2"
	"slices"
	"testing"
	"time"

	"github.com/highball-mpi/highball/internal/transport"
)

// A handWire moves nothing until the test carries it.
type handWire struct {
	in, out []byte
	room    int
	writes  int
}

func (w *handWire) Queued() int { return len(w.out) }

func (w *handWire) Read(a, b []byte) (int, error) {
	n := copy(a, w.in)
	n += copy(b, w.in[n:])
	w.in = w.in[n:]
	return n, nil
}

func (w *handWire) Write(a, b []byte) (int, error) {
	n := min(len(a)+len(b), w.room-len(w.out))
	fromA := min(n, len(a))
	w.out = append(append(w.out, a[:fromA]...), b[:n-fromA]...)
	w.writes++
	return n, nil
}

// An end is a bundle and its sink. Frames with an ID are long data, and the rest are told by tag.
type end struct {
	*Bundle
	rails  []*Rail // dropped ones too
	tags   []int32
	memory []byte
	filled int
}

func (e *end) Stalled(int) {}

func (e *end) Deliver(_ int, h *transport.Header, payload []byte) bool {
	if h.ID == 0 {
		e.tags = append(e.tags, h.Tag)
	} else {
		e.filled += copy(e.Landing(h, len(payload)), payload)
	}
	return true
}

func (e *end) Landing(h *transport.Header, length int) []byte {
	if h.Word > uint64(len(e.memory)) || length > len(e.memory[h.Word:]) {
		return nil
	}
	return e.memory[h.Word:][:length]
}

func (e *end) Landed(_ int, _ *transport.Header, length int) { e.filled += length }

func (e *end) wire(rail int) *handWire { return e.rails[rail].Wire.(*handWire) }

func (e *end) post(tags ...int32) {
	for _, tag := range tags {
		h, _ := e.Reserve(8, 8)
		*h = transport.Header{Tag: tag}
		e.Commit()
	}
}

const all = 1 << 30

func pair(rooms ...int) (a, b *end) {
	a, b = &end{Bundle: NewBundle(1)}, &end{Bundle: NewBundle(0)}
	for _, room := range rooms {
		join(a, b, room)
	}
	return a, b
}

func join(a, b *end, room int) {
	for _, e := range []*end{a, b} {
		e.rails = append(e.rails, e.Add(&handWire{room: room}, uint64(len(e.rails))))
	}
}

// carry takes up to n bytes over a rail, and has them read.
func carry(from, to *end, rail, n int) {
	source, sink := from.wire(rail), to.wire(rail)
	n = min(n, len(source.out))
	sink.in, source.out = append(sink.in, source.out[:n]...), source.out[n:]
	to.Receive(to.rails[rail], to)
}

// sendZeroCopy sends noise from a to b's memory.
func sendZeroCopy(a, b *end, size int) []byte {
	data := make([]byte, size)
	_, _ = rand.NewChaCha8([32]byte{}).Read(data)
	b.memory = make([]byte, size)
	a.SendZeroCopy(transport.Header{ID: 1}, data)
	return data
}

func TestSmallFramesShareOneWrite(t *testing.T) {
	a, b := pair(all, all)
	a.post(1, 2, 3, 4, 5)
	a.Flush(0)
	if w := a.wire(0); w.writes != 1 || len(w.out) != recordSize+5*(entrySize+8) || a.wire(1).writes != 0 {
		t.Errorf("%d bytes in %d writes", len(w.out), w.writes)
	}
	if carry(a, b, 0, all); !slices.Equal(b.tags, []int32{1, 2, 3, 4, 5}) {
		t.Errorf("got %v", b.tags)
	}
}

func TestFramesComeOnceWhereverTheRailIsCut(t *testing.T) {
	for cut := range 3*(recordSize+entrySize+8) + 1 {
		a, b := pair(all, all)
		for tag := range int32(3) {
			a.post(tag)
			a.Flush(0)
		}
		carry(a, b, 0, cut)
		a.Drop(a.rails[0], true)
		a.post(3)
		a.Flush(0)
		carry(a, b, 1, all)
		if !slices.Equal(b.tags, []int32{0, 1, 2, 3}) || b.rails[0].Err != ErrRetired {
			t.Fatalf("cut at %d: got %v, and the old rail has error %v", cut, b.tags, b.rails[0].Err)
		}
		b.Drop(b.rails[0], false)
		b.Flush(0)
		if carry(b, a, 1, all); !a.Acknowledged() {
			t.Fatalf("cut at %d: no acknowledgement", cut)
		}
	}
}

func TestWordOfALossOutlivesItsCarrier(t *testing.T) {
	a, b := pair(all, all)
	a.Drop(a.rails[0], true)
	a.Flush(0)
	a.Drop(a.rails[1], true)
	join(a, b, all)
	a.Flush(0)
	if carry(a, b, 2, all); b.rails[0].Err != ErrRetired || b.rails[1].Err != ErrRetired {
		t.Errorf("the old rails have errors %v and %v", b.rails[0].Err, b.rails[1].Err)
	}
}

func TestFullLogGetsRoomWithNoFrameInReturn(t *testing.T) {
	a, b := pair(all)
	for h, _ := a.Reserve(maxWhole, maxWhole); h != nil; h, _ = a.Reserve(maxWhole, maxWhole) {
		a.Commit()
	}
	a.Flush(0)
	carry(a, b, 0, all)
	b.Flush(0)
	carry(b, a, 0, all)
	if h, _ := a.Reserve(maxWhole, maxWhole); h == nil || len(b.tags) != maxLogBytes/(maxWhole+entrySize) {
		t.Errorf("after %d frames, room: %t", len(b.tags), h != nil)
	}
}

func TestStripesFollowSpeed(t *testing.T) {
	const size, step = 32 << 20, time.Millisecond
	for _, speeds := range [][]int{{60_000, 60_000}, {60_000, 12_000}, {6000, 60_000, 30_000}} { // bytes a step
		a, b := pair(slices.Repeat([]int{256 << 10}, len(speeds))...)
		data, total, steps := sendZeroCopy(a, b, size), 0, 0
		for _, speed := range speeds {
			total += speed
		}
		for ; b.filled < size && steps < 2*size/total; steps++ {
			a.Flush(time.Duration(steps) * step)
			for rail, speed := range speeds {
				carry(a, b, rail, speed)
			}
		}
		if ideal := size / total; !bytes.Equal(b.memory, data) || steps > ideal*105/100 {
			t.Errorf("speeds %v: %d bytes in %d steps, where %d would do", speeds, b.filled, steps, ideal)
		}
		for rail, speed := range speeds {
			if share := float64(a.rails[rail].Written()) / size * float64(total) / float64(speed); share < 0.85 || share > 1.15 {
				t.Errorf("speeds %v: rail %d carried %.2f of its share", speeds, rail, share)
			}
		}
	}
}

func TestAZeroCopySendIsNotReadAfterItsEnd(t *testing.T) {
	a, b := pair(all, 1000)
	data := sendZeroCopy(a, b, 50_000)
	want := slices.Clone(data)
	a.Flush(0)
	carry(a, b, 0, all)
	a.Drop(a.rails[0], false) // unacknowledged, so a repeat starts on the narrow rail
	a.Flush(0)
	if !a.rails[1].Blocked() {
		t.Fatal("no repeat is under way")
	}
	a.EndZeroCopySend(1)
	secret := bytes.Repeat([]byte("private!"), len(data)/8)
	copy(data, secret)
	for a.post(7); len(a.wire(1).out) > 0; a.Flush(0) {
		if bytes.Contains(a.wire(1).out, secret[:8]) {
			t.Fatal("the buffer was read after its send had ended")
		}
		carry(a, b, 1, all)
	}
	if !bytes.Equal(b.memory, want) || b.filled != len(want) || !slices.Equal(b.tags, []int32{7}) {
		t.Errorf("%d bytes, and frames %v", b.filled, b.tags)
	}
}

func TestLateOriginalLeavesTheBufferAlone(t *testing.T) {
	a, b := pair(all, all)
	data := sendZeroCopy(a, b, 50_000)
	a.Flush(0)
	carry(a, b, 0, 10_000)
	a.Drop(a.rails[0], false)
	a.Flush(0)
	if carry(a, b, 1, all); !bytes.Equal(b.memory, data) {
		t.Fatal("the repeat did not land")
	}
	clear(b.memory)
	if carry(a, b, 0, all); b.filled != len(data) || bytes.Count(b.memory, []byte{0}) != len(data) {
		t.Error("the original was written to a buffer that was the program's again")
	}
}

func encoded(r record, body ...byte) []byte {
	var head [recordSize]byte
	r.encode(&head)
	return append(head[:], body...)
}

func corruptStreams() map[string][]byte {
	return map[string][]byte{
		"no kind":           encoded(record{}),
		"huge length":       encoded(record{kind: chunkRecord, length: 1<<32 - 1}),
		"gap in the log":    encoded(record{kind: logRecord, position: 1}),
		"chunk far ahead":   encoded(record{kind: chunkRecord, position: maxChunksAhead}),
		"ack of the unsent": encoded(record{kind: ackRecord, ackedLog: 1 << 40}),
		"half a frame":      encoded(record{kind: logRecord, length: 2}, 1, 2),
	}
}

func TestCorruptStreamsAreRefused(t *testing.T) {
	for name, stream := range corruptStreams() {
		a, b := pair(all)
		a.wire(0).out = stream
		if carry(a, b, 0, all); !errors.Is(b.rails[0].Err, ErrProtocol) || len(b.tags) > 0 {
			t.Errorf("%s: error %v, frames %v", name, b.rails[0].Err, b.tags)
		}
	}
}

// FuzzReceive checks that no stream panics or takes much memory, and that what it delivers does
// not depend on how it is cut into reads.
func FuzzReceive(f *testing.F) {
	a, b := pair(all)
	a.post(1, 2)
	sendZeroCopy(a, b, 300)
	a.Leave()
	a.Flush(0)
	f.Add(a.wire(0).out, uint8(6))
	for _, stream := range corruptStreams() {
		f.Add(stream, uint8(0))
	}
	f.Fuzz(func(t *testing.T, stream []byte, piece uint8) {
		play := func(piece int) *end {
			a, b := pair(all)
			b.post(1, 2, 3) // something for the stream to acknowledge
			sendZeroCopy(b, a, 100)
			b.memory, a.wire(0).out = make([]byte, 1000), stream
			for b.Flush(0); len(a.wire(0).out) > 0; b.Flush(0) {
				carry(a, b, 0, piece)
			}
			if size := cap(b.rails[0].buffer); size > recordSize+maxChunk {
				t.Errorf("a buffer of %d bytes", size)
			}
			return b
		}
		whole, cut := play(all), play(1+int(piece))
		if !slices.Equal(whole.tags, cut.tags) || whole.filled != cut.filled || (whole.rails[0].Err == nil) != (cut.rails[0].Err == nil) {
			t.Errorf("whole: %v, %d, %v; in pieces: %v, %d, %v", whole.tags, whole.filled, whole.rails[0].Err, cut.tags, cut.filled, cut.rails[0].Err)
		}
	})
}
