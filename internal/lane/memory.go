package lane

import (
	"fmt"
	"unsafe"

	"golang.org/x/sys/unix"
)

// Memory holds a Lane and its peers. Only the pages of active peers are ever touched.
type Memory struct {
	*Lane
	Peers  []Peer
	mapped []byte
}

// NewMemory makes zeroed state for so many peers.
func NewMemory(peers int) (*Memory, error) {
	if raceDetector { // it follows locks only on the Go heap
		return NewHeapMemory(peers), nil
	}
	const peersAt = (unsafe.Sizeof(Lane{}) + Line - 1) &^ (Line - 1)
	size := int(peersAt) + peers*int(unsafe.Sizeof(Peer{}))
	mapped, err := unix.Mmap(-1, 0, size, unix.PROT_READ|unix.PROT_WRITE, unix.MAP_PRIVATE|unix.MAP_ANONYMOUS)
	if err != nil {
		return nil, fmt.Errorf("mapping %d bytes of ring state: %w", size, err)
	}
	return &Memory{
		Lane:   (*Lane)(unsafe.Pointer(&mapped[0])),
		Peers:  unsafe.Slice((*Peer)(unsafe.Pointer(&mapped[peersAt])), peers),
		mapped: mapped,
	}, nil
}

// NewHeapMemory is NewMemory on the Go heap, where C must not see it.
func NewHeapMemory(peers int) *Memory { return &Memory{Lane: new(Lane), Peers: make([]Peer, peers)} }

// Free returns the memory, which nothing may use afterwards.
func (m *Memory) Free() error {
	if m.mapped == nil {
		return nil
	}
	return unix.Munmap(m.mapped)
}
