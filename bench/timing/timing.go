// Package timing is what the timed Go programs share. It is the twin of timing.h, which describes
// their arguments, their output and $GATE.
//
// With $ALLOCS set, a program prints each row's allocations in place of its times.
package timing

import (
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strconv"
	"time"

	"github.com/highball-mpi/highball/mpi"
)

const (
	batches       = 7
	shortestBatch = 0.004 // seconds
	mostRanks     = 64
)

// A Timer is one rank's part in timing a program's rows. All ranks call its methods alike.
type Timer struct {
	world  *mpi.Comm
	gate   *os.File     // nil unless the job waits for its turns
	allocs allocProfile // nil unless allocations are counted in place of time
}

// Main runs a timed program as one rank of a job.
func Main(run func(world *mpi.Comm, t *Timer)) {
	runtime.MemProfileRate = 0 // as in a program that never reads the profile
	mpi.Main(func(world *mpi.Comm) error {
		if world.Size() < 2 || world.Size() > mostRanks {
			return fmt.Errorf("%s: run with 2 to %d ranks", filepath.Base(os.Args[0]), mostRanks)
		}
		t := &Timer{world: world}
		if folder := os.Getenv("GATE"); folder != "" {
			var err error
			if t.gate, err = os.Open(filepath.Join(folder, strconv.Itoa(world.Rank()))); err != nil {
				return err
			}
		} else if os.Getenv("ALLOCS") != "" { // whoever holds the gate expects times
			t.allocs = allocProfile{}
		}
		run(world, t)
		t.awaitTurn()
		t.printf("end\n")
		return nil
	})
}

// Wanted reports whether the program's arguments ask for a test.
func Wanted(test string) bool { return len(os.Args) == 1 || slices.Contains(os.Args[1:], test) }

// Peer returns the last rank on the first, the first on the last, and -1 on the rest.
func Peer(world *mpi.Comm) int {
	if last := world.Size() - 1; world.Rank() == 0 || world.Rank() == last {
		return last - world.Rank()
	}
	return -1
}

// Check ends the job on an error, as C's default error handler does.
func Check(err error) {
	if err != nil {
		abort(err)
	}
}

// abort is apart so that Check is inlined.
//
//go:noinline
func abort(err error) { mpi.Abort(1, err.Error()) }

// Require ends the job if a test's result is wrong.
func Require(holds bool, test string) {
	if !holds {
		mpi.Abort(1, "wrong result in "+test)
	}
}

// Measure prints, for each batch, the time of one of the per operations in step(n).
func (t *Timer) Measure(name string, step func(int), n, per int) {
	if t.allocs != nil {
		t.countAllocs(name, step, n)
		return
	}
	var steps int
	for i := range batches {
		t.awaitTurn()
		if i == 0 {
			steps = t.calibrate(step, n)
		}
		t.batch(step, n, 1+steps/4) // refills the caches after the other jobs' turns
		took := t.batch(step, n, steps)
		t.printf("%s/%d %.5f\n", name, n, took/float64(steps*per)*1e6)
	}
}

// Skip stands for a row of the C program that package mpi has no calls for. It prints "-" in each of
// the row's turns, so that the later rows still share their turns with the other jobs'.
func (t *Timer) Skip(name string, n int) {
	if t.allocs != nil {
		return
	}
	for range batches {
		t.awaitTurn()
		t.printf("%s/%d -\n", name, n)
	}
}

func (t *Timer) printf(format string, args ...any) {
	if t.world.Rank() == 0 {
		fmt.Printf(format, args...)
	}
}

func (t *Timer) awaitTurn() {
	if t.gate != nil {
		_, err := t.gate.Read(make([]byte, 1))
		Check(err)
	}
}

func repeat(step func(int), n, steps int) {
	for range steps {
		step(n)
	}
}

// highest returns the highest of all ranks' values.
func (t *Timer) highest(value float64) float64 {
	value, err := mpi.AllreduceValue(t.world, value, mpi.Max)
	Check(err)
	return value
}

// batch returns the seconds that the slowest rank took.
func (t *Timer) batch(step func(int), n, steps int) float64 {
	Check(t.world.Barrier())
	start := time.Now()
	repeat(step, n, steps)
	return t.highest(time.Since(start).Seconds())
}

// calibrate finds how many steps fill a batch. It asks twice, since one batch may have been interrupted.
func (t *Timer) calibrate(step func(int), n int) int {
	step(n)
	for steps := 1; ; steps *= 2 {
		if once := t.batch(step, n, steps); once >= shortestBatch && t.batch(step, n, steps) >= shortestBatch {
			return steps
		}
	}
}
