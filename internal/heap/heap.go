// Package heap is the memory of MPI_Alloc_mem, which the other processes of a host can load and store.
//
// It lies in chunks, at the end of the memfd that holds its owner's segment. The owner lists them in a
// Table in that segment. A peer maps a chunk when it first needs it (peer.go).
//
// Blocks have sizes that are powers of two, and are never merged. The memfd is sparse and idle pages go back
// to the kernel, so both waste addresses, and not memory.
package heap

import (
	"math/bits"
	"os"
	"sync"
	"sync/atomic"
	"unsafe"

	"golang.org/x/sys/unix"

	"github.com/highball-mpi/highball/internal/cpu"
	"github.com/highball-mpi/highball/internal/descriptor"
	"github.com/highball-mpi/highball/internal/topology"
)

// A Table lists the chunks of a heap. The C library knows its layout.
type Table struct {
	count  atomic.Int64
	chunks [mostChunks]chunk
}

type chunk struct{ address, size, offset uint64 } // in the owner's memory, and in the memfd

const (
	firstChunk = 4 << 20 // each is at least twice as long as the one before
	mostChunks = 26
	mostBytes  = firstChunk << (mostChunks - 1)

	// maxHeld bounds the bytes of the blocks that the program holds, and of free ones too short to give their pages back. A fork
	// has to copy those, and a longer copy could run the host out of memory, mostly for a child that only calls exec.
	maxHeld = 256 << 20

	// maxIdle bounds the bytes of free blocks that keep their pages, to spare a loop of calls the page faults.
	maxIdle = 32 << 20
)

func (t *Table) add(c chunk) {
	t.chunks[t.count.Load()] = c
	t.count.Add(1)
}

// find returns the index of the chunk that holds some bytes, or -1.
func (t *Table) find(address uint64, length int) int {
	for i := range t.count.Load() {
		if c := &t.chunks[i]; address-c.address < c.size && uint64(length) <= c.address+c.size-address {
			return int(i)
		}
	}
	return -1
}

// A File is the memfd of a segment.
type File interface {
	Descriptor() int

	// Extend adds at least size bytes, and returns their offset, which can be mapped.
	Extend(size int) (offset int64, err error)
}

// A Heap gives out memory to any goroutine. A nil one has none to give.
type Heap struct {
	own    Table // outlives the segment
	fd     int   // a copy of the file's, once there is a chunk
	shared *Table

	mu        sync.Mutex
	file      File // nil once closed
	next, end uintptr
	given     map[uintptr]uint8 // the order of each block's size
	heldBytes int
	free      [bits.UintSize]struct{ idle, blank []uintptr }
	idleBytes int
}

// New returns an empty heap, which lists its chunks in table.
func New(file File, table *Table) *Heap { return &Heap{file: file, shared: table, fd: -1} }

// Alloc returns size bytes that are aligned to a cache line at least, and whether they are all zero. It
// returns nil where ordinary memory would be safer, or may succeed where this can't.
func (h *Heap) Alloc(size, alignment int) (memory unsafe.Pointer, blank bool) {
	if h == nil || size <= 0 || size > maxHeld || alignment > os.Getpagesize() {
		return nil, false
	}
	order := uint8(bits.Len(uint(max(size, alignment, cpu.Line) - 1)))
	h.mu.Lock()
	defer h.mu.Unlock()
	var address uintptr
	free, charge := &h.free[order], 1<<order
	if len(free.idle) > 0 && !hasOwnPages(order) { // it has never stopped counting
		charge = 0
	}
	switch {
	case h.file == nil || h.heldBytes+charge > maxHeld:
	case len(free.idle) > 0:
		address = pop(&free.idle)
		h.idleBytes -= 1 << order
	case len(free.blank) > 0:
		address, blank = pop(&free.blank), true
	default:
		address, blank = h.carve(1<<order), true
	}
	if address != 0 {
		h.given[address] = order
		h.heldBytes += charge
	}
	return pointerTo(address), blank
}

func hasOwnPages(order uint8) bool { return 1<<order >= os.Getpagesize() }

