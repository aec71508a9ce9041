package snapshot_test

import (
	"flag"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/highball-mpi/highball/internal/coll"
	"github.com/highball-mpi/highball/internal/comm"
	"github.com/highball-mpi/highball/internal/datatype"
	"github.com/highball-mpi/highball/internal/diagnose"
	"github.com/highball-mpi/highball/internal/diagnose/snapshot"
	"github.com/highball-mpi/highball/internal/ownsocket"
	"github.com/highball-mpi/highball/internal/p2p"
	"github.com/highball-mpi/highball/internal/p2p/p2ptest"
	"github.com/highball-mpi/highball/internal/progtest"
	"github.com/highball-mpi/highball/internal/rma"
	"github.com/highball-mpi/highball/internal/transport/sim"
)

var seeds = flag.Uint64("seeds", 60, "how many random programs of each kind to run")

// A job is real engines, takers and a monitor on the simulator. The monitor is one more
// process, and its messages are delayed at random, each rank's in order.
type job struct {
	setup     p2ptest.Setup
	threads   bool
	callers   func() snapshot.Callers // if there are threads
	budgetCap int

	findings []*diagnose.Finding
	foundAt  time.Duration
	finished bool
}

type rank struct {
	*comm.Process
	engine  *p2p.Engine
	compute func(time.Duration)

	cpu       time.Duration
	taker     *snapshot.Taker
	questions []diagnose.Question
	snapshots []func() *diagnose.Snapshot
}

type someCall struct{}

func (someCall) Name() string { return "MPI_Call" }
func (someCall) Site() string { return "program.c:1" }

const stallReportAfter = 2 * time.Second

func newJob(seed uint64, ranks int) *job {
	return &job{setup: p2ptest.Harsh(seed, ranks+1), budgetCap: 1 << 30}
}

func (j *job) run(body func(*rank)) {
	size, world := j.setup.Processes-1, sim.New(j.setup.Config)
	ranks, running := make([]*rank, size), size
	for id := range ranks {
		p, r := world.Process(id), new(rank)
		ranks[id] = r
		r.engine = p2p.New(p.Transport(), p2p.Config{Self: id, Size: size, UnexpectedLimit: j.setup.UnexpectedLimit})
		rma.NewService(r.engine, uint64(id), ownsocket.Namespace{})
		r.Process = comm.NewProcess(r.engine, size, coll.Machine{})
		r.compute = func(d time.Duration) { r.cpu += d; p.Compute(d) }
		r.taker = snapshot.New(r.engine, r.Process, snapshot.Config{
			BudgetCap: j.budgetCap, Callers: j.callers, Caller: func() snapshot.Call { return someCall{} }, CPU: func() time.Duration { return r.cpu },
			Tell: func(finish func() *diagnose.Snapshot) { r.snapshots = append(r.snapshots, finish) },
		})
		if !j.threads {
			r.taker.DeclareSolitary()
		}
		p.Start(func() {
			body(r)
			_ = r.Finalize()
			running--
		}, r.engine.ProgressAsync)
	}
	clock, random := world.Process(size), rand.New(rand.NewPCG(j.setup.Seed, 9))
	monitor := diagnose.NewMonitor(diagnose.Config{
		Size: size, StallReportAfter: stallReportAfter,
		Ask:   func(id int, q diagnose.Question) { ranks[id].questions = append(ranks[id].questions, q) },
		Found: func(f *diagnose.Finding) { j.findings, j.foundAt = append(j.findings, f), clock.Now() },
	})
	clock.Start(func() {
		for running > 0 && !slices.ContainsFunc(j.findings, (*diagnose.Finding).Fatal) {
			for _, r := range ranks {
				if len(r.snapshots) > 0 && random.IntN(3) == 0 {
					monitor.Take(clock.Now(), r.snapshots[0]())
					r.snapshots = r.snapshots[1:]
				}
				if len(r.questions) > 0 && !r.engine.Locked() && random.IntN(3) == 0 {
					r.taker.Answer(r.questions[0])
					r.questions = r.questions[1:]
				}
			}
			monitor.Tick(clock.Now())
			clock.Compute(2 * time.Millisecond)
		}
	}, func() {})
	j.finished = world.Run() == nil
}

func (j *job) kinds() (kinds []diagnose.Kind) {
	for _, f := range j.findings {
		kinds = append(kinds, f.Kind)
	}
	return kinds
}

