package comm

import (
	"runtime"
	"sync/atomic"

	"github.com/highball-mpi/highball/internal/coll"
	"github.com/highball-mpi/highball/internal/group"
	"github.com/highball-mpi/highball/internal/heap"
	"github.com/highball-mpi/highball/internal/mpierr"
	"github.com/highball-mpi/highball/internal/p2p"
	"github.com/highball-mpi/highball/internal/transport"
)

// A Process is one rank's MPI state. The engine's lock guards what changes in it.
type Process struct {
	engine    *p2p.Engine
	finalized atomic.Bool
	spare     []*operation // finished operations
	made      int          // operations, counted up to maxSpare; spare has room for so many
	sent      *operation   // always complete: stands for every send that ended as it began
	handles   handleTable
	cursor    cursor

	id            int
	world, self   *Comm
	collectives   *coll.Runner
	machine       coll.Machine
	contexts      atomic.Uint64 // how many context ids this process has issued
	buffer        SendBuffer
	registry      registry
	remote        RemoteJobs // nil in a job inside one process
	finalizing    bool
	last          coll.Team // of all ranks, for finalizing
	finalizePeers finalizePeers
	freedSessions freedSessions
	channels      channels
}

// NewProcess returns the process that e serves, in a job of size ranks on the given machine.
func NewProcess(e *p2p.Engine, size int, machine coll.Machine) *Process {
	p := &Process{
		engine: e, machine: machine,
		registry:      registry{comms: map[uint64]*Comm{}, revoked: map[uint64]bool{}},
		channels:      channels{map[*operation]*channel{}, map[uint64]*channel{}},
		finalizePeers: finalizePeers{groups: map[uint64]*group.Group{}},
	}
	p.buffer.process = p
	p.sent = &operation{process: p, id: sharedID, active: true, shared: true}
	p.handles.publish(new(Handles))

	e.Lock()
	p.id = e.Self()
	p.collectives = coll.NewRunner(e, machine)
	p.collectives.Describe = p.describeContext
	e.OnRevoked(p.noteRevocation)
	p.sent.finishNow(emptyStatus())
	e.Unlock()

	// Every process spends its first id, and process 0's is the world's.
	p.NewContext()
	fatal := &ErrorHandler{Action: Fatal}
	p.world = p.newComm(group.World(size), p.id, fatal)
	p.world.open(contextID(0, 0))
	p.world.SetName("MPI_COMM_WORLD")
	p.registry.comms[finalContext] = p.world
	p.last = p.world.team.Dup(finalContext | collectiveOffset)
	p.self = p.newComm(group.Of(p.id), 0, fatal)
	p.self.open(p.NewContext())
	p.self.SetName("MPI_COMM_SELF")
	p.spare, p.made = append(make([]*operation, 0, 16), &operation{process: p}, &operation{process: p}), 2 // for a first exchange
	return p
}

// ID returns the process's id: its rank in the world, and its name in every Group.
func (p *Process) ID() int { return p.id }

// Heap returns the memory for MPI_Alloc_mem, or nil.
func (p *Process) Heap() *heap.Heap { return p.engine.Heap() }

// Quiet is the engine's SharedQuiet.
func (p *Process) Quiet() *transport.Quiet { return p.engine.SharedQuiet() }

// Machine returns what the process knows of where the ranks of its job run.
func (p *Process) Machine() coll.Machine { return p.machine }

// World returns the communicator of all ranks.
func (p *Process) World() *Comm { return p.world }

// Self returns the communicator of this rank alone.
func (p *Process) Self() *Comm { return p.self }

// Halt does to a process that shares its address space with others what killing it would do:
// a goroutine that is making progress in it exits, and later calls are refused. For this to
// work, no function here may defer its Unlock while it makes progress.
func (p *Process) Halt() {
	e := p.engine
	var exit func()
	exit = func() {
		e.Postpone(&p2p.Task{Advance: exit}) // for the next goroutine
		if !e.InAsyncProgress() {
			e.Unlock()
			runtime.Goexit()
		}
	}
	e.Lock()
	if !p.finalized.Swap(true) {
		e.Postpone(&p2p.Task{Advance: exit})
	}
	e.Unlock()
}

func errFinalized() error {
	return mpierr.New(mpierr.Other, "MPI has been finalized")
}
