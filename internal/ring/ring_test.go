package ring

import (
	"math/rand/v2"
	"testing"
	"unsafe"
)

// Every payload is filled with the very marks that the next lap expects at those places.
func TestPayloadNeverPassesForARecord(t *testing.T) {
	const size, longest = 2048, 512
	memory, head := make([]uint64, (size+longest+Line)/8), new(Head)
	base := unsafe.Pointer(&memory[0])
	w := Writer{Head: head, Base: base, Mask: size - 1}
	r := Reader{Head: head, Base: base, Mask: size - 1}
	random := rand.New(rand.NewPCG(1, 2))
	var lengths []uint32
	for range 20_000 {
		length := random.IntN(longest + 1)
		if w.Refresh(); w.Fits(Span(length)) && random.IntN(2) == 0 {
			record := w.Begin(Span(length))
			for at := uint64(Line); at < Span(length); at += Line {
				*(*uint64)(unsafe.Add(record, at)) = uint64(Stamp(w.Written+at+size)) << 32
			}
			w.Publish(Span(length), uint32(length))
			lengths = append(lengths, uint32(length))
			continue
		}
		got, ready := r.Peek()
		if ready != (len(lengths) > 0) || ready && got != lengths[0] {
			t.Fatalf("at %d: ready %v with length %d, but the ring holds %v", r.Read, ready, got, lengths)
		}
		if ready {
			lengths = lengths[1:]
			if r.Read += Span(int(got)); r.Read >= r.ReleaseAt {
				r.Release()
			}
		}
	}
	if r.Read < 100*size {
		t.Errorf("the ring stalled at %d", r.Read)
	}
}
