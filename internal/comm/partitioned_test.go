package comm_test

import (
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/highball-mpi/highball/internal/comm"
)

func TestPartitionsArriveInAnyOrderAndCut(t *testing.T) {
	for _, c := range []struct{ total, sent, received int }{{561, 33, 17}, {60000, 3, 40}, {200, 200, 1}, {0, 3, 2}, {0, 0, 0}} {
		simulate(t, 2, func(world *comm.Comm) {
			const rounds = 3
			data := make([]int, c.total)
			if world.Rank() == 0 {
				r := must(world.PsendInit(ints(data), c.sent, 1, 0))
				for round := range rounds { // with no word from the receiver between them
					check(r.Start())
					for _, partition := range rand.New(rand.NewPCG(1, uint64(round))).Perm(c.sent) {
						for i := partition * c.total / c.sent; i < (partition+1)*c.total/c.sent; i++ {
							data[i] = round + i
						}
						check(r.Ready(slices.Values([]int{partition})))
					}
					must(r.Wait())
				}
				return
			}
			r := must(world.PrecvInit(ints(data), c.received, 0, 0))
			for round := range rounds {
				check(r.Start())
				for partition := range c.received {
					for !must(r.Arrived(partition)) {
					}
					for i := partition * c.total / c.received; i < (partition+1)*c.total/c.received; i++ {
						equal(t, "an element", data[i], round+i)
					}
				}
				equal(t, "the size", must(r.Wait()).Size, 8*c.total)
			}
		})
	}
}

func TestPartitionedRequestsMatchInOrderOfInitialization(t *testing.T) {
	simulate(t, 2, func(world *comm.Comm) {
		data := []int{1, 2, 3}
		if world.Rank() == 0 {
			first, second := must(world.PsendInit(ints(data[:1]), 1, 1, 0)), must(world.PsendInit(ints(data[1:2]), 1, 1, 0))
			for _, r := range []comm.Request{second, first} {
				check(r.Start())
				check(r.Ready(slices.Values([]int{0})))
			}
			check(world.Send(ints(data[2:]), 1, 0, comm.Standard))
			check(comm.WaitAll([]comm.Request{first, second}, nil))
			return
		}
		got := make([]int, 3)
		plain := must(world.Irecv(ints(got[2:]), comm.AnySource, comm.AnyTag))
		both := []comm.Request{must(world.PrecvInit(ints(got[:1]), 1, 0, 0)), must(world.PrecvInit(ints(got[1:2]), 1, 0, 0))}
		check(comm.ArrayOf(both).Start())
		check(comm.WaitAll(append(both, plain), nil))
		equal(t, "each has its own", slices.Equal(got, data), true)
	})
}
