package ofi

import (
	"fmt"

	"github.com/highball-mpi/highball/internal/transport"
	"github.com/highball-mpi/highball/internal/transport/netmod"
)

// A link is this process's end of its traffic with one peer.
type link struct {
	transport.NoDirectCopy
	t                    *Transport
	id                   int
	ourToken, theirToken uint64
	dirty                bool
	starved              bool // a record has found no room since the last flush

	// The log has the packets that are not acknowledged, from number acknowledged on.
	// Those before index sent are with the provider, and only those from index sealed on may grow.
	log          []*packet
	logBytes     int
	acknowledged uint32
	sent, sealed int
	burst        netmod.Burst
	nextPath     int

	dialling
	receiving
	zeroCopySends
	zeroCopyReceives
	eagerRDMA
	keepalive
	leaving
}

const (
	// maxInFlight bounds what the peer's provider may have to hold while our packets find no receive.
	maxInFlight = 64
	maxLogBytes = 1 << 20
)

func (l *link) preamble(kind uint8) preamble {
	return preamble{Token: l.ourToken, From: int32(l.t.config.Self), Kind: kind, Acknowledged: l.awaited}
}

func (l *link) MaxWhole() int { return maxPayload }

func (l *link) Reserve(_, most int) (*transport.Header, []byte) {
	l.want()
	if !l.advertise() {
		return nil, nil
	}
	r, payload := l.addRecord(recordFrame, min(most, maxPayload))
	if r == nil {
		return nil, nil
	}
	return &r.Header, payload
}

// Commit holds the later frames of a burst for one packet: until it is full, the next poll, or the watcher's next look.
func (l *link) Commit() {
	t := l.t
	if l.burst.Add(t.polls.Load(), false, t.now) && l.main != nil {
		l.sendLog(len(l.log) - 1)
		t.markDirty(l)
		t.watcher.requestPoll()
	} else {
		l.push()
	}
	l.burst.Mark(t.now)
}

func (l *link) push() {
	if l.flush() {
		l.t.markDirty(l)
		l.t.watcher.setNeedsTimer(true)
	}
}

// addRecord returns nil if there is no room. The caller fills the record before the next flush.
func (l *link) addRecord(kind uint32, length int) (*record, []byte) {
	size := recordSize + padded(length)
	var p *packet
	if last := len(l.log) - 1; last >= l.sealed && cap(l.log[last].bytes)-len(l.log[last].bytes) >= size {
		p = l.log[last]
	} else if p = l.addPacket(size); p == nil {
		l.starved = true
		l.t.markDirty(l)
		return nil, nil
	}
	start := len(p.bytes)
	p.bytes = p.bytes[:start+size]
	r := recordOf(p.bytes[start:])
	*r = record{Length: uint32(length), Kind: kind}
	return r, p.bytes[start+recordSize:][:length:length]
}

func (l *link) addPacket(room int) *packet {
	pool := &l.t.pool
	if len(l.log) > 0 && (l.logBytes >= maxLogBytes || pool.held >= poolBudget) {
		return nil
	}
	size := preambleSize + room
	if l.sent < len(l.log) || l.burst.HoldsNext(l.t.polls.Load()) {
		size = min(8*size, maxPacket) // it will wait, so later frames may as well join it
		size = max(size, packetSizes[1])
	}
	p := pool.take(size, true)
	if p == nil {
		return nil
	}
	p.bytes = p.bytes[:preambleSize]
	*preambleOf(p.bytes) = l.preamble(packetOfRecords)
	preambleOf(p.bytes).Number = l.acknowledged + uint32(len(l.log))
	l.log, l.logBytes = append(l.log, p), l.logBytes+cap(p.bytes)
	return p
}

// flush sends all that it can, and reports whether something is left that no packet from the peer will set off.
func (l *link) flush() (again bool) {
	if again = l.dial(); l.owesCopies {
		l.copyFinalAck()
	}
	if l.main == nil {
		return again
	}
	if l.starved && len(l.log) == 0 { // other links hold all the memory, and may have given some back
		l.t.news = true
	}
	l.starved = false
	l.advertise()
	busy := l.sendLog(len(l.log))
	for l.hasZeroCopySends() && l.main != nil {
		added, refused := l.progressSends()
		if busy = l.sendLog(len(l.log)) || refused; !added || busy {
			break
		}
	}
	l.addLeave()
	return l.sendLog(len(l.log)) || l.acknowledge() || busy || again || l.main == nil || l.starved && len(l.log) == 0
}

// resend queues again whatever a path may have lost.
func (l *link) resend(p *path) {
	l.sent, l.mustAcknowledge = 0, true
	l.t.mayHoldPartial = l.t.mayHoldPartial || l.awaited > 0 || l.acknowledged > 0
	l.eagerLost = l.eagerLost || l.occupant != [eagerSlots]*packet{}
	for _, rdmaSend := range l.rdmaSends {
		rdmaSend.suspect(p)
	}
}

func (l *link) takeAcknowledgement(number uint32) {
	n := int(int32(number - l.acknowledged))
	if n <= 0 || n > l.sealed {
		return
	}
	for _, p := range l.log[:n] {
		l.logBytes -= cap(p.bytes)
		l.vacate(p)
		l.t.pool.release(p)
	}
	l.log = l.log[:copy(l.log, l.log[n:])]
	l.acknowledged, l.sent, l.sealed = number, max(l.sent-n, 0), l.sealed-n
	l.advances++
	l.t.news = true
	if l.sent < len(l.log) || l.hasZeroCopySends() || len(l.unadvertised) > 0 || l.t.leaving {
		l.t.markDirty(l)
	}
}

// Wake sends a few bytes: any traffic starts the asynchronous progress of a peer that computes.
func (l *link) Wake() {
	l.want()
	l.mustAcknowledge = true
	l.push()
}

func (l *link) Describe() string {
	return fmt.Sprintf("libfabric's %s: %s; %d packets unacknowledged, %d of them unsent; %d long sends, %d long receives",
		l.t.rails[0].Provider, l.describePaths(), len(l.log), len(l.log)-l.sent, len(l.rdmaSends)+len(l.framedSends), len(l.buffers))
}
