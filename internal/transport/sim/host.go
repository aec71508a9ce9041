package sim

import (
	"sync/atomic"
	"time"

	"github.com/highball-mpi/highball/internal/ring"
	"github.com/highball-mpi/highball/internal/transport"
	"github.com/highball-mpi/highball/internal/transport/mixed"
	"github.com/highball-mpi/highball/internal/transport/shm"
)

// SharedMemory describes the hosts of a machine whose processes use package shm within a host,
// and links only between hosts.
type SharedMemory struct {
	// HostOf gives each process's host, and is repeated if it is short. If it is empty, there
	// is no shared memory.
	HostOf []int

	Oversubscribed bool
	PoolSize       int
	SingleCopy     bool
	MostPolled     int           // peers whose rings are polled; 0 for the real number
	SegmentDelay   time.Duration // the longest that a segment takes to reach a peer
	Preemption     float64       // the chance that others get to run between two steps of a process
}

func (m *SharedMemory) hostOf(process int) int { return m.HostOf[process%len(m.HostOf)] }

// Counts say which paths a run has taken, so that a test can insist on them.
type Counts struct {
	Records      int // that a poll delivered from a ring
	Slots        int // that collectives have published in an arena, counted once for each reader
	WakeUps      int // from a futex
	Yields       int // of the CPU
	Copies       int // from or to a neighbour's own memory
	Refusals     int // of such copies
	RemoteFrames int // that came from another host
	Cuts         int // of rails
}

// Transport returns what the process's engine runs on: the process itself on a machine of links
// alone, and else real shared memory.
func (p *Process) Transport() transport.Transport {
	if len(p.world.config.HostOf) == 0 {
		return p
	}
	return p.onHost()
}

// A hostTransport is the transport that a real rank would have. Around its methods it counts, and
// lets other processes run.
type hostTransport struct {
	transport.Transport
	transport.Host
	kernel  *kernel
	memory  *shm.Transport
	network *network // nil if there is only one host
	sink    hostSink // here, so that a poll allocates nothing

	rings    []*ring.Pair
	written  uint64 // to all rings, when the process last stopped running
	lastNews time.Duration
}

func (p *Process) onHost() *hostTransport {
	if p.host != nil {
		return p.host
	}
	m := &p.world.config.SharedMemory
	config := shm.Config{Self: p.id, PoolSize: m.PoolSize, SingleCopy: m.SingleCopy, Oversubscribed: m.Oversubscribed, MostPolled: m.MostPolled}
	for id := range p.world.processes {
		if m.hostOf(id) == m.hostOf(p.id) {
			config.Local = append(config.Local, id)
		}
	}
	k := &kernel{Process: p}
	memory, err := shm.NewSimulated(config, k)
	if err != nil {
		panic(err)
	}
	p.host = &hostTransport{Transport: memory, Host: memory, kernel: k, memory: memory}
	if len(config.Local) < len(p.world.processes) {
		p.host.network = &network{kernel: k}
		table := mixed.New(memory, len(p.world.processes))
		table.Add(mixed.Row{Network: p.host.network}, nil)
		p.host.Transport = table
	}
	return p.host
}

func (h *hostTransport) Link(peer int) transport.Link {
	l := h.Transport.Link(peer)
	if near, ok := l.(sharedLink); ok {
		h.rings = append(h.rings, near.Rings())
		return &ringLink{near, h.kernel}
	}
	return l
}

func (h *hostTransport) Poll(sink transport.Sink) bool { return h.look(h.Transport.Poll, sink) }

func (h *hostTransport) Spin(sink transport.Sink, w transport.Watch) bool {
	h.kernel.idle = 0
	return h.look(func(sink transport.Sink) bool { return h.Transport.Spin(sink, w) }, sink)
}

func (h *hostTransport) look(poll func(transport.Sink) bool, sink transport.Sink) bool {
	h.kernel.Preempt()
	h.sink = hostSink{sink.(transport.LandingSink), h}
	news := poll(&h.sink)
	if news {
		h.lastNews = h.Now()
	}
	return news
}

func (h *hostTransport) Pause(idle time.Duration, w transport.Watch) {
	h.kernel.idle = idle
	h.Transport.Pause(idle, w)
}

// Yield also passes the time that a run of fruitless polls would take.
func (h *hostTransport) Yield() bool {
	h.kernel.idle = min(h.Now()-h.lastNews, 400*time.Microsecond)
	yielded := h.Transport.Yield()
	h.kernel.Spin()
	return yielded
}

func (h *hostTransport) position() (written uint64) {
	for _, r := range h.rings {
		written += r.Out.Written
	}
	return written
}

// hasWritten reports whether a ring has a record that it lacked at the last call.
func (h *hostTransport) hasWritten() bool {
	before := h.written
	h.written = h.position()
	return h.written != before
}

type hostSink struct {
	transport.LandingSink
	host *hostTransport
}

// Deliver lets a writer run first, which would spoil a record that was released too early.
func (s *hostSink) Deliver(from int, h *transport.Header, payload []byte) bool {
	if k := s.host.kernel; s.host.memory.Reaches(from) {
		k.world.counts.Records++
		k.Preempt()
	} else {
		k.world.counts.RemoteFrames++
	}
	return s.LandingSink.Deliver(from, h, payload)
}

// A sharedLink is all that a link of package shm offers.
type sharedLink interface {
	transport.Link
	transport.Neighbour
	transport.Describer
	Rings() *ring.Pair
}

type ringLink struct {
	sharedLink
	kernel *kernel
}

// Commit may keep the record from its reader for a while, as a processor's store buffer does when
// no doorbell, and so no fence, follows. The reader may stop polling meanwhile.
func (l *ringLink) Commit() {
	k, out := l.kernel, &l.Rings().Out
	k.Preempt()
	mark, watched := (*uint64)(out.Next()), out.Watched()
	if l.sharedLink.Commit(); watched && k.preempted() {
		stored := atomic.SwapUint64(mark, 0)
		k.pass(k.world.upTo(100 * time.Nanosecond << k.world.random.IntN(12)))
		atomic.StoreUint64(mark, stored)
	}
}

// RingDoorbell follows the publishing of a slot, which its readers may see before the writer's next step.
func (l *ringLink) RingDoorbell() {
	w := l.kernel.world
	w.counts.Slots++
	w.lastFrame = w.now
	l.kernel.Preempt()
	l.sharedLink.RingDoorbell()
}
