package coll

import (
	"flag"
	"fmt"
	"math/rand/v2"
	"testing"
	"time"

	"github.com/highball-mpi/highball/internal/p2p"
	"github.com/highball-mpi/highball/internal/p2p/p2ptest"
	"github.com/highball-mpi/highball/internal/transport"
	"github.com/highball-mpi/highball/internal/transport/sim"
)

var seeds = flag.Uint64("seeds", 64, "how many random programs of collectives to run")

// A failure is replayed with -run 'TestCollectivesOnSimulatedHosts/^SEED$', and -seeds above SEED.
func TestCollectivesOnSimulatedHosts(t *testing.T) {
	for seed := range *seeds {
		t.Run(fmt.Sprint(seed), func(t *testing.T) {
			s, setup := drawHosts(seed)
			anyShm := false
			counts, err := setup.RunCounting(func(e *p2p.Engine, p *sim.Process) {
				if team := s.team(NewRunner(e, Machine{}), 7); team != nil {
					playCollectives(t, team, seed, p)
					anyShm = anyShm || team.shm != nil || team.node != nil
				}
			})
			report(t, err)
			if want := s.hasNeighbours(); !t.Failed() && (anyShm != want || counts.Slots > 0 != want) {
				t.Errorf("shared memory %t with %d slots published, want %t, on %+v", anyShm, counts.Slots, want, s)
			}
		})
	}
}

// drawHosts returns a site, and a machine that has its hosts and room for small or large buffers.
func drawHosts(seed uint64) (site, p2ptest.Setup) {
	rng := rand.New(rand.NewPCG(seed, 5))
	s := drawSite(seed, 2+rng.IntN(2+rng.IntN(8)), true)
	setup := p2ptest.Harsh(seed, len(s.hosts))
	setup.SharedMemory = sim.SharedMemory{
		HostOf: s.hosts, Oversubscribed: seed%2 == 0, PoolSize: []int{600 << 10, 3 << 20}[rng.IntN(2)], SingleCopy: rng.IntN(4) > 0,
		MostPolled: rng.IntN(3), SegmentDelay: time.Millisecond, Preemption: []float64{0.02, 0.3}[rng.IntN(2)],
	}
	setup.Refusal = float64(rng.IntN(2)) / 4
	return s, setup
}

// hasNeighbours reports whether two members share a host.
func (s site) hasNeighbours() bool {
	hosts := map[int]bool{}
	for _, id := range s.members {
		hosts[s.hosts[id]] = true
	}
	return len(hosts) < len(s.members)
}

// playCollectives checks every kind of blocking collective against its definition, in a random
// order. Non-blocking ones are under way meanwhile, and ranks fall behind each other.
func playCollectives(t *testing.T, team *Team, seed uint64, p *sim.Process) {
	e, rank := team.runner.engine, int(team.rank)
	common, own := rand.New(rand.NewPCG(seed, 6)), rand.New(rand.NewPCG(seed, uint64(7+rank)))
	draw := func(kind Kind, count int) *trial {
		tr := newTrial(subject{}.draw(common, kind, int(team.size), count), rank)
		tr.load(0)
		return tr
	}
	perform := func(tr *trial) {
		if own.IntN(8) == 0 {
			p.Compute(time.Microsecond << own.IntN(13))
		}
		if err := tr.check(team.Perform(&tr.call)); err != nil {
			t.Fatal(err)
		}
	}
	for range callsBeforeShm {
		perform(draw(Barrier, 0))
	}
	kinds := allKinds()
	for _, i := range common.Perm(len(kinds)) {
		var r p2p.Request
		behind := draw(kinds[common.IntN(len(kinds))], common.IntN(30))
		e.Lock()
		team.Start(&r, &behind.call)
		e.Unlock()

		perform(draw(kinds[i], 1+common.IntN(maxInline/itemSize)))
		count := common.IntN(16 << common.IntN(8))
		if common.IntN(6) == 0 {
			count = transport.DirectFrom/itemSize + common.IntN(largeBuffer/itemSize)/int(team.size-team.size/2)
		}
		perform(draw(kinds[i], count))

		e.Lock()
		e.Wait(&r)
		e.Unlock()
		report(t, behind.check(r.Status.Err))
	}
	// With one root throughout, some ranks run ahead as far as slots and buffers let them.
	run := subject{}.draw(common, []Kind{Bcast, Gather, Scatter, Reduce}[common.IntN(4)], int(team.size), []int{1, 40}[common.IntN(2)])
	for range 2 * slotsPerSegment {
		run.seed++
		tr := newTrial(run, rank)
		tr.load(0)
		perform(tr)
	}
	e.Lock()
	e.Flush()
	e.Unlock()
}
