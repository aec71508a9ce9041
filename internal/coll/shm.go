package coll

import (
	"sync/atomic"
	"unsafe"

	"github.com/highball-mpi/highball/internal/cpu"
	"github.com/highball-mpi/highball/internal/datatype"
	"github.com/highball-mpi/highball/internal/memcopy"
	"github.com/highball-mpi/highball/internal/p2p"
	"github.com/highball-mpi/highball/internal/ring"
	"github.com/highball-mpi/highball/internal/transport"
)

const (
	// maxNodeGroup bounds a node group, where each member may read every other's slot.
	maxNodeGroup = 32
	// slotsPerSegment bounds how many rounds a member runs ahead.
	slotsPerSegment = 32
	// buffersPerSegment does so for rounds whose payload is too long for a slot.
	buffersPerSegment = 4
	// maxInline fills a slot to two cache lines, which processors fetch as a pair.
	maxInline = 2*cpu.Line - 24
	// prefetched is how much of a long payload its reader asks for at once.
	prefetched = 4 << 10
	// shmSpins is a few microseconds, for which a waiter does without the engine.
	shmSpins = 128
)

// A segment is one member's shared memory, and its buffers follow it. Each word has a single writer.
type segment struct {
	slots [slotsPerSegment]slot
	left  [maxNodeGroup]atomic.Uint64 // each member's last stamp: its promise not to touch this segment again
}

const buffersAt = int(unsafe.Sizeof(segment{}))

// A slot is what a member publishes in one round. It also says that the member has finished
// reading the rounds before, which frees their slots and buffers with no acknowledgement.
type slot struct {
	round   uint64 // written last
	header  header
	stamp   stamp
	payload [maxInline]byte
}

// A header describes a slot's payload. The kind is that of the phase, if the call has several.
//
//	| bytes in the call's block: 56 bits | kind: 5 bits | buffer, or inline: 3 bits |
type header uint64

const inline = 7

func headerOf(kind Kind, size int) header { return header(size)<<8 | header(kind)<<3 }

func (h header) size() int  { return int(h >> 8) }
func (h header) kind() Kind { return Kind(h) >> 3 }

// A member is a rank of a node group, as seen from this process.
type member struct {
	segment *segment
	seen    uint64 // a round that it is known to have published
	link    transport.Neighbour
	index   int // in the group
	rank    int // in the team
	process int
}

func (m *member) slot(round uint64) *slot { return &m.segment.slots[round%slotsPerSegment] }

// A nodeGroup is one process's state among ranks that make collectives on shared memory. It belongs
// to the thread that is in the team's collective, which takes the engine's lock only for a long wait.
//
// In each round a member calls begin, fills the payload, and calls publish. If it needs the others'
// payloads it then calls await or meet. Any of them may fail, as when the team is revoked. The member
// must then return g.failure and publish no more: its slots and buffers may still have readers.
type nodeGroup struct {
	own     *segment
	round   uint64 // the current one
	reached uint64 // one that every member is known to have published
	calls   uint64 // on the team, whether on shared memory or by messages
	stamp   stamp  // of the current call
	failure error  // of the latest wait in the engine

	rank, size     int // this process's index, and the number of members
	members        []member
	peers          []*member // all but this process
	spins          int
	oversubscribed bool // any member has said that it is

	buffer     header // of this round's payload
	bufferSize int    // the least of the members'
	filled     uint
	lastUse    [buffersPerSegment]uint64 // the round of each buffer's payload
	prefetcher cpu.Prefetcher            // of the next buffer
	packRoom   datatype.PackRoom

	runner  *Runner
	engine  *p2p.Engine
	context uint64 // the team's
	place   span   // of own, in this process's arena
	folder
}

// begin starts a round, and returns the space for a payload of n bytes, at most bufferSize, or
// false. It waits only for earlier rounds, so the member that is furthest
// behind never waits.
func (g *nodeGroup) begin(n int) (space []byte, ok bool) {
	if g.round++; g.round-g.reached >= slotsPerSegment && !g.awaitAll(g.round-slotsPerSegment/2) {
		return nil, false
	}
	if n > maxInline {
		return g.takeBuffer(n)
	}
	g.buffer = inline
	return g.own.slots[g.round%slotsPerSegment].payload[:n], true
}

func (g *nodeGroup) takeBuffer(n int) (space []byte, ok bool) {
	g.engine.NoteShared(n)
	g.buffer = header(g.filled % buffersPerSegment)
	g.filled++
	if last := g.lastUse[g.buffer]; last >= g.reached && last > 0 && !g.awaitAll(last+1) {
		return nil, false
	}
	g.lastUse[g.buffer] = g.round
	if n >= ring.LongPayload && cpu.PrefetchPays() {
		g.prefetcher = cpu.Prefetcher{Start: g.bufferOf(g.own, header(g.filled%buffersPerSegment)), Size: uint64(n)}
	}
	return unsafe.Slice((*byte)(g.bufferOf(g.own, g.buffer)), n), true
}