func (j *job) expect(t *testing.T, finished bool, kinds ...diagnose.Kind) {
	t.Helper()
	if j.finished != finished || !slices.Equal(j.kinds(), kinds) {
		t.Fatalf("finished %v with %q, want %v with %q (%+v)", j.finished, j.kinds(), finished, kinds, j.setup)
	}
}

func eachSeed(t *testing.T, count uint64, test func(t *testing.T, seed uint64)) {
	for seed := range count {
		t.Run(fmt.Sprint(seed), func(t *testing.T) { test(t, seed) })
	}
}

// Pauses of up to three seconds make many ranks wait for long, and speak up.
func TestCorrectProgramsAreNeverReported(t *testing.T) {
	eachSeed(t, *seeds, func(t *testing.T, seed uint64) {
		size := 2 + int(seed%5)
		j, program := newJob(seed, size), progtest.Generate(progtest.Config{Seed: seed, Ranks: size, Steps: 30, Windows: true, LongestPause: 3 * time.Second})
		j.threads = seed%3 == 0
		j.run(func(r *rank) { program.Play(r.Process, r.compute) })
		if err := program.Err(); err != nil {
			t.Error(err)
		}
		j.expect(t, true)
	})
}

// One receive of the program has no send.
func TestAPlantedMistakeIsAlwaysReported(t *testing.T) {
	eachSeed(t, *seeds, func(t *testing.T, seed uint64) {
		size := 2 + int(seed%5)
		j, program := newJob(seed, size), progtest.Generate(progtest.Config{Seed: seed, Ranks: size, Steps: 20, Windows: true, Blocking: true, LoseMessage: true})
		j.threads = seed%4 == 0
		j.run(func(r *rank) { program.Play(r.Process, r.compute) })
		// The mistake can leave sends that only more budget completes.
		j.findings = slices.DeleteFunc(j.findings, func(f *diagnose.Finding) bool { return f.Kind == diagnose.Buffering })
		if j.threads {
			j.expect(t, false, diagnose.NoProgress)
		} else if j.expect(t, false, diagnose.Deadlock); j.foundAt > 5*time.Second {
			t.Errorf("it took %v", j.foundAt)
		}
	})
}

func receiveFrom(r *rank, source int) {
	_, _ = r.World().Recv(datatype.Bytes(nil), source, 0)
}

func TestDeadlockAmongSomeWhileOthersRun(t *testing.T) {
	eachSeed(t, 5, func(t *testing.T, seed uint64) {
		j := newJob(seed, 4)
		j.run(func(r *rank) {
			if r.ID() < 2 {
				receiveFrom(r, 1-r.ID())
			}
			for range 100 { // they even send to the stuck
				_, _ = r.World().Isend(datatype.Bytes(nil), r.ID()-2, 1, comm.Standard)
				r.compute(100 * time.Millisecond)
			}
		})
		if j.expect(t, false, diagnose.Deadlock); !slices.Equal(j.findings[0].Stuck, []int{0, 1}) || j.foundAt > 5*time.Second {
			t.Errorf("found %v at %v", j.findings[0].Stuck, j.foundAt)
		}
	})
}

// Rank 2 has not waited long enough to speak up when the others' deadlock is proved.
func TestALatecomerIsInTheReport(t *testing.T) {
	j := newJob(1, 3)
	j.run(func(r *rank) {
		if r.ID() == 2 {
			r.compute(350 * time.Millisecond)
		}
		receiveFrom(r, max(1-r.ID(), 0))
	})
	if j.expect(t, false, diagnose.Deadlock); len(j.findings[0].Stuck) != 3 {
		t.Errorf("found %v", j.findings[0].Stuck)
	}
}

// Rank 1 needs a step that rank 0's broadcast can take only when the root, which computes, starts.
func TestACollectiveThatCanGoOnIsNoDeadlock(t *testing.T) {
	eachSeed(t, 5, func(t *testing.T, seed uint64) {
		j := newJob(seed, 4)
		j.run(func(r *rank) {
			if r.ID() == 2 {
				r.compute(8 * time.Second)
			}
			request, _ := r.World().Icollective(&coll.Call{Kind: coll.Bcast, Root: 2, Receive: datatype.Bytes(make([]byte, 8))})
			if r.ID() == 0 {
				receiveFrom(r, 1)
			}
			if _, _ = request.Wait(); r.ID() == 1 {
				_ = r.World().Send(datatype.Bytes(nil), 0, 0, comm.Standard)
			}
		})
		j.expect(t, true)
	})
}

