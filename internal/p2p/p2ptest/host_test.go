package p2ptest

import (
	"bytes"
	"flag"
	"math/rand/v2"
	"testing"
	"time"

	"github.com/highball-mpi/highball/internal/datatype"
	"github.com/highball-mpi/highball/internal/p2p"
	"github.com/highball-mpi/highball/internal/transport/sim"
)

const defaultSeeds = 200

var seeds = flag.Uint64("seeds", defaultSeeds, "how many machines to draw")

// An outcome is what a program did on a machine.
type outcome struct {
	sim.Counts
	end time.Duration
}

// converse has rank 0 exchange messages with the others, one at a time. Ranks pause at random, so
// a message finds its receiver spinning, falling asleep, asleep, or outside MPI until it is sent.
func converse(t *testing.T, setup Setup, messages int) (o outcome) {
	t.Helper()
	sent := make([]bool, messages)
	counts, err := setup.RunCounting(func(e *p2p.Engine, p *sim.Process) {
		common, own := rand.New(rand.NewPCG(setup.Seed, 0)), rand.New(rand.NewPCG(setup.Seed, uint64(10+e.Self())))
		compute := func(d time.Duration) { e.Unlock(); p.Compute(d); e.Lock() }
		e.Lock()
		for i := range messages {
			from, to := 0, 1+common.IntN(setup.Processes-1)
			if common.IntN(2) == 0 {
				from, to = to, from
			}
			size, away := common.IntN([]int{8, 8, 100, 1 << 10, 16 << 10, 256 << 10}[common.IntN(6)]), common.IntN(8) == 0
			if e.Self() != from && e.Self() != to {
				continue
			}
			compute(time.Duration(own.IntN(1 << own.IntN(23))))
			var r p2p.Request
			want, env := bytes.Repeat([]byte{byte(1 + i%255)}, size), p2p.Envelope{Source: int32(from)}
			if e.Self() == from {
				e.Send(&r, to, env, datatype.Bytes(want), []p2p.Mode{p2p.Standard, p2p.Synchronous}[own.IntN(2)])
				e.Wait(&r)
				sent[i] = true
				continue
			}
			got := make([]byte, size)
			for e.Receive(&r, from, env, datatype.Bytes(got)); away && !sent[i]; {
				compute(5 * time.Millisecond)
			}
			if e.Wait(&r); !bytes.Equal(got, want) {
				t.Errorf("seed %d: message %d has wrong bytes", setup.Seed, i)
			}
		}
		e.Flush()
		e.Unlock()
		o.end = p.Now()
	})
	if err != nil {
		t.Fatal(err)
	}
	o.Counts = counts
	return o
}

func TestHarshMachinesTakeEveryPathOfSharedMemory(t *testing.T) {
	type path struct {
		name           string
		oversubscribed bool
	}
	runs := map[path]int{}
	for seed := range *seeds {
		setup := Harsh(seed, 2+int(seed%4))
		if len(setup.HostOf) == 0 {
			continue
		}
		o := converse(t, setup, 80)
		for name, count := range map[string]int{
			"rings": o.Records, "futexes": o.WakeUps, "yields": o.Yields,
			"direct copies": o.Copies, "refused copies": o.Refusals, "links between hosts": o.RemoteFrames,
		} {
			runs[path{name, setup.Oversubscribed}] += min(count, 1)
		}
	}
	for path, count := range runs {
		if count < 5 && *seeds >= defaultSeeds {
			t.Errorf("only %d runs took %+v", count, path)
		}
	}
	if runs[path{"rings", false}] == 0 || runs[path{"rings", true}] == 0 {
		t.Errorf("a mode is missing from %v", runs)
	}
}

func TestMorePeersThanARankPolls(t *testing.T) {
	const messages = 1000
	for seed := range uint64(4) {
		setup := Harsh(seed, 24)
		setup.SharedMemory = sim.SharedMemory{HostOf: []int{0}, Oversubscribed: seed%2 == 0, PoolSize: 300 << 10, Preemption: 0.1}
		if o := converse(t, setup, messages); o.Records < messages {
			t.Errorf("seed %d: only %d records came through rings", seed, o.Records)
		}
	}
}

func TestASeedDecidesEverything(t *testing.T) {
	for seed := range uint64(30) {
		setup := Harsh(seed, 4)
		if first, second := converse(t, setup, 40), converse(t, setup, 40); first != second {
			t.Errorf("seed %d: first %+v, then %+v", seed, first, second)
		}
	}
}
