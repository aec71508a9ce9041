package heap

import (
	"math/rand/v2"
	"os"
	"testing"
	"unsafe"

	"golang.org/x/sys/unix"
)

type memfd struct {
	fd   int
	size int64
}

func (m *memfd) Descriptor() int { return m.fd }

func (m *memfd) Extend(size int) (int64, error) {
	m.size += int64(size)
	return m.size - int64(size), unix.Ftruncate(m.fd, m.size)
}

func (m *memfd) resident(t *testing.T) int64 {
	var stat unix.Stat_t
	if err := unix.Fstat(m.fd, &stat); err != nil {
		t.Fatal(err)
	}
	return stat.Blocks * 512
}

// open returns a heap, and a peer's view of it through a segment of one page.
func open(t *testing.T) (*Heap, *Peer, *memfd) {
	if !canShare() {
		t.Skip("a limit on addresses or on overcommitting leaves no heap")
	}
	fd, err := unix.MemfdCreate("test", unix.MFD_CLOEXEC)
	if err != nil {
		t.Fatal(err)
	}
	file := &memfd{fd: fd}
	_, _ = file.Extend(os.Getpagesize())
	segment, err := unix.Mmap(fd, 0, os.Getpagesize(), unix.PROT_READ|unix.PROT_WRITE, unix.MAP_SHARED)
	if err != nil {
		t.Fatal(err)
	}
	start := unsafe.Pointer(&segment[0])
	h, peer := New(file, (*Table)(start)), &Peer{Table: (*Table)(start), Segment: start}
	t.Cleanup(func() { peer.Close(); h.Close(); _ = unix.Munmap(segment); _ = unix.Close(fd) })
	return h, peer, file
}

func TestBlocksAreAlignedApartAndSeenByAPeer(t *testing.T) {
	h, peer, _ := open(t)
	random := rand.New(rand.NewPCG(1, 2))
	var live [255][]byte
	for range 3000 {
		i := random.IntN(len(live))
		if old := live[i]; old != nil {
			seen := unsafe.Slice((*byte)(peer.Find(uint64(uintptr(unsafe.Pointer(&old[0]))), len(old))), len(old))
			if want := byte(i + 1); &seen[0] == &old[0] || seen[0] != want || seen[len(old)-1] != want {
				t.Fatalf("a peer sees block %d as %d..%d", want, seen[0], seen[len(old)-1])
			}
			if !h.Free(unsafe.Pointer(&old[0])) || h.Free(unsafe.Pointer(&old[0])) {
				t.Fatal("a block must be freed once, and only once")
			}
		}
		size, alignment := 1+random.IntN(1<<random.IntN(23)), 1<<random.IntN(13)
		memory, blank := h.Alloc(size, alignment)
		if memory == nil || uintptr(memory)%uintptr(max(alignment, 64)) != 0 || !h.Holds(uint64(uintptr(memory)), size) {
			t.Fatalf("%d bytes aligned to %d are at %p", size, alignment, memory)
		}
		block := unsafe.Slice((*byte)(memory), size)
		if blank && block[0]|block[size-1] != 0 {
			t.Fatal("a blank block has data")
		}
		live[i], block[0], block[size-1] = block, byte(i+1), byte(i+1)
	}
}

func TestOtherMemoryIsNotItsOwn(t *testing.T) {
	h, peer, _ := open(t)
	memory, _ := h.Alloc(100, 1)
	if other := unsafe.Pointer(new(int)); h.Free(other) || h.Holds(uint64(uintptr(other)), 1) || peer.Find(uint64(uintptr(other)), 1) != nil {
		t.Error("it claims Go's memory")
	}
	if address := uint64(uintptr(memory)); h.Holds(address, firstChunk+1) || peer.Find(address, firstChunk+1) != nil {
		t.Error("it claims bytes past its chunk")
	}
}

func TestFreePagesGoBackToTheKernel(t *testing.T) {
	h, _, file := open(t)
	var blocks [12]unsafe.Pointer
	const size = maxIdle / 8
	for i := range blocks {
		blocks[i], _ = h.Alloc(size, 1)
		clear(unsafe.Slice((*byte)(blocks[i]), size))
	}
	before := file.resident(t)
	for _, block := range blocks {
		h.Free(block)
	}
	if after := file.resident(t); before < 12*size || after > maxIdle+size/2 {
		t.Errorf("%d bytes were resident, and %d still are", before, after)
	}
}

func TestItHoldsNoMoreThanAForkCanCopy(t *testing.T) {
	h, _, _ := open(t)
	first, _ := h.Alloc(maxHeld-100, 1)
	if more, _ := h.Alloc(1, 1); first == nil || more != nil {
		t.Errorf("up to the bound it gives %p, and past it %p", first, more)
	}
	h.Free(first)
	var short []unsafe.Pointer
	for block, _ := h.Alloc(1025, 1); block != nil; block, _ = h.Alloc(1025, 1) {
		short = append(short, block)
	}
	for _, block := range short {
		h.Free(block)
	}
	other, _ := h.Alloc(513, 1)
	if again, _ := h.Alloc(2048, 1); len(short) != maxHeld/2048 || other != nil || again == nil {
		t.Errorf("after %d short blocks were freed, it gives %p of another size and %p of theirs", len(short), other, again)
	}
}

func TestMemoryOutlivesTheHeap(t *testing.T) {
	h, _, _ := open(t)
	memory, _ := h.Alloc(8, 8)
	*(*int)(memory) = 7
	h.Close()
	if later, _ := h.Alloc(8, 8); later != nil || *(*int)(memory) != 7 || !h.Free(memory) {
		t.Error("a closed heap must give nothing new, and keep what it gave")
	}
}
