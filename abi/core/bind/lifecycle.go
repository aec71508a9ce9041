package bind

import (
	"fmt"
	"os"
	"sync"
	"sync/atomic"
	"unsafe"

	"github.com/highball-mpi/highball/abi/core/arg"
	"github.com/highball-mpi/highball/abi/core/mpit"
	"github.com/highball-mpi/highball/abi/core/program"
	"github.com/highball-mpi/highball/abi/crossing"
	. "github.com/highball-mpi/highball/abi/standard"
	"github.com/highball-mpi/highball/internal/comm"
	"github.com/highball-mpi/highball/internal/mpierr"
	"github.com/highball-mpi/highball/internal/rank"
)

// The world model and all sessions share one rank, which the first of them starts. MPI_Finalize
// ends it, unless some rank of the job still wants it for sessions. Otherwise it lasts until the
// process exits, so that no rank needs to know how many sessions the others open.
var (
	started atomic.Pointer[rank.Rank] // the latest, also once it has left its job
	joined  atomic.Bool               // started has not left its job
	running atomic.Bool               // the world or a session is open
	world   atomic.Pointer[comm.Comm] // between MPI_Init and MPI_Finalize
)

// life guards changes to the variables above.
var life struct {
	sync.Mutex
	initCalled  atomic.Bool // a refusal reads it without the lock
	sessions    int         // that are open
	hadSessions bool
	exiting     bool // the process is running its exit handlers
}

// process needs MPI to have started.
func process() *comm.Process { return started.Load().Process }

func worldIsOpen() bool { return world.Load() != nil }

func NeedRunning() {
	if !running.Load() {
		panic(notRunning())
	}
}

//go:noinline
func notRunning() any {
	when := "after MPI_Finalize"
	switch {
	case started.Load() == nil:
		when = "before MPI_Init"
	case !life.initCalled.Load():
		when = "after the last MPI_Session_finalize, and before MPI_Init"
	}
	return arg.Refusal{Err: mpierr.New(mpierr.Other, "called %s", when)}
}

// joinJob starts the rank, if it is not there. It needs the lock.
func joinJob(forSession bool) error {
	if joined.Load() {
		return nil
	}
	options := rank.Options{Flush: program.Current.Flush, Callers: whoCanCall, Optional: forSession}
	environ := append(mpit.Freeze(), program.Current.Prepare(&options)...)
	recording, span := openRecording(environ)
	defer span.End()
	options.Recording = recording
	if former := started.Load(); former != nil {
		options.Former = former.Job
	}
	r, err := rank.Start(environ, options)
	if err != nil {
		return err
	}
	setAttributes(r.Job.AppNum, r.Job.Universe, len(r.Job.LocalRanks()) == r.Job.Size)
	r.UseHandles(&requests)
	mpit.Attach(r, promisesOneCaller)
	started.Store(r)
	joined.Store(true)
	return nil
}

// leaveJob needs the lock, and the process to be finalized.
func leaveJob() error {
	mpit.Detach()
	defer joined.Store(false)
	return started.Load().Leave()
}

func MPI_Init() error {
	_, err := MPI_Init_thread(MPI_THREAD_SINGLE)
	return err
}

// Every level costs the same, so a program gets the one that it asks for.
func MPI_Init_thread(required int) (int, error) {
	if !arg.IsThreadLevel(required) {
		return MPI_THREAD_SINGLE, mpierr.New(mpierr.Arg, "required is %d, which is none of the MPI_THREAD constants", required)
	}
	life.Lock()
	defer life.Unlock()
	if life.initCalled.Swap(true) {
		return required, mpierr.New(mpierr.Other, "MPI can be initialized only once")
	}
	if joined.Load() {
		started.Load().Job.RequireAll()
	}
	if err := joinJob(false); err != nil {
		return required, err
	}
	countUser(required, 1)
	openWorld(started.Load())
	return required, nil
}

func openWorld(r *rank.Rank) {
	r.World().Handle, r.Self().Handle = MPI_COMM_WORLD, MPI_COMM_SELF
	facts.Comms.Publish(MPI_COMM_WORLD, commFact(r.World()))
	facts.Comms.Publish(MPI_COMM_SELF, commFact(r.Self()))
	world.Store(r.World())
	running.Store(true)
}

func MPI_Finalize() error {
	if !worldIsOpen() {
		return mpierr.New(mpierr.Other, "MPI_Init has not been called, or MPI_Finalize already has; a session ends with MPI_Session_finalize")
	}
	for _, c := range []*comm.Comm{process().Self(), world.Load()} { // first, while callbacks can still use all of MPI
		if err := c.Attributes.Clear(c.Handle); err != nil {
			return err
		}
	}
	life.Lock()
	defer life.Unlock()
	r := started.Load()
	stay := life.sessions > 0 || life.hadSessions && !r.Job.CanRejoin()
	if stay {
		life.Unlock() // other threads go on with their sessions
	}
	stays, err := r.FinalizeWorld(stay)
	if stay {
		life.Lock()
	}
	if err != nil {
		return err
	}
	world.Store(nil)
	facts.Comms.Retract(MPI_COMM_WORLD)
	facts.Comms.Retract(MPI_COMM_SELF)
	if running.Store(life.sessions > 0); stays {
		return departIfLast()
	}
	return leaveJob()
}

// departIfLast ends a rank that nothing uses in a process that is exiting. It needs the lock.
func departIfLast() error {
	if !life.exiting || !joined.Load() || running.Load() {
		return nil
	}
	if err := process().FinalizeAtExit(); err != nil {
		return err
	}
	return leaveJob()
}

// ServeExiting is the front's exit handler. A session that a later handler closes still ends the rank.
func ServeExiting(*crossing.Frame) error {
	if !life.TryLock() { // another thread is starting or ending MPI, and exit must not wait for that
		return nil
	}
	defer life.Unlock()
	life.exiting = true
	program.Current.Flush() // there may be a long wait for other ranks
	if err := departIfLast(); err != nil {
		endJobFor(fmt.Errorf("rank %d, at its exit: %w", process().ID(), err))
	}
	return nil
}

// ServeJob fills in the front's struct job, unless the process is in none.
func ServeJob(f *crossing.Frame) error {
	job := arg.Pointer[struct {
		rank, socket int32
		facts        uintptr
		fiber        bool
	}](f.Args[0])
	if r := started.Load(); joined.Load() {
		job.rank, job.socket, job.fiber = int32(r.ID()), int32(r.Job.MpirunSocket()), crossing.HasFiber && r.Params.Fiber
	}
	if running.Load() {
		facts.Quiet = unsafe.Pointer(process().Quiet())
		job.facts = uintptr(unsafe.Pointer(&facts))
	}
	return nil
}

// endJob does not return.
func endJob(code int, message string) {
	program.Current.Flush() // what the program printed last says most about how it came here
	if joined.Load() {
		started.Load().Abort(code, message)
	}
	fmt.Fprintln(os.Stderr, message)
	os.Exit(code)
}
