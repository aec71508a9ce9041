package ofi

import (
	"errors"
	"fmt"

	"golang.org/x/sys/unix"
)

// A pool holds packets, in memory that every rail may use. It grows by blocks and never shrinks,
// so a registration lasts as long as its memory.
type pool struct {
	rails  []*rail
	blocks []*block
	free   [len(packetSizes)][]*packet
	held   int // bytes of packets that are in use
}

var packetSizes = [...]int{512, shortPacket, longStride}

const (
	longStride = (maxPacket + 63) &^ 63
	blockSize  = 4 * longStride

	// Past this many bytes held, a link may have only one packet.
	poolBudget = 8 << 20
)

type block struct {
	memory  []byte
	regions [MaxRails]Region
}

// A packet returns to its pool when nobody holds it: neither its link, nor an operation.
type packet struct {
	bytes   []byte
	block   *block
	class   uint8
	holders int
}

func (a *pool) stock() error {
	for class := range packetSizes {
		if err := a.grow(class); err != nil {
			return err
		}
	}
	return nil
}

func (a *pool) newBlock(size int, rails []*rail, exposed bool) (*block, error) {
	memory, err := unix.Mmap(-1, 0, size, unix.PROT_READ|unix.PROT_WRITE, unix.MAP_PRIVATE|unix.MAP_ANONYMOUS)
	if err != nil {
		return nil, err
	}
	b := &block{memory: memory}
	if err := register(rails, memory, exposed, &b.regions); err != nil {
		return nil, errors.Join(fmt.Errorf("%w; \"ulimit -l\" may be too low", err), unix.Munmap(memory))
	}
	a.blocks = append(a.blocks, b)
	return b, nil
}

func (a *pool) grow(class int) error {
	b, err := a.newBlock(blockSize, a.rails, false)
	if err != nil {
		return err
	}
	for size, rest := packetSizes[class], b.memory; len(rest) >= size; rest = rest[size:] {
		a.free[class] = append(a.free[class], &packet{bytes: rest[:0:min(size, maxPacket)], block: b, class: uint8(class)})
	}
	return nil
}

// take returns an empty packet with room for size bytes. If no more memory can be registered,
// it returns nil until another has come back. A kept packet stays in a link's log until it is
// acknowledged, so it never takes the last of the shortest: an acknowledgement needs that one.
func (a *pool) take(size int, kept bool) *packet {
	class := 0
	for packetSizes[class] < size {
		class++
	}
	if free := len(a.free[class]); (free == 0 || free == 1 && kept && class == 0) && a.grow(class) != nil {
		return nil
	}
	last := len(a.free[class]) - 1
	p := a.free[class][last]
	a.free[class] = a.free[class][:last]
	p.bytes, p.holders = p.bytes[:0], 1
	a.held += cap(p.bytes)
	return p
}

func (a *pool) release(p *packet) {
	if p.holders--; p.holders == 0 {
		a.held -= cap(p.bytes)
		a.free[p.class] = append(a.free[p.class], p)
	}
}

// unmap needs the endpoints closed, which ends their registrations.
func (a *pool) unmap() (err error) {
	for _, b := range a.blocks {
		err = errors.Join(err, unix.Munmap(b.memory))
	}
	return err
}

// register fills in a region for each rail that needs one, or for none.
func register(rails []*rail, memory []byte, exposed bool, regions *[MaxRails]Region) (err error) {
	for i, r := range rails {
		if !exposed && !r.RegistersLocal {
			continue
		}
		if regions[r.index], err = r.Register(memory, exposed); err != nil {
			deregister(rails[:i], regions)
			return err
		}
	}
	return nil
}

func deregister(rails []*rail, regions *[MaxRails]Region) {
	for _, r := range rails {
		if region := &regions[r.index]; region.Handle != 0 {
			r.Deregister(*region)
			*region = Region{}
		}
	}
}

// A freeList keeps a few records for reuse, since fresh memory is cold after a long copy.
type freeList[T any] []*T

func (s *freeList[T]) get() *T {
	last := len(*s) - 1
	if last < 0 {
		return new(T)
	}
	record := (*s)[last]
	*s = (*s)[:last]
	return record
}

func (s *freeList[T]) put(record *T) {
	const most = 64
	if *record = *new(T); len(*s) < most {
		*s = append(*s, record)
	}
}
