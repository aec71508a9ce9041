// Package netmod says what a network module is, and has the parts that all of them need. Packages
// tcp and ofi are network modules, and package mixed makes them rows of a process's table.
package netmod

import (
	"time"

	"github.com/highball-mpi/highball/internal/transport"
)

// A Network carries frames to other hosts. It has no clock for the engine and no sleep: those are
// shared memory's. Its methods need the engine's lock.
type Network interface {
	// Start lets in the peers that know the secret. From then on its watcher, without the lock, calls
	// endSleep to end the engine's sleep, and wake to start its asynchronous progress.
	Start(secret []byte, endSleep, wake func())

	// Link returns the path to a peer, which connects when it first has something to send.
	Link(peer int) transport.Link

	// InUse reports whether it has a link to any peer.
	InUse() bool

	// Poll moves every link on, and reports whether anything happened.
	Poll(sink transport.LandingSink) (news bool)

	// Pause says that the caller has found nothing to do, and is about to poll again.
	Pause()

	// PrepareSleep sees that the next event calls endSleep. The caller has announced its sleep already.
	PrepareSleep()

	// Leave tells every peer that this process wants nothing more. Poll until Left.
	Leave()
	Left() bool

	// Close frees everything. No other method may be running.
	Close() error
}

// Config is what every network is told.
type Config struct {
	Self int

	// PathTimeout is how long a peer may be out of reach before Fail is called.
	PathTimeout time.Duration

	// Card returns what a peer's network of the same kind has published, or nothing. It may block.
	Card func(peer int) (string, error)

	// Meter, if not nil, returns the counter to which the rail of this name adds the bytes that it sends.
	Meter func(rail string) *uint64

	Notice func(text string)
	Fail   func(error) // ends the job
}

// MaxCard is the longest card that every launcher's store takes.
const MaxCard = 1000
