package scratch

import (
	"errors"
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
