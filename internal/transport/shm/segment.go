package shm

import (
	"errors"
	"fmt"
	"math/bits"
	"sync/atomic"
	"unsafe"

	"golang.org/x/sys/unix"

	"github.com/highball-mpi/highball/internal/cpu"
	"github.com/highball-mpi/highball/internal/descriptor"
	"github.com/highball-mpi/highball/internal/heap"
	"github.com/highball-mpi/highball/internal/ring"
)

// A layout says where things lie in a segment: the doorbell, the heap's table, a ring for each process of the
// host, the cells, and the arena.
type layout struct {
	processes int
	ringSize  int
	cells     int
	arena     int // bytes
}

const (
	page      = 4 << 10
	leastRing = 2 << 10
	mostRing  = 256 << 10
	cellSize  = 32 << 10
	mostCells = ring.CellMask
)

// plan shares a pool out: rings take up to half, cells a third of the rest, and the arena
// what remains. However small the pool, each peer gets a ring of the least size,
// and rings alone can carry any message.
func plan(processes, poolSize int) layout {
	peers := max(processes-1, 1)
	share := max(poolSize/2/peers, leastRing)
	l := layout{processes: processes, ringSize: min(1<<(bits.Len(uint(share))-1), mostRing)}
	rest := max(poolSize-peers*l.ringStride(), 0)
	l.cells = min(rest/3/cellSize, mostCells)
	l.arena = (rest - l.cells*cellSize) &^ (page - 1)
	return l
}

func roundToPage(n int) int { return (n + page - 1) &^ (page - 1) }

// maxWhole is the longest payload in a ring. Several fit, so that writer and reader overlap.
func (l layout) maxWhole() int { return l.ringSize / 4 }

func (l layout) ringStride() int {
	slack := int(ring.Span(l.maxWhole()))
	return roundToPage(int(unsafe.Sizeof(ring.Head{})) + l.ringSize + slack)
}

func (l layout) heapTableAt() int {
	return (doorbellSize(l.processes) + 2*cpu.Line - 1) &^ (2*cpu.Line - 1)
}

func (l layout) ringAt(index int) int {
	return roundToPage(l.heapTableAt()+int(unsafe.Sizeof(heap.Table{}))) + index*l.ringStride()
}
func (l layout) cellAt(cell int) int { return l.ringAt(l.processes) + cell*cellSize }
func (l layout) size() int           { return l.cellAt(l.cells) + l.arena }

// A segment is a mapping of this process's memfd or of a peer's.
type segment struct {
	layout
	memory []byte
	fd     int    // our own only; a peer's is closed once mapped
	pid    int    // of a peer, as this process sees it; 0 if it can't
	kernel Kernel // nil outside the simulator
}

// A peerSegment is where a peer's segment arrives, on any goroutine. It holds nil until then.
type peerSegment struct {
	atomic.Pointer[segment]
	wantsWake atomic.Bool
}

// wake wakes the peer now if its segment has arrived, and otherwise when it does. Both it and arrive
// write one word and then read the other, so at least one of them sees both.
func (p *peerSegment) wake() {
	if p.wantsWake.Store(true); p.Load() != nil {
		p.Load().doorbell().wake()
	}
}

// arrive also rings the peer's doorbell with our bit, for the records that were written before it could be rung.
func (p *peerSegment) arrive(s *segment, bit int) {
	p.Store(s)
	if s.doorbell().ring(bit); p.wantsWake.Load() {
		s.doorbell().wake()
	}
}

func newSegment(l layout) (*segment, error) {
	fd, err := descriptor.Memfd("highball")
	if err != nil {
		return nil, fmt.Errorf("making shared memory: memfd_create: %w", err)
	}
	if err := unix.Ftruncate(fd, int64(l.size())); err != nil {
		return nil, errors.Join(fmt.Errorf("making %d bytes of shared memory (see ulimit -f): %w", l.size(), err), unix.Close(fd))
	}
	s, err := mapSegment(fd, l)
	if err != nil {
		return nil, errors.Join(err, unix.Close(fd))
	}
	s.fd = fd
	return s, nil
}

func mapSegment(fd int, l layout) (*segment, error) {
	memory, err := unix.Mmap(fd, 0, l.size(), unix.PROT_READ|unix.PROT_WRITE, unix.MAP_SHARED)
	if err != nil {
		return nil, fmt.Errorf("mapping %d bytes of shared memory (see ulimit -v, or lower sm_pool_size): %w", l.size(), err)
	}
	// Without this hint a read maps the pages around it too, which among the rings belong to other pairs.
	_ = unix.Madvise(memory[:l.cellAt(0)], unix.MADV_RANDOM)
	return &segment{layout: l, memory: memory, fd: -1}, nil
}

func (s *segment) at(offset int) unsafe.Pointer { return unsafe.Pointer(&s.memory[offset]) }

// ring returns the ring that the segment's owner writes for the process with this index.
func (s *segment) ring(index int) (head *ring.Head, base unsafe.Pointer, mask uint64) {
	head = (*ring.Head)(s.at(s.ringAt(index)))
	return head, unsafe.Add(unsafe.Pointer(head), unsafe.Sizeof(*head)), uint64(s.ringSize - 1)
}

func (s *segment) cell(cell, length int) []byte {
	at := s.cellAt(cell)
	return s.memory[at : at+length : at+length]
}

func (s *segment) heapTable() *heap.Table { return (*heap.Table)(s.at(s.heapTableAt())) }

func (s *segment) arenaMemory() []byte { return s.memory[s.cellAt(s.cells):] }

func (s *segment) close() error {
	err := unix.Munmap(s.memory)
	if s.fd >= 0 {
		err = errors.Join(err, unix.Close(s.fd))
	}
	return err
}
