package rma

import (
	"maps"
	"slices"
	"sync"

	"github.com/highball-mpi/highball/internal/datatype"
	"github.com/highball-mpi/highball/internal/ownsocket"
	"github.com/highball-mpi/highball/internal/p2p"
)

// A Service is one process's side of all its windows.
type Service struct {
	engine         *p2p.Engine
	host           uint64
	sockets        ownsocket.Namespace // where near ranks pass each other memory
	oversubscribed bool
	windows        map[uint64]*Window
	active         []*connection // those that may have something outstanding
	recent         [8]*connection
	elements       []*datatype.Type
	peer           peerMemory // for one copy at a time, under the engine's lock
	scratch        sync.Pool

	strictOvercommit func() bool
}

// NewService makes an engine serve windows. Processes that give the same host are near each other.
func NewService(e *p2p.Engine, host uint64, sockets ownsocket.Namespace) *Service {
	s := &Service{engine: e, host: host, sockets: sockets, windows: map[uint64]*Window{}, strictOvercommit: sync.OnceValue(overcommitIsStrict)}
	s.oversubscribed = e.Host() != nil && e.Host().Oversubscribed()
	s.scratch.New = func() any { return new(scratch) }
	e.SetService(s)
	return s
}

// Meet is for the engine.
func (s *Service) Meet(stream *p2p.Stream) p2p.Correspondent {
	return &connection{service: s, stream: stream}
}

func (s *Service) connectionTo(process int) *connection {
	return s.engine.Correspondent(process).(*connection)
}

// flushAll waits for every connection, those of other windows too: no operation waits for an epoch,
// so that costs a round trip at most.
func (s *Service) flushAll(reach completion) {
	if len(s.active) == 0 {
		return
	}
	for _, c := range slices.Clone(s.active) { // a wait lets other threads change the list
		c.flush(reach)
	}
	s.active = slices.DeleteFunc(s.active, func(c *connection) bool {
		c.listed = !c.idle()
		return !c.listed
	})
}

// Inspect is for the engine.
func (s *Service) Inspect(in *p2p.Inspection) {
	for _, id := range slices.Sorted(maps.Keys(s.windows)) {
		w := s.windows[id]
		for _, rank := range slices.Sorted(maps.Keys(w.tickets)) {
			if w.tickets[rank].state == held {
				in.Locks = append(in.Locks, w.describeTicket(rank))
			}
		}
	}
	// A loop may be watching a window's memory as well as what it polls, and nothing shows that.
	for i := range in.Waits {
		if wait := &in.Waits[i]; wait.Polling && len(s.windows) > 0 && !testsExposure(wait) {
			wait.Open = true
		}
	}
}

// testsExposure reports whether a loop polls for nothing but the end of an exposure epoch.
func testsExposure(wait *p2p.InspectedWait) bool {
	return len(wait.Alternatives) == 1 && len(wait.Alternatives[0]) > 0 && wait.Alternatives[0][0].Kind == p2p.PendingCompletion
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
