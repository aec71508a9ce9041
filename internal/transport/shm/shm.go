// Package shm carries frames between the processes of one host, through shared memory.
//
// Each process owns one segment, a memfd that it passes to a peer when they first
// communicate. The segment holds the process's doorbell, a ring towards each peer, and a pool
// of cells for long data. It is sparse: a ring costs nothing until it is used. Since a writer
// owns its rings, it can send before the peer has even started.
//
// A reader polls the rings of its few busiest peers directly. The others ring its
// doorbell, and so does everybody while it sleeps.
package shm

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/highball-mpi/highball/internal/heap"
	"github.com/highball-mpi/highball/internal/ownsocket"
	"github.com/highball-mpi/highball/internal/transport"
)

// Config describes the processes of one job on this host.
type Config struct {
	Job   string // unique on the host
	Self  int    // this process's id
	Local []int  // the ids of all of them, in order

	Namespace ownsocket.Namespace // of their sockets

	PoolSize   int  // bytes of rings and cells
	SingleCopy bool // copies from and to a peer's memory may be tried
	Ancestor   int  // the pid of a common ancestor, whose descendants may make such copies; or 0

	Oversubscribed bool  // the processes outnumber their CPUs
	SharedCPUs     []int // if they do so, and none is bound: the CPUs that they all have
	InProcess      bool  // the peers are goroutines of this process

	MostPolled int // how many peers' rings are polled; 0 for the default

	// Fail is called, from any goroutine, when a peer can't be reached for good.
	Fail func(error)

	// Notice, if not nil, is told why a peer that has started has been out of reach for NoticeAfter.
	Notice      func(text string)
	NoticeAfter time.Duration
}

// A Transport is one process's end of the host's shared memory.
type Transport struct {
	config     Config
	index      int // of this process in config.Local
	own        *segment
	doorbell   doorbell
	kernel     Kernel // nil outside the simulator
	exchange   segmentExchange
	segments   []peerSegment // by local index
	remoteJobs *remoteJobs   // nil before AcceptRemote
	pool       pool
	tail       tail
	heap       *heap.Heap // nil unless peers may copy from this process
	home       home
	started    time.Time
	napEnds    time.Duration // when the first nap of this sleep is over

	links []*link // by local index; nil until used
	met   []*link // those that are not nil
	polling
}

// A segmentExchange gets a process the segments of its peers. See socketExchange for its methods.
type segmentExchange interface {
	sendSegment(index int)
	sendAgain(index int)
	drain()
	close() error
}

// New makes this process's segment, and starts to answer peers. It waits for none of them.
func New(config Config) (*Transport, error) {
	t, err := newTransport(config)
	if err != nil {
		return nil, err
	}
	own, err := newSegment(plan(len(config.Local), config.PoolSize))
	if err != nil {
		return nil, err
	}
	t.use(own)
	t.home = newHome(config.SharedCPUs, t.index, len(config.Local))
	if t.tail.own = own; config.SingleCopy && len(config.Local) > 1 {
		t.heap = heap.New(&t.tail, own.heapTable())
	}
	if config.SingleCopy && config.Ancestor != 0 {
		admitCopiesFrom(config.Ancestor)
	}
	if t.exchange, err = newSocketExchange(t); err != nil {
		return nil, errors.Join(err, t.own.close())
	}
	return t, nil
}

func newTransport(config Config) (*Transport, error) {
	index, ok := slices.BinarySearch(config.Local, config.Self)
	if !ok {
		return nil, fmt.Errorf("process %d is not among those of its own host", config.Self)
	}
	config.MostPolled = cmp.Or(config.MostPolled, defaultMostPolled)
	return &Transport{config: config, index: index, links: make([]*link, len(config.Local)),
		segments: make([]peerSegment, len(config.Local)), started: time.Now()}, nil
}

func (t *Transport) use(own *segment) { t.own, t.doorbell, t.pool = own, *own.doorbell(), newPool(own) }

// Reaches reports whether a process is one of this host's.
func (t *Transport) Reaches(peer int) bool {
	_, ok := slices.BinarySearch(t.config.Local, peer)
	return ok || t.remoteJobs.expects(peer)
}

// Link returns the path to a process of this host.
func (t *Transport) Link(peer int) transport.Link {
	index, ok := slices.BinarySearch(t.config.Local, peer)
	if !ok {
		return t.remoteJobs.link(peer)
	}
	return t.link(index)
}

func (t *Transport) link(index int) *link {
	if t.links[index] == nil {
		t.links[index] = newLink(t, index)
		t.met = append(t.met, t.links[index])
		t.exchange.sendSegment(index)
	}
	return t.links[index]
}

// Now reads the monotonic clock.
func (t *Transport) Now() time.Duration {
	if t.kernel != nil {
		return t.kernel.Now()
	}
	return time.Since(t.started)
}

// Stop makes AwaitWake return false.
func (t *Transport) Stop() { t.doorbell.close() }

// Leave sees that peers can read all that was written, after this process has gone.
func (t *Transport) Leave() {
	for _, l := range t.met {
		if l.remote == nil && l.Out.Written > 0 && t.segments[l.index].Load() == nil {
			t.exchange.sendAgain(l.index)
		}
	}
	t.exchange.drain()
}

// Close frees everything. No other method may be running, or be called later.
func (t *Transport) Close() error {
	t.heap.Close()
	for _, l := range t.met {
		l.heap.Close()
	}
	return errors.Join(t.remoteJobs.close(), t.exchange.close(), t.own.close())
}
