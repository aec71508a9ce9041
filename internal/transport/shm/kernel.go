package shm

import (
	"sync/atomic"
	"time"

	"golang.org/x/sys/unix"
)

// A Kernel stands in for all that a Transport asks of the operating system, so that a simulator
// can run the rest unchanged. A real process has none, and pays a test for nil where it was about
// to wait, to read the clock or to ring a doorbell.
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
// no remote processes.
func NewSimulated(config Config, kernel Kernel) (*Transport, error) {
	t, err := newTransport(config)
	if err != nil {
		return nil, err
	}
	l := plan(len(config.Local), config.PoolSize)
	t.kernel = kernel
	t.use(&segment{layout: l, memory: make([]byte, l.size()), fd: -1, kernel: kernel})
	t.exchange = &simulatedExchange{t: t, sent: make([]bool, len(config.Local))}
	return t, nil
}

// Receive maps a segment that a peer has given to Kernel.Send, and answers. It needs no lock.
func (t *Transport) Receive(s Segment) {
	const somePID = 1
	s.kernel, s.pid = t.kernel, somePID
	t.segments[s.index].arrive(&s.segment, t.index)
	t.exchange.sendSegment(s.index)
	t.doorbell.announcePeer(s.index)
}

// A simulatedExchange leaves retries to its Kernel, which loses no segment.
type simulatedExchange struct {
	t    *Transport
	sent []bool // by index
}

func (x *simulatedExchange) sendSegment(index int) {
	if t := x.t; !x.sent[index] {
		x.sent[index] = true
		t.kernel.Send(t.config.Local[index], Segment{t.index, *t.own})
	}
}

func (*simulatedExchange) sendAgain(int) {}
func (*simulatedExchange) drain()        {}
func (*simulatedExchange) close() error  { return nil }
