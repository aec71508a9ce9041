// Package scale runs the real engine, collectives and monitor on thousands of simulated ranks.
// With -v it prints the figures of docs/scale.md.
package scale

import (
	"math"
	"runtime"
	"slices"
	"strings"
	"testing"
	"time"
	"unsafe"

	"github.com/highball-mpi/highball/internal/coll"
	"github.com/highball-mpi/highball/internal/comm"
	"github.com/highball-mpi/highball/internal/datatype"
	"github.com/highball-mpi/highball/internal/diagnose"
	"github.com/highball-mpi/highball/internal/diagnose/snapshot"
	"github.com/highball-mpi/highball/internal/p2p"
	"github.com/highball-mpi/highball/internal/reduce"
	"github.com/highball-mpi/highball/internal/topology"
	"github.com/highball-mpi/highball/internal/transport/sim"
)

type cluster struct {
	size, perHost int
	starved       bool // no credit, and room for one frame on a link
}

type rank struct {
	*comm.Process
	engine    *p2p.Engine
	simulated *sim.Process
}

// build makes one more process than there are ranks, for the test's own use.
func (c cluster) build(body func(*rank)) (*sim.World, []*rank) {
	network := coll.NewNetwork(20, 10_000)
	config := sim.Config{Seed: 1, Processes: c.size + 1, MaxWhole: 4096, Room: 1 << 16, QuietLimit: 20 * time.Second,
		Latency: network.Latency, Jitter: network.Latency, BytesPerSecond: network.BytesPerSecond, RanksPerHost: c.perHost}
	budget := 8 << 20
	if c.starved {
		config.Room, budget = 0, 0
	}
	machine := coll.Machine{Network: network, HostOf: func(id int) int { return id / c.perHost },
		PlaceOf: func(int) topology.Place { return topology.Nowhere() }}
	world, ranks := sim.New(config), make([]*rank, c.size)
	for id := range ranks {
		r := &rank{simulated: world.Process(id)}
		r.engine = p2p.New(r.simulated, p2p.Config{Self: id, Size: c.size, UnexpectedLimit: budget})
		r.Process, ranks[id] = comm.NewProcess(r.engine, c.size, machine), r
		r.simulated.Start(func() { body(r) }, r.engine.ProgressAsync)
	}
	return world, ranks
}

func (c cluster) run(t *testing.T, body func(*rank)) {
	world, _ := c.build(func(r *rank) {
		body(r)
		must(t, r.Finalize())
	})
	world.Process(c.size).Start(func() {}, func() {})
	must(t, world.Run())
}

func must(t *testing.T, err error) {
	if err != nil {
		t.Helper()
		t.Fatal(err)
	}
}

func buffer(values []int64) datatype.Buffer {
	return datatype.At(unsafe.Pointer(&values[0]), len(values), datatype.Int64)
}

// exchangeHalos trades messages with the six neighbours on a periodic grid, all open at once.
func exchangeHalos(t *testing.T, world *comm.Comm, perNeighbour, length int) {
	me, size := world.Rank(), world.Size()
	side := int(math.Cbrt(float64(size)))
	var requests []comm.Request
	var want []int64
	var got [][]int64
	for direction, step := range []int{1, -1, side, -side, side * side, -side * side} {
		from, to := (me-step+size)%size, (me+step+size)%size
		for i := range perNeighbour {
			in, out := make([]int64, length), slices.Repeat([]int64{int64(me*1000 + i)}, length)
			send, err := world.Isend(buffer(out), to, direction, comm.Standard)
			must(t, err)
			receive, err := world.Irecv(buffer(in), from, direction)
			must(t, err)
			requests, got, want = append(requests, send, receive), append(got, in), append(want, int64(from*1000+i))
		}
	}
	for i := range requests {
		_, err := requests[i].Wait()
		must(t, err)
	}
	for i, in := range got {
		if in[0] != want[i] || in[length-1] != want[i] {
			t.Fatalf("rank %d got %d for %d", me, in[0], want[i])
		}
	}
}

