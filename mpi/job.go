package mpi

import (
	"errors"
	"fmt"
	"os"
	"runtime"
	"runtime/debug"
	"sync"
	"sync/atomic"

	"github.com/highball-mpi/highball/internal/comm"
	"github.com/highball-mpi/highball/internal/mpierr"
	"github.com/highball-mpi/highball/internal/rank"
	"github.com/highball-mpi/highball/internal/threads"
	"github.com/highball-mpi/highball/internal/trace"
	"github.com/highball-mpi/highball/internal/ulimit"
)

// job is this process's place in the job that launched it.
var job struct {
	sync.Mutex // held while starting and finalizing
	started    bool
	rank       atomic.Pointer[rank.Rank] // set between Init and Finalize
}

// Main runs body as this process's rank of the job, between Init and Finalize. If body
// returns an error or panics, Main ends the whole job with status 1 and a message that names
// the rank, so that no other rank is left waiting. Otherwise it returns.
func Main(body func(world *Comm) error) {
	world, err := Init()
	if err != nil {
		Abort(1, err.Error())
	}
	guard(world, body, func(err error) { Abort(1, err.Error()) })
	if err := Finalize(); err != nil {
		Abort(1, fmt.Sprintf("rank %d: %v", world.Rank(), err))
	}
}

// guard runs body, and calls fail if that ends in any way but by returning nil.
func guard(world *Comm, body func(*Comm) error, fail func(error)) {
	err := errors.New("its goroutine exited")
	defer func() {
		if value := recover(); value != nil {
			err = fmt.Errorf("panic: %v\n\n%s", value, debug.Stack())
		}
		if err != nil {
			fail(fmt.Errorf("rank %d: %w", world.Rank(), err))
		}
	}()
	err = body(world)
}

// Init joins the job, and returns the communicator of all its ranks. A process that no
// launcher started is a job of one rank. Init may be called once; most programs leave it to [Main].
func Init() (*Comm, error) {
	job.Lock()
	defer job.Unlock()
	if job.started {
		return nil, locate(mpierr.New(mpierr.Other, "this process has already joined its job"))
	}
	job.started = true
	if err := ulimit.Check(ulimit.RankThreads, 0); err != nil {
		return nil, locate(err)
	}
	var recording rank.Recording
	recording.Recorder, recording.Err = trace.Open(os.Environ(), trace.ByOverlap)
	recorder = recording.Recorder
	defer record().end()
	r, err := rank.Start(os.Environ(), rank.Options{Caller: currentCall, Recording: recording})
	if err != nil {
		return nil, locate(err)
	}
	job.rank.Store(r)
	if runtime.NumCPU() == 1 || r.World().Engine().Host().Oversubscribed() {
		threads.CalmSysmon() // once the rank has started its own threads
	}
	return newWorld(r)
}

func newWorld(r *rank.Rank) (*Comm, error) {
	return newComm(r.World(), r.SendBuffer().Attach(comm.Attachment{Automatic: true}))
}

// Finalize delivers what this rank has sent, waits for the others to do the same, and leaves
// the job. No other call may be in progress, and later ones are refused.
func Finalize() error {
	defer record().end()
	job.Lock()
	defer job.Unlock()
	r := job.rank.Load()
	if r == nil {
		return locate(mpierr.New(mpierr.Other, "this process is not in a job: Init has not been called, or Finalize has"))
	}
	defer job.rank.Store(nil)
	return located(r.Finalize())
}

// Abort prints message, and ends every rank of the job with the given exit status. It does not return.
func Abort(status int, message string) {
	if r := job.rank.Load(); r != nil {
		r.Abort(status, message)
	}
	fmt.Fprintln(os.Stderr, message)
	os.Exit(status)
}
