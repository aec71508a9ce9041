// Package transport is the seam between MPI's matching, above, and the moving of bytes, below.
//
// A transport carries frames from one process to another, exactly once. Those that are reserved
// whole, with least equal to most, keep their order on a link. Pieces of long data need not: see
// [ZeroCopySender]. No order holds between links.
//
// Nothing in a transport blocks but Sleep and AwaitWake: a link that is not connected yet, or has
// no room, refuses a frame, and the engine asks again on a later pass of progress. A transport also supplies
// the time, so the engine runs unchanged in a simulator.
//
// Every method needs the engine's lock unless it says otherwise.
package transport

import "time"

// A Header opens every frame. Its meaning is the engine's; a transport only carries it.
type Header struct {
	Word   uint64 // a context, a position in a message, or credit
	Source int32
	Tag    int32
	ID     uint32 // the request that the frame concerns
	Kind   uint32
}

// MinPayload is the least that any link's MaxWhole may be. Every control frame fits it.
const MinPayload = 32

// DirectFrom is the size from which one copy by the kernel may beat two through shared memory.
const DirectFrom = 64 << 10

// Forever is the timeout of a sleep that only an event ends.
const Forever time.Duration = -1

// A Link is the path to one peer.
type Link interface {
	// MaxWhole is the largest payload that Reserve grants in one piece, whatever pools run dry.
	MaxWhole() int

	// Reserve starts a frame with room for between least and most bytes, where least is at
	// most MaxWhole. The caller fills the header and all of the payload, then calls Commit.
	// A nil header means no room now; Poll reports news when there may be.
	Reserve(least, most int) (*Header, []byte)
	Commit()

	// Split says how to move a contiguous message of this size from the peer. If direct, the
	// receiver gets the first bytes itself while the sender puts the rest.
	Split(size int) (get int, direct bool)

	// Get and Put copy from and to the peer's memory. They may refuse at any time.
	Get(dst []byte, address uint64) bool
	Put(address uint64, src []byte) bool

	// Wake asks a peer that may be outside MPI for asynchronous progress.
	Wake()
}

// A Sink takes what arrives. It does not poll, and writes no frame but a short answer on the link of a Neighbour.
type Sink interface {
	// Deliver takes one frame, whose memory it may not keep, and reports whether to go on.
	Deliver(from int, h *Header, payload []byte) (more bool)

	// Stalled says that the peer ran out of room, and so has more to send.
	Stalled(from int)
}

// A Ticket stands for the moment at which a caller decided to sleep.
type Ticket uint64

// A Transport joins one process to all others.
type Transport interface {
	// Link returns the path to a peer, and starts to connect it.
	Link(peer int) Link

	// Poll delivers frames that have arrived, and reports whether there was any news.
	Poll(sink Sink) bool

	// Now reads a monotonic clock.
	Now() time.Duration

	// Patience is how long an idle caller should Pause before it sleeps.
	Patience() time.Duration

	// Spin waits a few microseconds for news, and may deliver it as Poll does. It is news too if w is met. It may yield the CPU
	// in place of that, or return false at once.
	Spin(sink Sink, w Watch) (news bool)

	// Pause passes a few microseconds, fewer if news comes or the watch is met. The caller has
	// been idle so long.
	Pause(idle time.Duration, w Watch)

	// Yield lets other processes run, if they are short of CPUs, and reports whether they are. It is for a caller that polls.
	Yield() bool

	// PrepareSleep fails if there is news. Otherwise any later news, or EndSleep, voids the ticket.
	PrepareSleep() (Ticket, bool)

	// Sleep blocks, without the lock, until the ticket is void or the time is up. It may
	// return early.
	Sleep(ticket Ticket, timeout time.Duration)

	// EndSleep ends every Sleep. It needs no lock.
	EndSleep()

	// AwaitWake blocks, without the lock, until a peer has woken this process since the
	// last call. It returns false when the transport is closing.
	AwaitWake() bool
}

// A Describer is a link that can say what state it is in, for a report.
type Describer interface{ Describe() string }