func (g *nodeGroup) bufferOf(s *segment, buffer header) unsafe.Pointer {
	return unsafe.Add(unsafe.Pointer(s), buffersAt+int(buffer)*g.bufferSize)
}

// publish shows the peers the round that begin started, whose payload is in place.
func (g *nodeGroup) publish(h header) {
	s := &g.own.slots[g.round%slotsPerSegment]
	s.header, s.stamp = h|g.buffer, g.stamp
	cpu.Release64(&s.round, g.round)
	for _, m := range g.peers {
		m.link.RingDoorbell()
	}
	// Take a later slot's cache line back from its last readers now, while nobody waits for it yet.
	cpu.PrefetchToWrite(unsafe.Pointer(&g.own.slots[(g.round+2)%slotsPerSegment]), cpu.Line)
}

// publishFrom is begin and publish for n bytes of source, from an offset on.
func (g *nodeGroup) publishFrom(h header, source datatype.Buffer, from, n int) bool {
	space, ok := g.begin(n)
	if ok {
		source.PackShared(space, from, &g.packRoom)
		g.publish(h)
	}
	return ok
}

// publishEmpty is begin and publish with no payload.
func (g *nodeGroup) publishEmpty(h header) bool {
	_, ok := g.begin(0)
	if ok {
		g.publish(h)
	}
	return ok
}

// await waits until m has published a round, and returns the slot, or nil if the wait has failed.
func (g *nodeGroup) await(m *member, round uint64) *slot {
	s := m.slot(round)
	for spins := g.spins; atomic.LoadUint64(&s.round) < round; spins-- {
		if spins > 0 {
			g.prefetcher.Idle()
		} else if !g.block(m, transport.Watch{Word: &s.round, Least: round}) {
			return nil
		}
	}
	m.seen = round
	return s
}

// block waits in the engine, which makes progress meanwhile. The envelope tells a report which
// call the wait belongs to: see [Identify].
func (g *nodeGroup) block(m *member, w transport.Watch) bool {
	g.engine.Lock()
	g.failure = g.engine.Await(w, m.process, p2p.Envelope{Context: g.context, Source: int32(g.stamp.signature()), Tag: int32(g.calls & sequenceMask)})
	g.engine.Unlock()
	return w.Met()
}

func (g *nodeGroup) awaitAll(round uint64) bool {
	for _, m := range g.peers {
		if m.seen < round && g.await(m, round) == nil {
			return false
		}
	}
	g.reached = round
	return true
}

// meet waits for every peer's slot of this round, unless one shows that it is in another call.
// If they gave other sizes than h's it fails with MPI_ERR_TRUNCATE. Every member that meets comes
// to the same verdict, so all can give up a call whose number of rounds they would differ on.
func (g *nodeGroup) meet(h header) error {
	// A look at a slot that its owner is just writing takes the line away, and costs both two more misses.
	// The pause delays nobody: the last to come still leaves before its own slot has reached the others.
	cpu.Relax()
	var unequal *member
	for _, m := range g.peers {
		switch s := g.await(m, g.round); {
		case s == nil:
			return g.failure
		case g.agrees(s, h):
		case g.ofOtherCall(s, h.kind()):
			return g.errOtherCall(m)
		case unequal == nil:
			unequal = m
		}
	}
	if g.reached = g.round; unequal != nil {
		return errUnequal(unequal.index, unequal.slot(g.round).header.size(), h.size())
	}
	return nil
}

// agrees reports whether a slot is of the same call and size as this member's.
func (g *nodeGroup) agrees(s *slot, h header) bool {
	return s.stamp == g.stamp && s.header&^inline == h
}

// ofOtherCall reports whether a slot belongs to another call or phase, or follows other calls.
func (g *nodeGroup) ofOtherCall(s *slot, kind Kind) bool {
	return s.stamp != g.stamp || s.header.kind() != kind
}

// payload returns where m's payload of this round lies, from an offset on. It must have been awaited.
func (g *nodeGroup) payload(m *member, offset int) unsafe.Pointer {
	s := m.slot(g.round)
	if buffer := s.header & inline; buffer != inline {
		return unsafe.Add(g.bufferOf(m.segment, buffer), offset)
	}
	return unsafe.Add(unsafe.Pointer(&s.payload), offset)
}

// toRead returns n bytes of a payload. A long one's first cache misses start together, which saves
// 4 KiB about 7% of its time.
func toRead(start unsafe.Pointer, n int) []byte {
	if n >= prefetched {
		cpu.PrefetchToRead(start, prefetched)
	}
	return unsafe.Slice((*byte)(start), n)
}

// unpack stores n bytes of a peer's payload in a buffer, from a position of its packed stream on.
func unpack(to datatype.Buffer, position int, payload unsafe.Pointer, n int) {
	if memory, ok := to.Contiguous(); ok && position <= len(memory) {
		memcopy.CopyPrefetched(memory[position:], toRead(payload, n))
	} else {
		to.Unpack(toRead(payload, n), position)
	}
}
