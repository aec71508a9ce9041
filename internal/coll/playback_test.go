package coll

import (
	"testing"
	"time"

	"github.com/highball-mpi/highball/internal/datatype"
	"github.com/highball-mpi/highball/internal/p2p"
	"github.com/highball-mpi/highball/internal/p2p/p2ptest"
	"github.com/highball-mpi/highball/internal/reduce"
	"github.com/highball-mpi/highball/internal/transport/sim"
)

// whileComputing has each rank start a collective. Rank 0 then computes for a long simulated time
// before it waits; the others start late, and wait at once. It reports whether rank 0 found
// the collective done.
func whileComputing(t *testing.T, size int, seed uint64, start func(*p2p.Engine, *Team, *p2p.Request)) (done bool) {
	t.Helper()
	report(t, p2ptest.Harsh(seed, size).Run(func(e *p2p.Engine, p *sim.Process) {
		if e.Self() != 0 {
			p.Compute(time.Millisecond)
		}
		e.Lock()
		defer e.Unlock()
		team := NewRunner(e, Machine{}).NewTeam(0, e.Self(), size, nil)
		var r p2p.Request
		start(e, &team, &r)
		if e.Self() == 0 {
			e.Unlock()
			p.Compute(time.Second)
			e.Lock()
			done = r.Done()
		}
		e.Wait(&r)
		report(t, r.Status.Err)
		e.Flush()
	}))
	return done
}

func TestProgressInBackground(t *testing.T) {
	for seed := range uint64(20) {
		const size = 4
		sums := [size][]float64{{1}, {2}, {4}, {8}}
		done := whileComputing(t, size, seed, func(e *p2p.Engine, team *Team, r *p2p.Request) {
			team.Start(r, &Call{Kind: Allreduce, InPlace: true, Op: reduce.Sum, Receive: floats(sums[e.Self()])})
		})
		if !done || sums[0][0] != 15 {
			t.Errorf("seed %d: done while computing: %t; sums %v", seed, done, sums)
		}
	}
}

func TestUserOperationRunsUnlockedOnCaller(t *testing.T) {
	for seed := range uint64(20) {
		calls := 0
		done := whileComputing(t, 4, seed, func(e *p2p.Engine, team *Team, r *p2p.Request) {
			op := reduce.NewOp(func(_, _ datatype.Buffer) {
				e.Lock() // as a call of MPI would
				defer e.Unlock()
				if e.InAsyncProgress() {
					t.Errorf("seed %d: user code ran in the background", seed)
				}
				e.Progress()
				calls++
			}, true)
			team.Start(r, &Call{Kind: Allreduce, InPlace: true, Op: op, Receive: floats([]float64{1})})
		})
		if done || calls != 8 {
			t.Errorf("seed %d: done while computing: %t; %d calls, want 8", seed, done, calls)
		}
	}
}

// oneProcess puts every rank in process 0.
type oneProcess struct{}

func (oneProcess) Process(int) int { return 0 }

// One engine plays both ranks, so that the simulator adds no allocations of its own.
func TestSteadyStateAllocatesNothing(t *testing.T) {
	setup := p2ptest.Harsh(1, 1)
	setup.UnexpectedLimit, setup.Preemption = 1<<20, 0
	report(t, setup.Run(func(e *p2p.Engine, _ *sim.Process) {
		e.Lock()
		defer e.Unlock()
		runner := NewRunner(e, Machine{})
		waiter, other := runner.NewTeam(0, 0, 2, oneProcess{}), runner.NewTeam(0, 1, 2, oneProcess{})
		var r p2p.Request
		for _, kind := range []Kind{Barrier, Bcast, Gather, Scatter, Allgather, Alltoall, Reduce, Allreduce, ReduceScatterBlock, Scan, Exscan} {
			var calls [2]Call
			for i := range calls {
				calls[i] = Call{Kind: kind, Op: reduce.Sum, Send: floats(make([]float64, 2)[:1]), Receive: floats(make([]float64, 2)[:1])}
			}
			both := func() {
				other.Start(&r, &calls[1])
				c := &calls[0] // Run, but with the signature of its partner
				report(t, waiter.schedule(c, waiter.choose(c), waiter.enterNonBlocking(c)).run())
				e.Wait(&r)
			}
			both()
			if n := testing.AllocsPerRun(20, both); n != 0 {
				t.Errorf("kind %d: %v allocations a call", kind, n)
			}
		}
	}))
}
