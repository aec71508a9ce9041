package coll

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"testing"
	"time"

	"github.com/highball-mpi/highball/internal/datatype"
	"github.com/highball-mpi/highball/internal/p2p"
	"github.com/highball-mpi/highball/internal/p2p/p2ptest"
	"github.com/highball-mpi/highball/internal/reduce"
	"github.com/highball-mpi/highball/internal/topology"
	"github.com/highball-mpi/highball/internal/transport/sim"
)

var ethernet = Network{20 * time.Microsecond, 1.25e9}

// timeCall returns the simulated time of one call, by the given algorithm or else the team's choice.
func timeCall(t *testing.T, kind Kind, hosts, perHost, bytes int, a algorithm) (longest time.Duration) {
	size, room := hosts*perHost, bytes
	if !slices.Contains([]Kind{Bcast, Reduce, Allreduce, Scan}, kind) {
		room *= size
	}
	setup := p2ptest.Setup{UnexpectedLimit: 1 << 30, Config: sim.Config{Processes: size, MaxWhole: 64 << 10, Room: 1 << 18,
		Latency: ethernet.Latency, BytesPerSecond: ethernet.BytesPerSecond, RanksPerHost: perHost, QuietLimit: time.Second}}
	machine := Machine{Network: ethernet, HostOf: func(id int) int { return id / perHost }, PlaceOf: func(int) topology.Place { return topology.Nowhere() }}
	zeros, results := make([]byte, room), make([]byte, room) // only one rank runs at a time, and nothing is checked
	report(t, setup.Run(func(e *p2p.Engine, p *sim.Process) {
		c := &Call{Kind: kind, Op: reduce.Sum, Send: datatype.Bytes(zeros), Receive: datatype.Bytes(results)}
		c.Send.Type, c.Send.Count, c.Receive.Type, c.Receive.Count = datatype.Float64, bytes/8, datatype.Float64, bytes/8
		e.Lock()
		team, started := NewRunner(e, machine).NewTeam(0, e.Self(), size, nil), p.Now()
		chosen := team.choose(c)
		if a != nil {
			chosen = a
		}
		report(t, team.schedule(c, chosen, team.enter(c.signature(blocking))).run())
		longest = max(longest, p.Now()-started)
		e.Flush()
		e.Unlock()
	}))
	return longest
}

// lowerBounds are those of Chan, Heimlich, Purkayastha and van de Geijn, "Collective communication:
// theory, practice, and experience" (2007): ⌈log p⌉ α, and the bytes that the busiest host must move.
func lowerBounds(kind Kind, hosts, bytes int) (latency, bandwidth time.Duration) {
	moved := float64(bytes * (hosts - 1))
	switch kind {
	case Bcast, Reduce, Scan:
		moved = float64(bytes)
	case Allreduce:
		moved *= 2 / float64(hosts)
	}
	return time.Duration(ceilLog2(hosts)) * ethernet.Latency, time.Duration(ethernet.wire(moved) * float64(time.Second))
}

