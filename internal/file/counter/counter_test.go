package counter_test

import (
	"cmp"
	"slices"
	"testing"
	"time"

	"github.com/highball-mpi/highball/internal/coll"
	"github.com/highball-mpi/highball/internal/comm"
	"github.com/highball-mpi/highball/internal/file/counter"
	"github.com/highball-mpi/highball/internal/p2p"
	"github.com/highball-mpi/highball/internal/p2p/p2ptest"
	"github.com/highball-mpi/highball/internal/transport/sim"
)

func TestEveryAdditionGetsAValueOfItsOwn(t *testing.T) {
	const ranks, additions, first = 4, 20, 100
	for seed := range uint64(10) {
		var seen []int
		p2ptest.Run(t, ranks, seed, func(e *p2p.Engine) {
			world := comm.NewProcess(e, ranks, coll.Machine{}).World()
			n := counter.New(world)
			if world.Rank() == 0 {
				n.Set(first)
			}
			err := world.Barrier()
			for range additions {
				before, lost := n.Add(2)
				seen, err = append(seen, before), cmp.Or(err, lost)
			}
			if err := cmp.Or(err, world.Barrier()); err != nil {
				t.Error(err)
			}
			n.Free()
		})
		slices.Sort(seen)
		for i := range ranks * additions {
			if seen[i] != first+2*i {
				t.Fatalf("seed %d: the values before are %v", seed, seen)
			}
		}
	}
}

func TestRankZeroAnswersWhileItComputes(t *testing.T) {
	computing := true
	err := p2ptest.Harsh(1, 2).Run(func(e *p2p.Engine, clock *sim.Process) {
		n := counter.New(comm.NewProcess(e, 2, coll.Machine{}).World())
		if e.Self() == 0 {
			n.Set(7)
			clock.Compute(time.Hour)
			computing = false
			return
		}
		clock.Compute(time.Second)
		if before, err := n.Add(1); before != 7 || err != nil || !computing {
			t.Errorf("got %d and %v; rank 0 still computes: %t", before, err, computing)
		}
	})
	if err != nil {
		t.Fatal(err)
	}
}