func pop(stack *[]uintptr) uintptr {
	top := (*stack)[len(*stack)-1]
	*stack = (*stack)[:len(*stack)-1]
	return top
}

//go:nocheckptr
func pointerTo(address uintptr) unsafe.Pointer { return unsafe.Add(nil, address) }

// carve returns a block that has never been used, or 0.
func (h *Heap) carve(size uintptr) uintptr {
	start := h.next + -h.next&(min(size, uintptr(os.Getpagesize()))-1)
	if start+size > h.end {
		if !canShare() || !h.grow(int(size)) {
			return 0
		}
		start = h.next
	}
	h.next = start + size
	return start
}

// canShare reports whether to make a new chunk. Shared memory is never refused, only a later touch of it,
// and peers that mapped it would use up their own limit on addresses.
func canShare() bool {
	var addresses unix.Rlimit
	return unix.Getrlimit(unix.RLIMIT_AS, &addresses) == nil && addresses.Cur == unix.RLIM_INFINITY && !topology.StrictOvercommit()
}

func (h *Heap) grow(size int) bool {
	size = max(size, firstChunk)
	if n := h.own.count.Load(); n > 0 {
		size = max(size, 2*int(h.own.chunks[n-1].size))
	}
	if size > mostBytes || !h.open() {
		return false
	}
	offset, err := h.file.Extend(size)
	if err != nil {
		return false
	}
	memory, err := unix.MmapPtr(h.fd, offset, nil, uintptr(size), unix.PROT_READ|unix.PROT_WRITE, unix.MAP_SHARED)
	if err != nil {
		return false
	}
	h.next, h.end = uintptr(memory), uintptr(memory)+uintptr(size)
	added := chunk{uint64(h.next), uint64(size), uint64(offset)}
	h.own.add(added)
	h.shared.add(added)
	return true
}

func (h *Heap) open() bool {
	if h.fd < 0 {
		fd, err := descriptor.Open(func() (int, error) { return unix.FcntlInt(uintptr(h.file.Descriptor()), unix.F_DUPFD_CLOEXEC, 0) })
		if err != nil {
			return false
		}
		h.fd, h.given = fd, map[uintptr]uint8{}
	}
	return true
}

// Free takes back what Alloc returned, and reports whether it was that.
func (h *Heap) Free(memory unsafe.Pointer) bool {
	if h == nil {
		return false
	}
	h.mu.Lock()
	defer h.mu.Unlock()
	address := uintptr(memory)
	order, found := h.given[address]
	if !found {
		return false
	}
	delete(h.given, address)
	free, size := &h.free[order], 1<<order
	if hasOwnPages(order) {
		h.heldBytes -= size
	}
	if h.idleBytes+size > maxIdle && hasOwnPages(order) && unix.Madvise(unsafe.Slice((*byte)(memory), size), unix.MADV_REMOVE) == nil {
		free.blank = append(free.blank, address)
	} else {
		free.idle, h.idleBytes = append(free.idle, address), h.idleBytes+size
	}
	return true
}

// Holds reports whether some bytes lie in one chunk. It takes no lock.
func (h *Heap) Holds(address uint64, length int) bool {
	return h != nil && h.own.find(address, length) >= 0
}

// Chunks returns what a forked child needs to get a copy of its own: the table, and the memfd.
func (h *Heap) Chunks() (*Table, int) {
	h.mu.Lock()
	defer h.mu.Unlock()
	return &h.own, h.fd
}

// Close must come before the file's end. Memory that the program has not freed stays good.
func (h *Heap) Close() {
	if h == nil {
		return
	}
	h.mu.Lock()
	defer h.mu.Unlock()
	if h.file = nil; len(h.given) > 0 || h.fd < 0 {
		return
	}
	for _, c := range h.own.chunks[:h.own.count.Swap(0)] {
		_ = unix.MunmapPtr(pointerTo(uintptr(c.address)), uintptr(c.size)) // it fails only for a bad range
	}
	_ = unix.Close(h.fd)
	h.fd = -1
}
