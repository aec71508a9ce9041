package rma

import (
	"maps"
	"slices"
	"sync"

	"github.com/highball-mpi/highball/internal/datatype"
	"github.com/highball-mpi/highball/internal/ownsocket"
	"github.com/highball-mpi/highball/internal/p2p"
	"github.com/highball-mpi/highball/internal/p2p/stall"
	"github.com/highball-mpi/highball/internal/topology"
)

// A Service is one process's side of all its windows.
type Service struct {
	engine         *p2p.Engine
	host           uint64
	sockets        ownsocket.Namespace // where near ranks pass each other memory
	flushes        uint64              // calls that have completed transfers
	oversubscribed bool
	windows        map[uint64]*Window
	lastWindow     *Window
	active         []*connection // those that may have something outstanding
	recent         [8]*connection
	elements       []*datatype.Type
	lastElement    struct {
		element *datatype.Type
		index   uint8 // among those
	}
	spare   spareSegment
	peer    peerMemory // for one copy at a time, under the engine's lock
	scratch sync.Pool

	strictOvercommit func() bool
}

// NewService adds windows to an engine. Processes that give the same host are near each other.
func NewService(e *p2p.Engine, host uint64, sockets ownsocket.Namespace) *Service {
	s := &Service{engine: e, host: host, sockets: sockets, windows: map[uint64]*Window{}, strictOvercommit: sync.OnceValue(topology.StrictOvercommit)}
	s.oversubscribed = e.Host() != nil && e.Host().Oversubscribed()
	s.scratch.New = func() any { return new(scratch) }
	e.SetExtension(s)
	return s
}

// Open returns the connection that handles a new port of the engine.
func (s *Service) Open(port *p2p.Port) p2p.Handler {
	return &connection{service: s, port: port}
}

// window returns the one with this id, or nil.
func (s *Service) window(id uint64) *Window {
	if w := s.lastWindow; w == nil || w.id != id || w.freed {
		s.lastWindow = s.windows[id]
	}
	return s.lastWindow
}

func (s *Service) connectionTo(process int) *connection {
	return s.engine.Handler(process).(*connection)
}

// flushAll waits for every connection, those of other windows too: no operation waits for an epoch,
// so that costs a round trip at most.
func (s *Service) flushAll(reach completion) {
	if s.flushes++; len(s.active) == 0 {
		return
	}
	for _, c := range append(make([]*connection, 0, 16), s.active...) { // a wait lets other threads change the list
		c.flush(reach)
	}
	s.active = slices.DeleteFunc(s.active, func(c *connection) bool {
		c.listed = !c.idle()
		return !c.listed
	})
}

// HeldLocks returns the locks that an engine's process holds, and whether it has any window. It needs the engine's lock.
func HeldLocks(e *p2p.Engine) (locks []stall.Need, hasWindows bool) {
	s, ok := e.Extension().(*Service)
	if !ok {
		return nil, false
	}
	for _, id := range slices.Sorted(maps.Keys(s.windows)) {
		w := s.windows[id]
		for _, rank := range w.ticketed() {
			if w.ticket(rank).state == held {
				locks = append(locks, w.describeTicket(rank))
			}
		}
	}
	return locks, len(s.windows) > 0
}

// touch notes that a connection is in use. Only the last few keep their long buffers.
func (s *Service) touch(c *connection) {
	if !slices.Contains(s.recent[:], c) {
		if oldest := s.recent[0]; oldest != nil {
			oldest.shrink()
		}
		copy(s.recent[:], s.recent[1:])
		s.recent[len(s.recent)-1] = c
	}
}