func TestFirstTrafficIsAHaloWithTheLeastCredit(t *testing.T) {
	for _, c := range []struct{ size, perHost, requests int }{{960, 16, 12}, {160, 16, 300}} {
		var took time.Duration
		cluster{c.size, c.perHost, true}.run(t, func(r *rank) {
			exchangeHalos(t, r.World(), c.requests/12, 1024)
			took = max(took, r.simulated.Now())
		})
		t.Logf("%d ranks with %d requests each: %v", c.size, c.requests, took)
	}
}

func heapInUse() float64 {
	var stats runtime.MemStats
	runtime.GC()
	runtime.ReadMemStats(&stats)
	return float64(stats.HeapAlloc)
}

func TestMemoryAndConnectionsGrowAsLogN(t *testing.T) {
	var least [2]float64
	for _, size := range []int{100, 1000, 10_000} {
		before, done, connections, bytes := heapInUse(), 0, 0, 0.0
		cluster{size: size, perHost: 10}.run(t, func(r *rank) {
			for range 2 {
				exchangeHalos(t, r.World(), 1, 16)
				sum := []int64{1}
				must(t, r.World().Collective(&coll.Call{Kind: coll.Allreduce, Op: reduce.Sum, InPlace: true, Receive: buffer(sum)}))
				if sum[0] != int64(size) {
					t.Fatalf("%d ranks summed to %d", size, sum[0])
				}
			}
			connections = max(connections, r.simulated.Links())
			if done++; done == size {
				bytes = (heapInUse() - before) / float64(size)
			}
		})
		t.Logf("%d ranks: %.1f KiB a rank, and at most %d connections", size, bytes/1024, connections)
		perBit := [2]float64{bytes / math.Log2(float64(size)), float64(connections) / math.Log2(float64(size))}
		if size == 100 {
			least = perBit
		}
		if perBit[0] > least[0] || perBit[1] > least[1] {
			t.Errorf("at %d ranks, memory and connections over log N are %.1f, up from %.1f", size, perBit, least)
		}
	}
}

type call struct{ name, site string }

func (c *call) Name() string { return c.name }
func (c *call) Site() string { return c.site }

func TestReportOfTenThousandRanks(t *testing.T) {
	const size, stray = 10_000, 7654
	calls := make([]call, size)
	world, ranks := cluster{size: size, perHost: 10}.build(func(r *rank) {
		if calls[r.ID()] = (call{"MPI_Barrier", "solver.c:91"}); r.ID() == stray {
			calls[stray] = call{"MPI_Recv", "solver.c:88"}
			_, _ = r.World().Recv(buffer([]int64{0}), 0, 42)
		}
		_ = r.World().Barrier()
	})
	var snapshots []func() *diagnose.Snapshot
	takers := make([]*snapshot.Taker, size)
	for id, r := range ranks {
		takers[id] = snapshot.New(r.engine, r.Process, snapshot.Config{Caller: func() snapshot.Call { return &calls[id] },
			CPU: func() time.Duration { return 0 }, Tell: func(finish func() *diagnose.Snapshot) { snapshots = append(snapshots, finish) }})
		takers[id].DeclareSolitary()
	}
	var found *diagnose.Finding
	var asked []func()
	clock := world.Process(size)
	monitor := diagnose.NewMonitor(diagnose.Config{Size: size, StallReportAfter: time.Minute, Found: func(f *diagnose.Finding) { found = f },
		Ask: func(id int, q diagnose.Question) { asked = append(asked, func() { takers[id].Answer(q) }) }})
	clock.Start(func() {
		for found == nil && clock.Now() < 5*time.Second {
			clock.Compute(20 * time.Millisecond)
			for _, answer := range asked {
				answer()
			}
			told := snapshots
			asked, snapshots = nil, nil
			for _, finish := range told {
				monitor.Take(clock.Now(), finish())
			}
			monitor.Tick(clock.Now())
		}
	}, func() {})
	if world.Run() == nil || found == nil {
		t.Fatal("the job finished, or no deadlock was found in 5 s")
	}
	report := found.Text(false)
	t.Logf("\n%s", report)
	for _, want := range []string{"deadlock: rank 7654 waits for a message that rank 0 will never send", "solver.c:88", "0-7653,7655-9999"} {
		if !strings.Contains(report, want) || strings.Count(report, "\n") > 8 {
			t.Errorf("want a short report with %q", want)
		}
	}
}
