package scratch

import (
	"bytes"
	"errors"
	"math/rand/v2"
	"slices"
	"testing"

	"golang.org/x/sys/unix"

	"github.com/highball-mpi/highball/internal/mpierr"
)

func get(t *testing.T, p *Pool, size int) []byte {
	t.Helper()
	b, err := p.Get(size)
	if err != nil || len(b) != size {
		t.Fatalf("asked for %d bytes, and got %d: %v", size, len(b), err)
	}
	return b
}

func mapped(b []byte) bool { return unix.Msync(b, unix.MS_ASYNC) == nil }

func TestALoopGetsTheSameBufferAgain(t *testing.T) {
	var p Pool
	defer p.Empty()
	first := get(t, &p, 1<<20+1)
	p.Put(first[:10])
	if again := get(t, &p, 1<<20); &again[0] != &first[0] {
		t.Error("the idle buffer was passed over")
	} else if other := get(t, &p, 1<<20); &other[0] == &first[0] {
		t.Error("one buffer was lent twice")
	}
}

func TestAPoolKeepsOnlySoMuch(t *testing.T) {
	var p Pool
	buffers := [][]byte{get(t, &p, maxIdle/2), get(t, &p, maxIdle/2), get(t, &p, maxIdle/2), get(t, &p, maxIdle+1)}
	for _, b := range buffers {
		p.Put(b)
	}
	for i, kept := range []bool{false, true, true, false} {
		if mapped(buffers[i]) != kept {
			t.Errorf("buffer %d: kept is not %t", i, kept)
		}
	}
	if p.Empty(); mapped(buffers[1]) || mapped(buffers[2]) {
		t.Error("an emptied pool kept a buffer")
	}
}

func TestASizeThatCannotBeHadIsAnError(t *testing.T) {
	if _, err := new(Pool).Get(1 << 60); !errors.Is(err, mpierr.NoMem) {
		t.Errorf("got %v", err)
	}
}

func TestPiecesStayApartAndTheirSlabsComeBack(t *testing.T) {
	var p Pool
	var lent [][]byte
	random := rand.New(rand.NewPCG(1, 2))
	sizes := []int{small - 1, small, small + 1, 50_000, large - 1, large}
	for step := 0; step < 3000 || len(lent) > 0; step++ {
		if step < 3000 && (len(lent) == 0 || random.IntN(5) < 3) {
			b := get(t, &p, sizes[random.IntN(len(sizes))])
			copy(b, bytes.Repeat([]byte{byte(step)}, len(b)))
			lent = append(lent, b)
			continue
		}
		i := random.IntN(len(lent))
		if b := lent[i]; bytes.Count(b, b[:1]) != len(b) || slices.ContainsFunc(lent[:i], func(o []byte) bool { return &o[0] == &b[0] }) {
			t.Fatalf("step %d: a buffer of %d bytes overlaps another", step, len(b))
		}
		p.Put(lent[i])
		lent = slices.Delete(lent, i, i+1)
	}
	if len(p.owner) > 0 || slices.ContainsFunc(p.open[:], func(open []*slab) bool { return len(open) > 0 }) {
		t.Error("a slab is still in use")
	}
	p.Empty()
}
