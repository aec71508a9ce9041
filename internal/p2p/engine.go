package p2p

import (
	"cmp"

	"github.com/highball-mpi/highball/internal/datatype"
	"github.com/highball-mpi/highball/internal/heap"
	"github.com/highball-mpi/highball/internal/scratch"
	"github.com/highball-mpi/highball/internal/spinlock"
	"github.com/highball-mpi/highball/internal/transport"
)

// Config describes an engine's place among its peers.
type Config struct {
	// Size is the number of processes that start together, with ids from 0. Peers with higher ids may join later.
	Self, Size int

	// UnexpectedLimit is the budget, in bytes, for data that arrives before its receive.
	UnexpectedLimit int

	// EagerLimit caps the bytes of an eager message. 0 leaves it to the link.
	EagerLimit int

	// Observer may be nil.
	Observer Observer
}

// An Engine is one process's end of all its point-to-point traffic.
type Engine struct {
	lock      spinlock.Lock
	transport transport.Transport
	self      int
	size      int
	peers     peerTable

	posted     postedReceives
	unexpected unexpectedMessages
	budget     budget
	spare      messagePool
	eagerLimit int

	rendezvous  requestTable // requests that a peer may name in a frame
	completions uint64
	openSends   int
	starving    int // sends that a larger budget at their receiver would complete

	busy    []*peer // those that are owed something
	awaited awaitedPeers
	tasks   taskQueue
	workers workers

	onArrival  map[uint64]*Task // by context
	extension  Extension
	observer   Observer
	lastSender int // of a frame that could end a wait, for the observer
	async      asyncState
	failures   failures
	blocking
	revocations
	heap     *heap.Heap
	scratch  scratch.Pool
	packRoom datatype.PackRoom

	quietLister transport.QuietLister // the transport, if it is one
	quiet       quiet
}

// New returns an engine on t. Some goroutine must then call ProgressAsync.
func New(t transport.Transport, config Config) *Engine {
	e := &Engine{transport: t, self: config.Self, size: config.Size, budget: newBudget(config.UnexpectedLimit, config.Size)}
	e.eagerLimit = min(cmp.Or(config.EagerLimit, maxBuffered), maxBuffered)
	e.observer = config.Observer
	// The first allocation of each size takes page faults, which would double the time of a first long message.
	const room = 16
	e.rendezvous, e.busy, e.awaited.peers = requestTable{make([]*Request, 0, room), make([]uint32, 0, room), 0}, make([]*peer, 0, room), make([]*peer, 0, room)
	e.lock.Init()
	e.peers.clearCache()
	e.patience = t.Patience()
	e.quietLister, _ = t.(transport.QuietLister)
	if host := e.Host(); host != nil {
		e.heap = host.Heap()
	}
	return e
}

// Self returns this process's id. It needs no lock.
func (e *Engine) Self() int { return e.self }

// Size returns the number that Config gave. It needs no lock.
func (e *Engine) Size() int { return e.size }

// Scratch returns the process's pool of temporary buffers. It needs no lock.
func (e *Engine) Scratch() *scratch.Pool { return &e.scratch }

// Lock takes the engine's lock.
func (e *Engine) Lock() {
	e.lock.Acquire()
	e.quiet.disturb()
}

// Locked reports whether some thread has the lock. It needs no lock.
func (e *Engine) Locked() bool { return e.lock.Held() }

// Unlock releases the lock, after telling blocked threads of whatever its holder changed.
func (e *Engine) Unlock() {
	if e.blocked > 0 {
		e.notify()
	}
	e.lock.Release()
}

// share lets the threads that want the lock have it first.
func (e *Engine) share() {
	e.lock.Release()
	e.lock.AcquireLast()
	e.quiet.disturb()
}

// Detach parts the engine from its transport, which may then be closed, unless a thread is
// still waiting. It needs ProgressAsync to have returned, and takes the lock itself.
// A call that comes later finds a network on which nothing happens.
func (e *Engine) Detach() bool {
	if e.Lock(); e.sleepers > 0 || e.lock.Wanted() {
		e.Unlock()
		return false
	}
	e.scratch.Empty()
	e.transport, e.quietLister = transport.Closed{}, nil
	e.peers, e.busy, e.awaited = peerTable{}, nil, awaitedPeers{}
	e.peers.clearCache()
	e.lock.Release()
	return true
}
