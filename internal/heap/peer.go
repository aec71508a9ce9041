package heap

import (
	"unsafe"

	"golang.org/x/sys/unix"
)

// A Peer is another process's heap, as far as this one has mapped it. It is for one goroutine at a time.
type Peer struct {
	Table   *Table
	Segment unsafe.Pointer // a mapping of the start of the peer's memfd

	mapped []unsafe.Pointer // by chunk; nil until it is needed
	failed bool
}

// Find returns where some bytes of the peer's lie in this process. It returns nil if they are
// not in its heap, or that can't be mapped. They stay there until Close.
func (p *Peer) Find(address uint64, length int) unsafe.Pointer {
	i := p.Table.find(address, length)
	if i < 0 {
		return nil
	}
	if p.mapped == nil {
		p.mapped = make([]unsafe.Pointer, mostChunks)
	}
	c := &p.Table.chunks[i]
	if p.mapped[i] == nil && !p.failed {
		p.mapped[i] = p.mapChunk(c)
		p.failed = p.mapped[i] == nil
	}
	if p.mapped[i] == nil {
		return nil
	}
	return unsafe.Add(p.mapped[i], address-c.address)
}

// mapChunk needs no descriptor, of which none is kept for a peer: given a size of 0, mremap makes
// a second mapping of a shared file, as long as is asked.
func (p *Peer) mapChunk(c *chunk) unsafe.Pointer {
	whole, err := unix.MremapPtr(p.Segment, 0, nil, uintptr(c.offset+c.size), unix.MREMAP_MAYMOVE)
	if err != nil {
		return nil
	}
	_ = unix.MunmapPtr(whole, uintptr(c.offset))
	start := unsafe.Add(whole, c.offset)
	_ = unix.Madvise(unsafe.Slice((*byte)(start), c.size), unix.MADV_NORMAL) // unlike the segment, it is read in order
	_ = unix.Madvise(unsafe.Slice((*byte)(start), c.size), unix.MADV_DONTDUMP)
	return start
}

// Close unmaps the chunks, and must come before the segment is.
func (p *Peer) Close() {
	for i, start := range p.mapped {
		if start != nil {
			_ = unix.MunmapPtr(start, uintptr(p.Table.chunks[i].size))
		}
	}
	p.mapped = nil
}
