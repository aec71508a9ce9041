package ofi

import "errors"

// Eager RDMA. Providers hold a long send back until its receive is known, which costs a round trip. So
// a peer that sends long packets is given an rdmaBuffer of slots to write them to. A slot is free again
// when its packet is acknowledged.

const (
	eagerSlots      = 8
	maxEagerBuffers = 8

	// shortPacket is a size that providers send at once.
	shortPacket = 4608
)

var errAwaitsSlot = errors.New("the eager buffer is full")

type eagerRDMA struct {
	longPackets int // that the peer has sent

	// The peer's buffer. After a loss it is given up for good: a late write could land on a later one.
	eagerBuffer advert
	eagerLost   bool
	occupant    [eagerSlots]*packet
}

func (r *rail) isLong(packetSize int) bool { return packetSize > max(r.MaxInject, shortPacket) }

// noteLongPacket opens an eager buffer for a peer that has sent several, while there are any to give.
func (l *link) noteLongPacket() {
	const threshold = 4
	t := l.t
	if l.longPackets++; l.longPackets != threshold || t.config.NoRMA || t.eagerBuffers == maxEagerBuffers {
		return
	}
	b, err := t.pool.newBlock(eagerSlots*longStride, t.rails, true)
	if err == nil {
		t.eagerBuffers++
		l.open(&rdmaBuffer{link: l, room: b.memory, regions: b.regions, chunkSize: longStride, isEager: true})
		t.markDirty(l)
	}
}

// writeEager reports whether a packet is for the peer's eager buffer, and if so how writing it went.
func (p *path) writeEager(packet *packet) (written bool, err error) {
	l, r := p.link, p.rail
	if l.eagerBuffer.handle == 0 || l.eagerLost || !r.isLong(len(packet.bytes)) || !r.Immediates || r.MaxWrite < maxPacket {
		return false, nil
	}
	for slot, occupant := range l.occupant {
		if occupant != nil {
			continue
		}
		at := l.eagerBuffer.targets[p.far]
		at.Offset += uint64(slot * longStride)
		preambleOf(packet.bytes).Words = uint16(len(packet.bytes) / 8)
		err = r.begin(send{path: p, packet: packet}, func(op int) error {
			return r.Write(op, p.address, packet.bytes, packet.block.regions[r.index], at, l.eagerBuffer.handle<<chunkBits|uint32(slot))
		})
		if err == nil {
			packet.holders++
			l.occupant[slot] = packet
		} else if err != ErrBusy {
			r.Immediates = false
			return false, nil
		}
		return true, err
	}
	return true, errAwaitsSlot
}

func (l *link) vacate(p *packet) {
	for slot, occupant := range l.occupant {
		if occupant == p {
			l.occupant[slot] = nil
		}
	}
}

func (w *rdmaBuffer) slot(i int) []byte {
	slot := w.room[i%eagerSlots*longStride:][:maxPacket]
	return slot[:min(8*int(preambleOf(slot).Words), maxPacket)]
}
