package comm_test

import (
	"slices"
	"testing"

	"github.com/highball-mpi/highball/internal/coll"
	"github.com/highball-mpi/highball/internal/comm"
	"github.com/highball-mpi/highball/internal/datatype/datatypetest"
)

func TestDataMovesFromAndToMemoryThatTheCPUCannotTouch(t *testing.T) {
	const ranks = 3
	numbers := func(rank, count int) []int {
		s := make([]int, count)
		for i := range s {
			s[i] = i*ranks + rank
		}
		return s
	}
	simulate(t, ranks, func(world *comm.Comm) {
		rank := world.Rank()
		for _, count := range []int{1, 1, 1, 300, 300, 300, 12000} {
			from, in := (rank+ranks-1)%ranks, make([]int, count)
			out := datatypetest.OnDevice(ints(numbers(rank, count)))
			must(world.Sendrecv(out, (rank+1)%ranks, 0, datatypetest.OnDevice(ints(in)), from, 0))
			equal(t, "the message's data being right", slices.Equal(in, numbers(from, count)), true)

			check(world.Collective(&coll.Call{Kind: coll.Bcast, Root: 1, Receive: datatypetest.OnDevice(ints(in))}))
			equal(t, "the broadcast's data being right", slices.Equal(in, numbers(0, count)), true)

			all := make([]int, ranks*count)
			check(world.Collective(&coll.Call{Kind: coll.Allgather, Send: out, Receive: datatypetest.OnDevice(ints(all)).Slice(0, count)}))
			equal(t, "the gathered data being right", slices.Equal(all, slices.Concat(numbers(0, count), numbers(1, count), numbers(2, count))), true)
		}
	})
}
