// Package scratch lends temporary buffers. Large ones lie outside Go's heap, where the collector
// would let as much garbage pile up again, and leave it resident long after the call.
package scratch

import (
	"os"
	"slices"
	"sync"

	"golang.org/x/sys/unix"

	"github.com/highball-mpi/highball/internal/mpierr"
)

const (
	// Large is the size from which a buffer has a mapping of its own.
	Large = 128 << 10

	// maxIdle bounds the bytes that a pool keeps, to spare a loop of calls the page faults.
	maxIdle = 32 << 20

	hugePage = 2 << 20
)

// A Pool lends buffers to any goroutine. The zero Pool is ready.
type Pool struct {
	mu    sync.Mutex
	idle  [][]byte // oldest first
	bytes int      // in idle
}

// Get returns size bytes, which need not be zero. A large buffer starts on a page.
func (p *Pool) Get(size int) ([]byte, error) {
	if size < Large {
		return make([]byte, size), nil
	}
	if b := p.takeIdle(size); b != nil {
		return b[:size], nil
	}
	page := os.Getpagesize()
	b, err := unix.Mmap(-1, 0, (size+page-1)&-page, unix.PROT_READ|unix.PROT_WRITE, unix.MAP_PRIVATE|unix.MAP_ANONYMOUS)
	if err != nil {
		return nil, mpierr.New(mpierr.NoMem, "no room for a copy of %d bytes: %v", size, err)
	}
	if size >= hugePage {
		_ = unix.Madvise(b, unix.MADV_HUGEPAGE) // only speed is lost
	}
	return b[:size], nil
}

// takeIdle returns the newest buffer that fits and is not twice as long, or nil.
func (p *Pool) takeIdle(size int) []byte {
	p.mu.Lock()
	defer p.mu.Unlock()
	for i, b := range slices.Backward(p.idle) {
		if size <= len(b) && len(b)/2 < size {
			p.idle, p.bytes = slices.Delete(p.idle, i, i+1), p.bytes-len(b)
			return b
		}
	}
	return nil
}

// Put takes back what Get returned, perhaps shortened at its end. Nothing may touch it afterwards.
func (p *Pool) Put(b []byte) {
	switch b = b[:cap(b)]; {
	case len(b) < Large:
	case len(b) > maxIdle:
		unmap(b)
	default:
		p.mu.Lock()
		defer p.mu.Unlock()
		p.trim(maxIdle - len(b))
		p.idle, p.bytes = append(p.idle, b), p.bytes+len(b)
	}
}

// Empty gives the idle buffers back to the kernel.
func (p *Pool) Empty() {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.trim(0)
}

func (p *Pool) trim(most int) {
	for p.bytes > most {
		p.bytes -= len(p.idle[0])
		unmap(p.idle[0])
		p.idle = slices.Delete(p.idle, 0, 1)
	}
}

// unmap can fail only where a hole would give the process too many mappings. The pages still go.
func unmap(b []byte) {
	if unix.Munmap(b) != nil {
		_ = unix.Madvise(b, unix.MADV_DONTNEED)
	}
}
