package shm

import (
	"math"
	"sync"

	"golang.org/x/sys/unix"

	"github.com/highball-mpi/highball/internal/ulimit"
)

// A tail is what this process's memfd has grown by, past the segment. It is counted in extents. A ring to a
// remote process takes one, and a chunk of the heap many.
type tail struct {
	own     *segment
	mu      sync.Mutex
	extents int
}

// extentAt is aligned for a mapping, whatever the size of a page.
func (l layout) extentAt(extent int) int64 {
	const largestPage = 64 << 10
	whole := func(n int) int64 { return int64(n+largestPage-1) &^ (largestPage - 1) }
	return whole(l.size()) + int64(extent)*whole(l.remoteRing().ringStride())
}

// grow returns the first of n new extents.
func (t *tail) grow(n int) (first int, err error) {
	t.mu.Lock()
	defer t.mu.Unlock()
	end := t.own.extentAt(t.extents + n)
	if uint64(end) > ulimit.FileSize() || t.extents+n > math.MaxInt32 { // a hello has 32 bits for an extent
		return 0, unix.EFBIG
	}
	if err := unix.Ftruncate(t.own.fd, end); err != nil {
		return 0, err
	}
	t.extents += n
	return t.extents - n, nil
}

// Descriptor and Extend make it a heap.File.
func (t *tail) Descriptor() int { return t.own.fd }

func (t *tail) Extend(size int) (offset int64, err error) {
	extent := int(t.own.extentAt(1) - t.own.extentAt(0))
	first, err := t.grow((size + extent - 1) / extent)
	return t.own.extentAt(first), err
}
