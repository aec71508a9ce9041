package shm

import (
	"errors"
	"fmt"
	"slices"
	"sync"
	"sync/atomic"
	"time"
	"unsafe"

	"golang.org/x/sys/unix"

	"github.com/highball-mpi/highball/internal/cpu"
	"github.com/highball-mpi/highball/internal/ownsocket"
	"github.com/highball-mpi/highball/internal/ring"
	"github.com/highball-mpi/highball/internal/transport"
)

// A remoteProcess is a process of another job on this host. The segment has no ring for it, so the memfd
// grows by an extent that holds one, which is punched out and used again when the process has gone. All
// remote processes share one bit of the doorbell. Otherwise their links are like any other.
type remoteProcess struct {
	id, extent int
	out, in    []byte // the two rings; in is set before theirs
	theirs     peerSegment
	link       *link // under the engine's lock
}

// A RemoteDirectory lists the remote processes that may connect. An id means something only to this
// process, and a global ID is unique among all jobs. Its methods are called from any goroutine.
type RemoteDirectory interface {
	GlobalIDOf(id int) (globalID uint64, ok bool)
	Identify(globalID uint64) (id int, ok bool)
}

// remoteJobs swaps segments with remote processes, as socketExchange does within the job.
type remoteJobs struct {
	t         *Transport
	globalID  uint64
	directory RemoteDirectory
	listener  *listener
	working   sync.WaitGroup
	closed    atomic.Bool
	links     []*link // under the engine's lock

	mu          sync.Mutex
	processes   map[int]*remoteProcess
	arrived     []*remoteProcess // mapped since the engine last looked
	freeExtents []int
}

// remoteAddress must not change, old word and all: Go programs built with earlier releases listen there.
func remoteAddress(globalID uint64) *unix.SockaddrUnix {
	return &unix.SockaddrUnix{Name: fmt.Sprintf("@highball/guest/%x", globalID)}
}

// remoteRing is the layout of the rings that a segment's owner writes for remote processes.
func (l layout) remoteRing() layout { return layout{ringSize: min(l.ringSize, 64<<10)} }

func (l layout) mapExtent(fd, extent int) ([]byte, error) {
	memory, err := unix.Mmap(fd, l.extentAt(extent), l.remoteRing().ringStride(), unix.PROT_READ|unix.PROT_WRITE, unix.MAP_SHARED)
	if err != nil {
		return nil, fmt.Errorf("mapping a ring to a process of another job (see ulimit -v): %w", err)
	}
	return memory, nil
}

func (l layout) ringIn(extent []byte) (head *ring.Head, base unsafe.Pointer, mask uint64) {
	head = (*ring.Head)(unsafe.Pointer(&extent[0]))
	return head, unsafe.Add(unsafe.Pointer(head), unsafe.Sizeof(*head)), uint64(l.remoteRing().ringSize - 1)
}

// mappedFlag is the word by which the reader says that it has mapped an extent. It lies in the rest of the last page.
func mappedFlag(extent []byte) *atomic.Uint32 {
	return (*atomic.Uint32)(unsafe.Pointer(&extent[len(extent)-4]))
}

// AcceptRemote starts to answer the processes in a directory, which know this one by its global ID.
func (t *Transport) AcceptRemote(globalID uint64, directory RemoteDirectory) (err error) {
	r := &remoteJobs{t: t, globalID: globalID, directory: directory, processes: map[int]*remoteProcess{}}
	if r.listener, err = listen(ownsocket.Namespace{}, remoteAddress(globalID)); err != nil {
		return err
	}
	t.remoteJobs = r
	r.working.Go(func() {
		if err := r.listener.serve(r.accept); err != nil {
			t.config.Fail(err)
		}
	})
	return nil
}

func (r *remoteJobs) expects(id int) bool {
	if r == nil {
		return false
	}
	_, listed := r.directory.GlobalIDOf(id)
	r.mu.Lock()
	defer r.mu.Unlock()
	return listed || r.processes[id] != nil
}

// add returns a remote process, after making its ring and sending it our segment if it is new. It needs mu.
func (r *remoteJobs) add(id int) (p *remoteProcess, err error) {
	if p = r.processes[id]; p != nil {
		return p, nil
	}
	own := r.t.own
	if len(r.freeExtents) == 0 {
		extent, err := r.t.tail.grow(1)
		if err != nil {
			return nil, fmt.Errorf("making a ring to a process of another job (see ulimit -f): %w", err)
		}
		r.freeExtents = append(r.freeExtents, extent)
	}
	last := len(r.freeExtents) - 1
	p = &remoteProcess{id: id, extent: r.freeExtents[last]}
	if p.out, err = own.mapExtent(own.fd, p.extent); err != nil {
		return nil, err
	}
	r.freeExtents, r.processes[id] = r.freeExtents[:last], p
	r.working.Go(func() { r.sendSegment(p) })
	return p, nil
}

