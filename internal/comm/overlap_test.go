package comm_test

import (
	"testing"

	"github.com/highball-mpi/highball/internal/coll"
	"github.com/highball-mpi/highball/internal/comm"
	"github.com/highball-mpi/highball/internal/mpierr"
	"github.com/highball-mpi/highball/internal/reduce"
)

func TestOneAddressIsRefusedOnlyWhereDataWouldBeOverwritten(t *testing.T) {
	simulate(t, 2, func(world *comm.Comm) {
		one := ints(make([]int, 4)).Slice(0, 1)
		at := func(displacements ...int) *coll.Layout {
			return &coll.Layout{Counts: []int{1, 1}, Displacements: displacements}
		}
		for _, call := range []coll.Call{
			{Kind: coll.Allreduce, Op: reduce.Sum}, {Kind: coll.Alltoall}, {Kind: coll.Alltoallv, SendLayout: at(0, 1), ReceiveLayout: at(0, 1)},
		} {
			call.Send, call.Receive = one, one
			refused(t, world.Collective(&call), mpierr.Buffer, "pass MPI_IN_PLACE")
		}
		check(world.Collective(&coll.Call{Kind: coll.Alltoallv, Send: one, Receive: one, SendLayout: at(0, 1), ReceiveLayout: at(2, 3)}))
		check(world.Collective(&coll.Call{Kind: coll.Reduce, Op: reduce.Sum, Send: one, Receive: one, InPlace: world.Rank() == 0}))
		refused(t, comm.ReduceLocal(one, one, reduce.Sum), mpierr.Buffer, "are the same")
	})
}

func TestSlicesAreApartOrInPlace(t *testing.T) {
	simulate(t, 1, func(world *comm.Comm) {
		memory := make([]byte, 12)
		call, whole := &coll.Call{Kind: coll.Allgather}, memory[:8]
		equal(t, "whether neighbours overlap", comm.Overlap(memory[8:], whole), false)
		equal(t, "whether an empty part overlaps", comm.Overlap(memory[4:4], whole), false)
		check(world.FindInPlace(call, memory[4:8], whole, 4))
		equal(t, "in place", call.InPlace, true)
		refused(t, world.FindInPlace(call, memory[7:11], whole, 4), mpierr.Buffer, "not as working in place requires")
		refused(t, world.FindInPlace(call, whole, whole, comm.NeverInPlace), mpierr.Buffer, "overlap")
		refused(t, world.FindInPlace(&coll.Call{Kind: coll.NeighborAlltoall}, whole, whole, 0), mpierr.Buffer, "a neighbour collective")
	})
}
