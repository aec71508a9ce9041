package coll

import "github.com/highball-mpi/highball/internal/p2p"

const (
	// defaultChunk is long enough to hide a rendezvous, and short enough that what one pass
	// receives is still in cache when it is combined or forwarded.
	defaultChunk = 256 << 10
	// maxOpen is how many transfers one collective may have open.
	maxOpen = 16
	// maxIdle is how many finished schedules are kept, with their scratch space, for later calls.
	maxIdle = 16
)

// A Runner holds what all the teams of a process share, so that a team is small and a call
// allocates nothing. The engine's lock guards it.
type Runner struct {
	engine     *p2p.Engine
	chunk      int // in bytes; the same on every rank
	openLimit  int // from 2 to maxOpen
	idle       []*schedule
	inUse      int // schedules
	arena      arenaMap
	machine    Machine
	planner    planner
	nodeGroups []*nodeGroup // of the teams that have not been freed
	journal    journal

	// Describe, if set, names the communicator of a team's context in an error.
	Describe func(context uint64) string
}

// NewRunner returns the runner for e's process.
func NewRunner(e *p2p.Engine, m Machine) *Runner {
	return &Runner{engine: e, chunk: defaultChunk, openLimit: maxOpen, machine: m, planner: planner{network: m.Network}}
}

func (r *Runner) acquire() *schedule {
	r.inUse++
	last := len(r.idle) - 1
	if last < 0 {
		return newSchedule(r)
	}
	s := r.idle[last]
	r.idle = r.idle[:last]
	return s
}

// release takes back a finished schedule, which must not keep the program's buffers alive.
func (r *Runner) release(s *schedule) {
	if r.inUse--; s.borrowed != nil {
		s.returnScratch()
	}
	if len(r.idle) == maxIdle {
		return
	}
	s.team, s.node, s.err, s.abandoned = nil, nil, nil, false
	s.call = Call{}
	r.idle = append(r.idle, s)
}
