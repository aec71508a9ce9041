package shm

import (
	"sync/atomic"
	"time"

	"golang.org/x/sys/unix"
)

// A Kernel stands in for all that a Transport asks of the operating system, so that a simulator
// can run the rest unchanged. A real process has none, and pays a test for nil where it was about
// to wait, to read the clock or to ring a bell.
type Kernel interface {
	// Now reads the clock.
	Now() time.Duration

	// FutexWait sleeps while the word has this value, until FutexWake. A negative timeout is none.
	FutexWait(word *atomic.Uint32, value uint32, timeout time.Duration)
	FutexWake(word *atomic.Uint32)

	// Yield gives up the CPU, and Spin keeps it for a few microseconds.
	Yield()
	Spin()

	// Preempt may let other processes run. It is called between the steps of a handshake.
	Preempt()

	// Copy reads a peer's memory at an address into here, or writes it from here.
	Copy(here []byte, there uint64, write bool) (copied int, errno unix.Errno)

	// Send passes a segment, sooner or later, to the Receive of the process with this id.
	Send(to int, s Segment)
}

// A Segment is a process's shared memory, on its way through a Kernel.
type Segment struct {
	index int // of its owner
	segment
}

// NewSimulated is New on a Kernel. The transport lies on the Go heap, needs no Close, and admits
// no guests.
func NewSimulated(config Config, kernel Kernel) (*Transport, error) {
	t, err := newTransport(config)
	if err != nil {
		return nil, err
	}
	l := plan(len(config.Local), config.PoolSize)
	t.kernel = kernel
	t.use(&segment{layout: l, memory: make([]byte, l.size()), fd: -1, kernel: kernel})
	t.greeter = &simulatedGreeter{t: t, peers: make([]simulatedPeer, len(config.Local))}
	return t, nil
}

// Receive maps a segment that a peer has given to Kernel.Send, and answers. It needs no lock.
func (t *Transport) Receive(s Segment) {
	const somePID = 1
	s.kernel, s.pid = t.kernel, somePID
	peer := &t.greeter.(*simulatedGreeter).peers[s.index]
	peer.remote = &s.segment
	t.greeter.greet(s.index)
	peer.remote.door().catchUp(t.index, peer.wantsNudge)
	t.door.admit(s.index)
}

// A simulatedGreeter leaves retries to its Kernel, which loses no segment.
type simulatedGreeter struct {
	t     *Transport
	peers []simulatedPeer
}

type simulatedPeer struct {
	remote              *segment
	greeted, wantsNudge bool
}

func (g *simulatedGreeter) remote(index int) *segment { return g.peers[index].remote }

func (g *simulatedGreeter) greet(index int) {
	if t := g.t; !g.peers[index].greeted {
		g.peers[index].greeted = true
		t.kernel.Send(t.config.Local[index], Segment{t.index, *t.own})
	}
}

// nudgeOnceMet follows a look at remote, and no segment arrives between the two.
func (g *simulatedGreeter) nudgeOnceMet(index int) { g.peers[index].wantsNudge = true }

func (*simulatedGreeter) takeLeave(int) {}
func (*simulatedGreeter) drain()        {}
func (*simulatedGreeter) close() error  { return nil }
