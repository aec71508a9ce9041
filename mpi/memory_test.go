package mpi_test

import (
	"testing"

	"github.com/highball-mpi/highball/mpi"
	"github.com/highball-mpi/highball/mpi/mpitest"
)

func TestAllocatedSlices(t *testing.T) {
	mpitest.Run(t, 2, func(world *mpi.Comm) error {
		const n = 1 << 15
		peer := 1 - world.Rank()
		for round := range 20 {
			out, in, want := must(mpi.Alloc[int](world, n)), must(mpi.Alloc[int](world, n)), make([]int, n)
			equal(t, "a new slice", in, want)
			for i := range n {
				out[i], want[i] = round+i*world.Rank(), round+i*peer
			}
			must(mpi.Sendrecv(world, out, peer, 0, in, peer, 0))
			equal(t, "the message", in, want)
			check(mpi.Free(world, out))
			check(mpi.Free(world, in))
		}
		refused(t, failure(mpi.Alloc[int](world, -1)), mpi.ErrCount, "-1 elements")
		refused(t, failure(mpi.Alloc[*int](world, 1)), mpi.ErrType, "*int")
		return mpi.Free(world, must(mpi.Alloc[int](world, 0)))
	})
}