// sendSegment passes over a process that has gone: the end of its job is noticed elsewhere.
func (r *remoteJobs) sendSegment(p *remoteProcess) {
	for delay := firstRetry; !r.closed.Load(); delay = min(2*delay, slowestRetry) {
		globalID, listed := r.directory.GlobalIDOf(p.id)
		if !listed {
			return
		}
		err := sendHello(ownsocket.Namespace{}, remoteAddress(globalID), hello{index: p.extent, layout: r.t.own.layout, globalID: r.globalID}, r.t.own.fd)
		switch {
		case isTransient(err):
			time.Sleep(delay)
		case err == nil, isRefused(err):
			return
		default:
			r.t.config.Fail(fmt.Errorf("can't share memory with a process of another job: %w", err))
			return
		}
	}
}

func (r *remoteJobs) accept(peer hello, fd, pid int) error {
	r.mu.Lock()
	defer r.mu.Unlock()
	id, listed := r.directory.Identify(peer.globalID)
	if !listed {
		return nil
	}
	p, err := r.add(id)
	if err != nil || p.theirs.Load() != nil {
		return err
	}
	theirs, err := mapSegment(fd, peer.layout)
	if err != nil {
		return err
	}
	if p.in, err = theirs.mapExtent(fd, peer.index); err != nil {
		return errors.Join(err, theirs.close())
	}
	theirs.pid = pid
	r.arrived = append(r.arrived, p)
	mappedFlag(p.in).Store(1)
	p.theirs.arrive(theirs, theirs.remoteBit())
	r.t.doorbell.announcePeer(r.t.own.remoteBit())
	return nil
}

func (r *remoteJobs) link(id int) transport.Link {
	r.mu.Lock()
	p, err := r.add(id)
	r.mu.Unlock()
	if err != nil {
		r.t.config.Fail(err)
		return transport.Closed{}.Link(id)
	}
	return r.linkTo(p)
}

func (r *remoteJobs) linkTo(p *remoteProcess) *link {
	if t := r.t; p.link == nil {
		l := &link{t: t, id: p.id, remote: p, maxWhole: t.own.remoteRing().maxWhole()}
		l.Out.Head, l.Out.Base, l.Out.Mask = t.own.ringIn(p.out)
		l.Out.Room = l.Out.Mask + 1 - cpu.Line
		p.link, r.links, t.met = l, append(r.links, l), append(t.met, l)
	}
	return p.link
}

// scan finds out which remote processes have rung.
func (r *remoteJobs) scan() {
	r.mu.Lock()
	for _, p := range r.arrived {
		r.linkTo(p)
	}
	r.arrived = nil
	r.mu.Unlock()
	for _, l := range r.links {
		if r.t.sweep(l) {
			r.t.watch(l)
		}
	}
}

// RemoteRingsMapped reports whether every remote process can read what was written for it, after this process
// has gone.
func (t *Transport) RemoteRingsMapped() bool {
	return t.remoteJobs == nil || !slices.ContainsFunc(t.remoteJobs.links, func(l *link) bool {
		return l.Out.Written > 0 && mappedFlag(l.remote.out).Load() == 0
	})
}

// ForgetRemote delivers what the processes with count ids from first have written, and frees their
// links. They must have ended, and be out of the directory.
func (t *Transport) ForgetRemote(first, count int, sink transport.Sink) {
	r := t.remoteJobs
	var leaving []*link
	r.mu.Lock()
	for id, p := range r.processes {
		if first <= id && id < first+count {
			leaving = append(leaving, r.linkTo(p))
		}
	}
	r.mu.Unlock()
	for _, l := range leaving {
		for l.connected() && l.In.Ready() {
			l.drain(sink)
		}
		t.unwatch(l)
		if l.cells.count > 0 {
			atomic.StoreUint64(&l.Out.Head.Released, l.Out.Written)
			l.freeCells()
		}
		for _, list := range []*[]*link{&t.met, &t.active, &t.pool.holders, &r.links} {
			*list = slices.DeleteFunc(*list, func(other *link) bool { return other == l })
		}
		if err := r.remove(l.remote); err != nil {
			t.config.Fail(fmt.Errorf("freeing the memory shared with another job: %w", err))
		}
	}
}

func (r *remoteJobs) remove(p *remoteProcess) error {
	r.mu.Lock()
	defer r.mu.Unlock()
	delete(r.processes, p.id)
	r.arrived = slices.DeleteFunc(r.arrived, func(other *remoteProcess) bool { return other == p })
	r.freeExtents = append(r.freeExtents, p.extent)
	return errors.Join(unix.Madvise(p.out, unix.MADV_REMOVE), p.unmap())
}

func (p *remoteProcess) unmap() error {
	err := unix.Munmap(p.out)
	if theirs := p.theirs.Load(); theirs != nil {
		err = errors.Join(err, unix.Munmap(p.in), theirs.close())
	}
	return err
}

func (r *remoteJobs) close() error {
	if r == nil {
		return nil
	}
	r.closed.Store(true)
	err := r.listener.close()
	r.working.Wait()
	for _, p := range r.processes {
		err = errors.Join(err, p.unmap())
	}
	return err
}
