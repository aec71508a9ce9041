package coll

import (
	"sync/atomic"
	"unsafe"

	"github.com/highball-mpi/highball/internal/cpu"
	"github.com/highball-mpi/highball/internal/p2p"
	"github.com/highball-mpi/highball/internal/ring"
	"github.com/highball-mpi/highball/internal/transport"
)

const (
	// maxBoardRanks bounds a team that uses boards, where each member may read every other's post.
	maxBoardRanks = BoardRanks
	// boardSlots is how many posts a board holds, and so bounds how far a member runs ahead.
	boardSlots = BoardSlots
	// boardTrays is how many payloads that are too long for a post it holds.
	boardTrays = 4
	// maxInline is the payload that shares a cache line with its post.
	maxInline = PostBytes
	// boardSpins is a few microseconds, for which a waiter does without the engine.
	boardSpins = 128
)

const inlineTray = InlineTray

func labelOf(c *Call, size int) label {
	return label(size<<LabelSizeShift | c.Root&0xff<<LabelRootShift | int(c.Kind)<<LabelKindShift)
}

// A boardHead begins a member's board, and the trays follow it. Each word has a single writer.
type boardHead struct {
	posts  [boardSlots]post
	left   [maxBoardRanks]atomic.Uint64 // each member's last stamp: its promise not to touch this board again
	rounds Rounds                       // the owner's
	_      [2*cpu.Line - unsafe.Sizeof(Rounds{})]byte
}

const headSize = int(unsafe.Sizeof(boardHead{}))

// A member is a rank of the team, as seen from this process.
type member struct {
	head    *boardHead
	process int
	rank    int // in the team, of which the boards may serve only a crew
}

// boards is one process's state in a team that works in shared memory. It belongs to the thread
// that is in the team's collective, which takes the engine's lock only for a long wait.
type boards struct {
	*Rounds
	own        *boardHead
	rank, size int
	members    []member
	links      []transport.Neighbour // to the other members
	spins      int
	crowded    bool // on any member's word
	unwinding  bool // see unwind

	tray     int // of this round's payload
	traySize int // the least of the members'
	filled   uint
	lastUse  [boardTrays]uint64 // the round of each tray's payload
	claim    cpu.Prefetcher     // of the next tray

	runner  *Runner
	engine  *p2p.Engine
	context uint64 // the team's
	plot    span   // of this process's commons
	folder
}

// nextPost starts a round, and returns this member's post.
//
// Like takeTray it waits only for earlier rounds, so the member that is furthest behind never waits.
func (b *boards) nextPost() *post {
	if b.Round++; b.Round-b.Reached >= boardSlots {
		b.awaitAll(b.Round - boardSlots/2)
	}
	return &b.own.posts[b.Round%boardSlots]
}

// begin starts a round, and returns the space for a payload of n bytes, at most traySize.
func (b *boards) begin(n int) []byte {
	p := b.nextPost()
	if n > maxInline {
		return b.takeTray(n)
	}
	b.tray = inlineTray
	return p.Payload[:n]
}

func (b *boards) takeTray(n int) []byte {
	b.engine.NoteShared(n)
	b.tray = int(b.filled % boardTrays)
	b.filled++
	if last := b.lastUse[b.tray]; last >= b.Reached && last > 0 {
		b.awaitAll(last + 1)
	}
	b.lastUse[b.tray] = b.Round
	if n >= ring.LongPayload && cpu.PrefetchPays() {
		b.claim = cpu.Prefetcher{Start: b.trayOf(b.own, int(b.filled%boardTrays)), Size: uint64(n)}
	}
	return unsafe.Slice((*byte)(b.trayOf(b.own, b.tray)), n)
}

func (b *boards) trayOf(head *boardHead, tray int) unsafe.Pointer {
	return unsafe.Add(unsafe.Pointer(head), headSize+tray*b.traySize)
}

// publish posts the round that begin started, whose payload is in place.
func (b *boards) publish(l label) {
	b.announce(&b.own.posts[b.Round%boardSlots], l|label(b.tray))
}

func (b *boards) announce(p *post, l label) {
	if p.Round != b.Round { // else the C front has made this post, and a write would only delay its readers
		p.Label, p.Stamp = l, b.Stamp
		cpu.Release64(&p.Round, b.Round)
	}
	for _, link := range b.links {
		link.RingDoorbell()
	}
	// Take a line back from its last readers now, while nobody waits for it yet.
	cpu.Prefetch(unsafe.Pointer(&b.own.posts[(b.Round+2)%boardSlots]))
}

// await waits until a member has posted in the given round, and returns the post's slot.
func (b *boards) await(rank int, round uint64) *post {
	m := &b.members[rank]
	p := &m.head.posts[round%boardSlots]
	for spins := b.spins; atomic.LoadUint64(&p.Round) < round; spins-- {
		if spins == 0 {
			b.engine.Lock()
			_ = b.engine.Await(transport.Watch{Word: &p.Round, Least: round}, m.process, b.about()) // the word tells
			if b.engine.Unlock(); atomic.LoadUint64(&p.Round) < round {
				b.unwind()
			}
			break
		}
		b.claim.Idle()
	}
	return p
}

func (b *boards) awaitAll(round uint64) {
	for rank := range b.size {
		if rank != b.rank {
			b.await(rank, round)
		}
	}
	b.Reached = round
}

// about tells a report which call a wait belongs to. See [Identify].
func (b *boards) about() p2p.Envelope {
	return p2p.Envelope{Context: b.context, Source: int32(stamp(b.Stamp).signature()), Tag: int32(b.Calls & sequenceMask)}
}

// meet waits for every member's post of this round, unless one shows that it is in another call.
func (b *boards) meet(kind Kind) error {
	for rank := range b.size {
		if rank != b.rank && b.foreign(b.await(rank, b.Round), kind) {
			return b.errForeign(rank)
		}
	}
	b.Reached = b.Round
	return nil
}

// foreign reports whether a post belongs to another call or phase, or follows other calls.
func (b *boards) foreign(p *post, kind Kind) bool {
	return p.Stamp != b.Stamp || Kind(uint8(p.Label)>>LabelKindShift) != kind
}

// posted returns a member's post of this round, which must have been awaited.
func (b *boards) posted(rank int) *post { return &b.members[rank].head.posts[b.Round%boardSlots] }

// payload returns n bytes, from offset on, of what a member has posted in this round.
func (b *boards) payload(rank, offset, n int) []byte {
	p := b.posted(rank)
	start := unsafe.Pointer(&p.Payload)
	if tray := p.Label.Tray(); tray != inlineTray {
		start = b.trayOf(b.members[rank].head, tray)
	}
	return unsafe.Slice((*byte)(unsafe.Add(start, offset)), n)
}

// agreed checks, once all have posted, that they gave this size. Every member that looks comes to
// the same verdict, so all can give up a call whose number of rounds they would differ on.
func (b *boards) agreed(size int) error {
	for rank := range b.size {
		if rank != b.rank && b.posted(rank).Label.Size() != size {
			return errUnequal(rank, b.posted(rank).Label.Size(), size)
		}
	}
	return nil
}
