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

// A guest is a process of another job on this host. The segment has no ring for it, so the memfd
// grows by one, which is punched out and used again when the guest has gone. All guests share one
// bell. In everything else a guest's link is like any other.
type guest struct {
	id, slot int
	out, in  []byte                  // the two rings; in is set before remote
	remote   atomic.Pointer[segment] // nil until its greeting has come

	wantsNudge bool  // under guesthouse.mu
	link       *link // under the engine's lock
}

// A GuestList says who may be a guest. A badge is a process's name among all jobs. Its methods are
// called from any goroutine.
type GuestList interface {
	BadgeOf(id int) (badge uint64, ok bool)
	Identify(badge uint64) (id int, ok bool)
}

// A guesthouse exchanges segments with guests, as the greeter does with the job's own processes.
type guesthouse struct {
	t        *Transport
	badge    uint64
	list     GuestList
	listener *listener
	working  sync.WaitGroup
	closed   atomic.Bool
	links    []*link // under the engine's lock

	mu        sync.Mutex
	guests    map[int]*guest
	arrived   []*guest // mapped since the engine last looked
	slots     int
	freeSlots []int
}

func guestAddress(badge uint64) *unix.SockaddrUnix {
	return &unix.SockaddrUnix{Name: fmt.Sprintf("@highball/guest/%x", badge)}
}

// guestRing is the layout of the rings that a segment's owner writes for its guests.
func (l layout) guestRing() layout { return layout{ringSize: min(l.ringSize, 64<<10)} }

// slotAt is aligned for a mapping, whatever the size of a page.
func (l layout) slotAt(slot int) int64 {
	const largestPage = 64 << 10
	whole := func(n int) int64 { return int64(n+largestPage-1) &^ (largestPage - 1) }
	return whole(l.size()) + int64(slot)*whole(l.guestRing().ringStride())
}

func (l layout) mapSlot(fd, slot int) ([]byte, error) {
	memory, err := unix.Mmap(fd, l.slotAt(slot), l.guestRing().ringStride(), unix.PROT_READ|unix.PROT_WRITE, unix.MAP_SHARED)
	if err != nil {
		return nil, fmt.Errorf("mapping a ring to a process of another job (see ulimit -v): %w", err)
	}
	return memory, nil
}

func (l layout) ringIn(slot []byte) (head *ring.Head, base unsafe.Pointer, mask uint64) {
	head = (*ring.Head)(unsafe.Pointer(&slot[0]))
	return head, unsafe.Add(unsafe.Pointer(head), unsafe.Sizeof(*head)), uint64(l.guestRing().ringSize - 1)
}

// receipt is the word by which the reader says that it has mapped a slot. It lies in the rest of the last page.
func receipt(slot []byte) *atomic.Uint32 { return (*atomic.Uint32)(unsafe.Pointer(&slot[len(slot)-4])) }

// AdmitGuests starts to answer the processes on a list, which know this one by its badge.
func (t *Transport) AdmitGuests(badge uint64, list GuestList) (err error) {
	h := &guesthouse{t: t, badge: badge, list: list, guests: map[int]*guest{}}
	if h.listener, err = listen(ownsocket.Namespace{}, guestAddress(badge)); err != nil {
		return err
	}
	t.house = h
	h.working.Go(func() {
		if err := h.listener.serve(h.welcome); err != nil {
			t.config.Fail(err)
		}
	})
	return nil
}

func (h *guesthouse) expects(id int) bool {
	if h == nil {
		return false
	}
	_, listed := h.list.BadgeOf(id)
	h.mu.Lock()
	defer h.mu.Unlock()
	return listed || h.guests[id] != nil
}

// lodge returns a guest, after making its ring and greeting it if it is new. It needs mu.
func (h *guesthouse) lodge(id int) (g *guest, err error) {
	if g = h.guests[id]; g != nil {
		return g, nil
	}
	own := h.t.own
	if len(h.freeSlots) == 0 {
		if err := unix.Ftruncate(own.fd, own.slotAt(h.slots+1)); err != nil {
			return nil, fmt.Errorf("making a ring to a process of another job (see ulimit -f): %w", err)
		}
		h.freeSlots, h.slots = append(h.freeSlots, h.slots), h.slots+1
	}
	last := len(h.freeSlots) - 1
	g = &guest{id: id, slot: h.freeSlots[last]}
	if g.out, err = own.mapSlot(own.fd, g.slot); err != nil {
		return nil, err
	}
	h.freeSlots, h.guests[id] = h.freeSlots[:last], g
	h.working.Go(func() { h.greet(g) })
	return g, nil
}

