// Package scratch lends temporary buffers. All but small ones lie outside Go's heap, where the collector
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
	// A buffer is a piece of a slab from the first of these sizes, and has its own mapping from the second.
	small, large = 2 << 10, 128 << 10

	// maxIdle bounds the bytes that a pool keeps, to spare a loop of calls the page faults.
	maxIdle = 32 << 20

	hugePage = 2 << 20
)

// A Pool lends buffers to any goroutine. The zero Pool is ready.
type Pool struct {
	mu    sync.Mutex
	idle  [][]byte // oldest first
	bytes int      // in idle
	slabs
}

// Get returns size bytes, which need not be zero. Unless they are few, they start on a multiple of 1 KiB.
func (p *Pool) Get(size int) (b []byte, err error) {
	if size < small {
		return make([]byte, size), nil
	}
	p.mu.Lock()
	defer p.mu.Unlock()
	if size < large {
		b, err = p.getPiece(size)
	} else {
		b, err = p.getMapping(size)
	}
	if err != nil {
		return nil, mpierr.New(mpierr.NoMem, "no room for a copy of %d bytes: %v", size, err)
	}
	return b, nil
}

func (p *Pool) getMapping(size int) ([]byte, error) {
	if b := p.takeIdle(size); b != nil {
		return b[:size], nil
	}
	page := os.Getpagesize()
	b, err := unix.Mmap(-1, 0, (size+page-1)&-page, unix.PROT_READ|unix.PROT_WRITE, unix.MAP_PRIVATE|unix.MAP_ANONYMOUS)
	if err != nil {
		return nil, err
	}
	if size >= hugePage {
		_ = unix.Madvise(b, unix.MADV_HUGEPAGE) // only speed is lost
	}
	return b[:size], nil
}

// takeIdle returns the newest buffer that fits and is not twice as long, or nil.
func (p *Pool) takeIdle(size int) []byte {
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
	if b = b[:cap(b)]; len(b) < small {
		return
	}
	p.mu.Lock()
	defer p.mu.Unlock()
	if s := p.owner[&b[0]]; s != nil {
		p.putPiece(s, b)
	} else {
		p.putMapping(b)
	}
}

func (p *Pool) putMapping(b []byte) {
	if len(b) > maxIdle {
		unmap(b)
		return
	}
	p.trim(maxIdle - len(b))
	p.idle, p.bytes = append(p.idle, b), p.bytes+len(b)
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
