package mpi_test

import (
	"context"
	"errors"
	"runtime"
	"slices"
	"testing"

	"github.com/highball-mpi/highball/mpi"
	"github.com/highball-mpi/highball/mpi/mpitest"
)

func TestPollingForRequests(t *testing.T) {
	mpitest.Run(t, 2, func(world *mpi.Comm) error {
		other, in := 1-world.Rank(), make([]int, 2)
		requests := []mpi.Request{must(mpi.Irecv(world, in[:1], other, 0)), must(mpi.Isendrecv(world, []int{7}, other, 1, in[1:], other, 1))}
		for index := mpi.Undefined; index != 1; {
			index, _, _ = mpi.TestAny(requests)
		}
		equal(t, "TestAll before the send", must(mpi.TestAll(requests[0])), false)
		var batch mpi.Batch
		batch.Add(requests[0], nil)
		ended, cancel := context.WithCancel(t.Context())
		cancel()
		equal(t, "giving up", errors.Is(batch.WaitContext(ended), context.Canceled), true)
		check(world.Barrier())
		for send := must(mpi.Issend(world, []int{6}, other, 0)); !must(mpi.TestAll(send)); {
		}
		check(batch.WaitContext(t.Context()))
		return holds(in, 6, 7)
	})
}

func TestPollingForAnEpoch(t *testing.T) {
	mpitest.Run(t, 2, func(world *mpi.Comm) error {
		data := make([]int, 1)
		w := must(mpi.NewWindow(world, data))
		check(w.Post(w.Group()))
		equal(t, "the epoch's end before any start", must(w.Test()), false)
		check(errors.Join(w.Start(w.Group()), w.Put([]int{10 + world.Rank()}, 1-world.Rank(), 0), w.Complete()))
		for !must(w.Test()) {
		}
		return errors.Join(holds(data, 11-world.Rank()), w.Free())
	})
}

// Only rank 0's own goroutine may run its function, and rank 1 sets the flag once that has run.
func TestPollingAWindowAdvancesAReduction(t *testing.T) {
	mpitest.Run(t, 2, func(world *mpi.Comm) error {
		w, add := must(mpi.AllocateWindow[int](world, 1)), mpi.OpFunc(func(a, b int) int { return a + b })
		check(w.LockAll())
		ones, sums := slices.Repeat([]int{1}, 1<<16), make([]int, 1<<16)
		var reduction mpi.Request
		if world.Rank() == 0 {
			reduction = must(mpi.Iallreduce(world, ones, sums, add))
			must(w.FetchAndOp(1, mpi.Replace, 1, 0))
		}
		for must(w.FetchAndOp(0, mpi.NoOp, world.Rank(), 0)) == 0 {
			runtime.Gosched()
		}
		if world.Rank() == 1 {
			reduction = must(mpi.Iallreduce(world, ones, sums, add))
		}
		must(reduction.Wait())
		must(w.FetchAndOp(1, mpi.Replace, 0, 0))
		return errors.Join(holds(sums[len(sums)-1:], 2), w.UnlockAll(), w.Free())
	})
}