// greet passes over a guest that has gone: the end of its job is noticed elsewhere.
func (h *guesthouse) greet(g *guest) {
	for delay := firstRetry; !h.closed.Load(); delay = min(2*delay, slowestRetry) {
		badge, listed := h.list.BadgeOf(g.id)
		if !listed {
			return
		}
		err := sendGreeting(ownsocket.Namespace{}, guestAddress(badge), greeting{index: g.slot, layout: h.t.own.layout, badge: h.badge}, h.t.own.fd)
		switch {
		case errors.Is(err, unix.EAGAIN), errors.Is(err, unix.ETOOMANYREFS), errors.Is(err, unix.EINTR):
			time.Sleep(delay)
		case err == nil, errors.Is(err, unix.ECONNREFUSED), errors.Is(err, unix.EPIPE), errors.Is(err, unix.ECONNRESET):
			return
		default:
			h.t.config.Fail(fmt.Errorf("can't share memory with a process of another job: %w", err))
			return
		}
	}
}

func (h *guesthouse) welcome(hello greeting, fd, pid int) error {
	h.mu.Lock()
	defer h.mu.Unlock()
	id, listed := h.list.Identify(hello.badge)
	if !listed {
		return nil
	}
	g, err := h.lodge(id)
	if err != nil || g.remote.Load() != nil {
		return err
	}
	remote, err := mapSegment(fd, hello.layout)
	if err != nil {
		return err
	}
	if g.in, err = remote.mapSlot(fd, hello.index); err != nil {
		return errors.Join(err, remote.close())
	}
	remote.pid = pid
	g.remote.Store(remote)
	h.arrived = append(h.arrived, g)
	receipt(g.in).Store(1)

	remote.door().catchUp(remote.guestBell(), g.wantsNudge)
	h.t.door.admit(h.t.own.guestBell())
	return nil
}

func (h *guesthouse) nudgeOnceMet(g *guest) {
	h.mu.Lock()
	defer h.mu.Unlock()
	if remote := g.remote.Load(); remote != nil {
		remote.door().nudge()
	} else {
		g.wantsNudge = true
	}
}

func (h *guesthouse) link(id int) transport.Link {
	h.mu.Lock()
	g, err := h.lodge(id)
	h.mu.Unlock()
	if err != nil {
		h.t.config.Fail(err)
		return transport.Closed{}.Link(id)
	}
	return h.linkTo(g)
}

func (h *guesthouse) linkTo(g *guest) *link {
	if t := h.t; g.link == nil {
		l := &link{t: t, id: g.id, guest: g, maxWhole: t.own.guestRing().maxWhole()}
		l.Out.Head, l.Out.Base, l.Out.Mask = t.own.ringIn(g.out)
		l.Out.Room = l.Out.Mask + 1 - cpu.Line
		g.link, h.links, t.met = l, append(h.links, l), append(t.met, l)
	}
	return g.link
}

// answerBell finds out which guests have rung.
func (h *guesthouse) answerBell() {
	h.mu.Lock()
	for _, g := range h.arrived {
		h.linkTo(g)
	}
	h.arrived = nil
	h.mu.Unlock()
	for _, l := range h.links {
		if h.t.sweep(l) {
			h.t.watch(l)
		}
	}
}

// GuestsServed reports whether every guest can read what was written for it, after this process
// has gone.
func (t *Transport) GuestsServed() bool {
	return t.house == nil || !slices.ContainsFunc(t.house.links, func(l *link) bool {
		return l.Out.Written > 0 && receipt(l.guest.out).Load() == 0
	})
}

// ForgetGuests delivers what the guests with count ids from first have written, and frees their
// links. They must have ended, and be off the list.
func (t *Transport) ForgetGuests(first, count int, sink transport.Sink) {
	h := t.house
	var leaving []*link
	h.mu.Lock()
	for id, g := range h.guests {
		if first <= id && id < first+count {
			leaving = append(leaving, h.linkTo(g))
		}
	}
	h.mu.Unlock()
	for _, l := range leaving {
		for l.connected() && l.In.Ready() {
			l.drain(sink)
		}
		t.unwatch(l)
		if l.cells.count > 0 {
			atomic.StoreUint64(&l.Out.Head.Released, l.Out.Written)
			l.returnCells()
		}
		for _, list := range []*[]*link{&t.met, &t.active, &t.pool.holders, &h.links} {
			*list = slices.DeleteFunc(*list, func(other *link) bool { return other == l })
		}
		if err := h.evict(l.guest); err != nil {
			t.config.Fail(fmt.Errorf("freeing the memory shared with another job: %w", err))
		}
	}
}

func (h *guesthouse) evict(g *guest) error {
	h.mu.Lock()
	defer h.mu.Unlock()
	delete(h.guests, g.id)
	h.arrived = slices.DeleteFunc(h.arrived, func(other *guest) bool { return other == g })
	h.freeSlots = append(h.freeSlots, g.slot)
	return errors.Join(unix.Madvise(g.out, unix.MADV_REMOVE), g.unmap())
}

func (g *guest) unmap() error {
	err := unix.Munmap(g.out)
	if remote := g.remote.Load(); remote != nil {
		err = errors.Join(err, unix.Munmap(g.in), remote.close())
	}
	return err
}

func (h *guesthouse) close() error {
	if h == nil {
		return nil
	}
	h.closed.Store(true)
	err := h.listener.close()
	h.working.Wait()
	for _, g := range h.guests {
		err = errors.Join(err, g.unmap())
	}
	return err
}
