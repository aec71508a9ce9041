package mpi

import (
	"sync"
	"time"

	"github.com/highball-mpi/highball/internal/mpierr"
	"github.com/highball-mpi/highball/internal/rank"
)

// haltGrace is how long a failed local job waits for ranks that are busy outside this package.
const haltGrace = 2 * time.Second

// RunLocal runs a job of the given number of ranks inside this process, each on a goroutine of
// its own, over the shared memory that separate processes would use. It needs no mpirun and no
// Init, and may be called any number of times. Package mpitest is built on it.
//
// Fewer ranks than GOMAXPROCS wait and choose algorithms as they would with a CPU each. More do
// so as on an oversubscribed host.
//
// It returns the first error or panic of any rank, and then stops the others: one that waits in
// this package exits as by runtime.Goexit, and further calls fail. One that is busy elsewhere
// for more than two seconds is left behind.
func RunLocal(ranks int, body func(world *Comm) error) error {
	if ranks < 1 {
		return locate(mpierr.New(mpierr.Arg, "a job cannot have %d ranks", ranks))
	}
	members, err := rank.StartLocal(ranks)
	if err != nil {
		return locate(err)
	}
	failures := make(chan error, ranks)
	var running sync.WaitGroup
	for _, r := range members {
		running.Go(func() { runLocalRank(r, body, failures) })
	}
	ended := make(chan struct{})
	go func() {
		running.Wait()
		close(ended)
	}()

	select {
	case err = <-failures:
		for _, r := range members {
			r.Halt()
		}
		select {
		case <-ended:
		case <-time.After(haltGrace):
			return err // and leave the shared memory to those who may yet touch it
		}
	case <-ended:
		if len(failures) > 0 {
			err = <-failures
		}
	}
	for _, r := range members {
		r.Discard()
	}
	return err
}

func runLocalRank(r *rank.Rank, body func(*Comm) error, failures chan<- error) {
	world, err := newWorld(r)
	if err != nil {
		failures <- err
		return
	}
	guard(world, func(world *Comm) error {
		if err := body(world); err != nil {
			return err
		}
		return r.Process.Finalize()
	}, func(err error) { failures <- err })
}