// With -v it prints the figures of docs/scale.md.
func TestChoicesComeNearTheLowerBounds(t *testing.T) {
	const k = 1 << 10
	whole, blocks := []int{8, 8 * k, 128 * k, 2048 * k}, []int{8, k, 16 * k, 128 * k}
	for _, c := range []struct {
		name  string
		kind  Kind
		sizes []int
		most  float64 // times the sum of the two bounds
	}{
		{"barrier", Barrier, []int{0}, 1.1}, {"bcast", Bcast, whole, 2.2}, {"reduce", Reduce, whole, 4}, {"allreduce", Allreduce, whole, 2.8},
		{"gather", Gather, blocks, 1.3}, {"scatter", Scatter, blocks, 1.3}, {"allgather", Allgather, blocks, 2}, {"alltoall", Alltoall, blocks, 2},
		{"reduce-scatter", ReduceScatterBlock, blocks, 2.5}, {"scan", Scan, whole, 4.5},
	} {
		row := ""
		for _, bytes := range c.sizes {
			worst := 0.0
			for _, hosts := range []int{16, 21} {
				took := timeCall(t, c.kind, hosts, 1, bytes, nil)
				latency, bandwidth := lowerBounds(c.kind, hosts, bytes)
				worst = max(worst, float64(took)/float64(latency+bandwidth))
				if took < bandwidth {
					t.Errorf("%s of %d bytes on %d hosts took %v, less than is possible", c.name, bytes, hosts, took)
				}
				ethernet.options(problemOf(regularCall(c.kind, bytes, reduce.Sum), 0, hosts, defaultChunk), func(o option) {
					if other := timeCall(t, c.kind, hosts, 1, bytes, o.algorithm); float64(took) > 1.25*float64(other) {
						t.Errorf("%s of %d bytes on %d hosts took %v, but %v by %s", c.name, bytes, hosts, took, other, o.name)
					}
				})
			}
			if row += fmt.Sprintf(" | %.1f", worst); worst > c.most {
				t.Errorf("%s of %d bytes took %.2f times the bounds", c.name, bytes, worst)
			}
		}
		t.Logf("| %s%s |", c.name, row)
	}
}

func TestRanksOfAHostAddLittle(t *testing.T) {
	for _, kind := range []Kind{Bcast, Reduce, Allreduce} {
		for _, bytes := range []int{8, 128 << 10, 1 << 20} {
			if alone, shared := timeCall(t, kind, 12, 1, bytes, nil), timeCall(t, kind, 12, 4, bytes, nil); float64(shared) > 1.4*float64(alone) {
				t.Errorf("kind %d, %d bytes: %v with four ranks a host, and %v with one", kind, bytes, shared, alone)
			}
		}
	}
}

// Ranks have asked different things before, and must still agree.
func TestPlansDoNotDependOnEarlierCalls(t *testing.T) {
	p, random := planner{network: ethernet}, rand.New(rand.NewPCG(1, 0))
	for range 2000 {
		asked := problem{kind: []Kind{Bcast, Allreduce}[random.IntN(2)], size: 2 + 19*random.IntN(2), bytes: 8 << (17 * random.IntN(2)),
			chunk: defaultChunk, divisible: true, commutative: random.IntN(2) == 0, relayed: random.IntN(2) == 0}
		if got, want := p.best(asked), ethernet.best(asked); got.name != want.name || got.stream != want.stream {
			t.Fatalf("%+v: planned %+v, want %+v", asked, *got, want)
		}
	}
}

func TestTunedPipelinesDeliver(t *testing.T) {
	for seed := range uint64(24) {
		drawSite(seed, 10+int(seed%2)*3, true).simulate(t, seed, func(_ *p2p.Engine, team *Team) {
			tr := newTrial(subject{}.draw(rand.New(rand.NewPCG(seed, 0)), Bcast, int(team.size), 5*leastChunk/itemSize), int(team.rank))
			tr.load(0)
			report(t, tr.check(team.Run(&tr.call)))
		})
	}
}

func TestRegularHostsNeedNoTable(t *testing.T) {
	const size = 23
	for name, hostOf := range map[string]func(int) int{
		"runs": func(rank int) int { return rank / 5 * 2 }, "turns": func(rank int) int { return rank % 5 },
	} {
		got, local := newHostTable(7, size, hostOf)
		want := anyHosts(size, hostOf)
		same := got.leaders.table == nil && got.inRankOrder == want.inRankOrder && slices.Equal(got.ranks(), want.ranks())
		for host := range want.leaders.count {
			same = same && got.leaders.at(host) == want.leaders.at(host) && got.share(host) == want.share(host)
		}
		if own := want.share(want.partOf(7)); !same || !slices.Equal(local, want.ranks()[own.first:own.end()]) {
			t.Errorf("%s: got %+v and %v, want %+v", name, got, local, want)
		}
	}
}