// The ranks speak up while a pool of threads still spins, and have no news of their own afterwards.
func TestProofComesOnceOtherThreadsSleep(t *testing.T) {
	j, looks := newJob(1, 2), 0
	j.threads, j.callers = true, func() snapshot.Callers {
		if looks++; looks <= 2 {
			return snapshot.OneButForSessions
		}
		return snapshot.OneThread
	}
	j.run(func(r *rank) { receiveFrom(r, 1-r.ID()) })
	if j.expect(t, false, diagnose.Deadlock); j.foundAt >= stallReportAfter {
		t.Errorf("it took %v", j.foundAt)
	}
}

func TestPolling(t *testing.T) {
	for _, busy := range []bool{false, true} {
		j := newJob(1, 2)
		j.run(func(r *rank) {
			if r.ID() == 1 {
				receiveFrom(r, 0)
				return
			}
			for range 1000 {
				_, _, _ = r.World().Iprobe(1, 0)
				if r.compute(10 * time.Millisecond); !busy {
					r.cpu = 0
				}
			}
			_ = r.World().Send(datatype.Bytes(nil), 1, 0, comm.Standard)
		})
		if busy {
			j.expect(t, true)
		} else {
			j.expect(t, true, diagnose.NoProgress)
		}
	}
}

// sendFirst has each rank of a ring send all its messages before it receives any.
func sendFirst(messages int) func(*rank) {
	return func(r *rank) {
		world, buf := r.World(), datatype.Bytes(make([]byte, 30))
		for range messages {
			_ = world.Send(buf, (r.ID()+1)%world.Size(), 0, comm.Standard)
		}
		for range messages {
			_, _ = world.Recv(buf, comm.AnySource, 0)
		}
	}
}

func TestProgramsThatLeanOnBufferingFinish(t *testing.T) {
	eachSeed(t, 8, func(t *testing.T, seed uint64) {
		j := newJob(seed, 1+int(seed%4))
		j.threads, j.setup.UnexpectedLimit = seed >= 4, int(seed%2)<<12
		j.run(sendFirst(3000))
		j.expect(t, true, diagnose.Buffering)
	})
}

func TestIdleCreditIsUsedBeforeTheBudgetGrows(t *testing.T) {
	j := newJob(1, 6)
	j.setup.UnexpectedLimit = 2 << 20
	j.run(sendFirst(8500)) // nine tenths of it
	j.expect(t, true)
}

// Rank 1 makes rank 0 count the others' idle credit as free, and then they use it after all.
func TestNoRankHoldsMoreThanItsBudgetUnannounced(t *testing.T) {
	const limit, perMessage = 2 << 20, 30 + p2p.MessageCharge
	j, peak := newJob(1, 6), 0
	j.setup.UnexpectedLimit = limit
	j.run(func(r *rank) {
		world, buf := r.World(), datatype.Bytes(make([]byte, 30))
		share := func(rank int) int { return limit / 100 * []int{0, 80, 7, 7, 7, 7}[rank] / perMessage }
		for turn := 1; turn < world.Size(); turn++ {
			for i := 0; turn == r.ID() && i < share(turn); i++ {
				_ = world.Send(buf, 0, 0, comm.Standard)
			}
			_ = world.Barrier()
		}
		for from := 1; r.ID() == 0 && from < world.Size(); from++ {
			for range share(from) {
				_, _ = world.Recv(buf, from, 0)
			}
			peak = r.engine.View().Budget().Peak
		}
		r.compute(time.Second)
	})
	if j.expect(t, true, diagnose.Buffering); peak <= limit || !strings.Contains(j.findings[0].Text(false), "rank 0 will hold more than 2 MiB") {
		t.Errorf("rank 0 held %d bytes: %s", peak, j.findings[0].Text(false))
	}
}

// Only the broadcast's send lacks credit, and no call waits for that.
func TestACollectiveThatLacksCreditIsRelievedToo(t *testing.T) {
	j := newJob(1, 2)
	j.setup.UnexpectedLimit = 0
	j.run(func(r *rank) {
		if r.ID() == 0 {
			_, _ = r.World().Icollective(&coll.Call{Kind: coll.Bcast, Receive: datatype.Bytes(make([]byte, 8))})
		}
		receiveFrom(r, 1-r.ID())
	})
	j.expect(t, false, diagnose.Buffering, diagnose.Deadlock)
}

func TestTheBudgetStopsAtItsCap(t *testing.T) {
	j := newJob(1, 2)
	j.setup.UnexpectedLimit, j.budgetCap = 4<<10, 300<<10
	j.run(sendFirst(3000))
	j.expect(t, false, diagnose.Buffering, diagnose.OutOfBudget)
}
