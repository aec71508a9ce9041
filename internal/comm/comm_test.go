package comm_test

import (
	"errors"
	"slices"
	"strings"
	"testing"
	"unsafe"

	"github.com/highball-mpi/highball/internal/coll"
	"github.com/highball-mpi/highball/internal/comm"
	"github.com/highball-mpi/highball/internal/datatype"
	"github.com/highball-mpi/highball/internal/group"
	"github.com/highball-mpi/highball/internal/mpierr"
	"github.com/highball-mpi/highball/internal/p2p"
	"github.com/highball-mpi/highball/internal/p2p/p2ptest"
	"github.com/highball-mpi/highball/internal/reduce"
)

// simulate runs body on every rank of a simulated job, under several seeds.
func simulate(t *testing.T, ranks int, body func(world *comm.Comm)) {
	t.Helper()
	for seed := range uint64(12) {
		p2ptest.Run(t, ranks, seed, func(e *p2p.Engine) {
			p := comm.NewProcess(e, ranks, coll.Machine{})
			body(p.World())
			check(p.Finalize())
		})
	}
}

func check(err error) {
	if err != nil {
		panic(err)
	}
}

func must[T any](value T, err error) T {
	check(err)
	return value
}

func ints(s []int) datatype.Buffer {
	return datatype.At(unsafe.Pointer(unsafe.SliceData(s)), len(s), datatype.Int64)
}

func equal[T comparable](t *testing.T, what string, got, want T) {
	t.Helper()
	if got != want {
		t.Errorf("%s is %v, want %v", what, got, want)
	}
}

func refused(t *testing.T, err error, class mpierr.Class, mention string) {
	t.Helper()
	if mpierr.ClassOf(err) != class || !strings.Contains(err.Error(), mention) {
		t.Errorf("got error %q, want an %s that mentions %q", err, class.Name(), mention)
	}
}

func failure[T any](_ T, err error) error { return err }

// worldRanks asks every member of c for its rank in the world.
func worldRanks(c *comm.Comm) []int {
	all := make([]int, c.Size())
	check(c.Collective(&coll.Call{Kind: coll.Allgather, Send: ints([]int{c.Process().ID()}), Receive: ints(all[:1])}))
	return all
}

func hasMembers(t *testing.T, c *comm.Comm, want ...int) {
	t.Helper()
	if got := worldRanks(c); !slices.Equal(got, want) {
		t.Errorf("the members are %v, want %v", got, want)
	}
}

func TestSplitOrdersByKeyThenRank(t *testing.T) {
	simulate(t, 6, func(world *comm.Comm) {
		colors, keys := []int{7, 1, 7, comm.Undefined, 7, 1}, []int{5, 0, -1, 0, 5, 0}
		part := must(world.Split(colors[world.Rank()], keys[world.Rank()]))
		switch colors[world.Rank()] {
		case 7:
			hasMembers(t, part, 2, 0, 4)
			hasMembers(t, must(part.Split(0, -part.Rank())), 4, 0, 2)
		case 1:
			hasMembers(t, part, 1, 5)
		default:
			equal(t, "the communicator of no color", part, nil)
		}
	})
}

func TestCreateWithDisjointGroups(t *testing.T) {
	simulate(t, 7, func(world *comm.Comm) {
		ranks := []int{6, 0, 3, 1, 5}
		if !slices.Contains(ranks, world.Rank()) {
			ranks = []int{4}
		}
		group := must(world.Group().Include(ranks))
		created := must(world.Create(group))
		if world.Rank() == 2 {
			equal(t, "a non-member's communicator", created, nil)
			return
		}
		hasMembers(t, created, ranks...)
		hasMembers(t, must(world.CreateGroup(group, 9)), ranks...)
		refused(t, failure(created.Create(world.Group())), mpierr.Group, "not a member")
	})
}

func TestCreateGroupLeavesWildcardReceivesAlone(t *testing.T) {
	simulate(t, 3, func(world *comm.Comm) {
		r := must(world.Irecv(ints([]int{0}), comm.AnySource, comm.AnyTag))
		hasMembers(t, must(world.CreateGroup(world.Group(), 0)), 0, 1, 2)
		check(r.Cancel())
		equal(t, "Cancelled", must(r.Wait()).Cancelled(), true)
	})
}

func TestOverlappingIdupsKeepMessagesApart(t *testing.T) {
	simulate(t, 3, func(world *comm.Comm) {
		var dups []*comm.Comm
		var requests []comm.Request
		for range 10 {
			dup, r, err := world.Idup()
			check(err)
			dups, requests = append(dups, dup), append(requests, r)
		}
		check(comm.WaitAll(requests, nil))
		for i, dup := range dups {
			requests[i] = must(dup.Isend(ints([]int{i}), (world.Rank()+1)%3, 0, comm.Standard))
		}
		for i, dup := range slices.Backward(dups) {
			got := []int{-1}
			must(dup.Recv(ints(got), comm.AnySource, comm.AnyTag))
			equal(t, "the message", got[0], i)
		}
		check(comm.WaitAll(requests, nil))
	})
}

func TestCompareAndInheritance(t *testing.T) {
	simulate(t, 3, func(world *comm.Comm) {
		equal(t, "the first action", world.ErrorHandler().Action, comm.Fatal)
		handler := &comm.ErrorHandler{Action: comm.Return}
		world.SetErrorHandler(handler)
		dup := must(world.Dup())
		equal(t, "the handler", dup.ErrorHandler(), handler)
		equal(t, "the name", dup.Name(), "")
		equal(t, "world to itself", world.Compare(world), group.Identical)
		equal(t, "world to its dup", world.Compare(dup), group.Congruent)
		equal(t, "world to its reverse", world.Compare(must(world.Split(0, -world.Rank()))), group.Similar)
		equal(t, "world to self", world.Compare(world.Process().Self()), group.Unequal)
	})
}

func TestFreeWithOperationsPending(t *testing.T) {
	simulate(t, 2, func(world *comm.Comm) {
		dup, got := must(world.Dup()), []int{0}
		requests := []comm.Request{
			must(dup.Irecv(ints(got), 1-world.Rank(), 0)),
			must(dup.Isend(ints([]int{42}), 1-world.Rank(), 0, comm.Synchronous)),
			must(dup.Icollective(&coll.Call{Kind: coll.Barrier})),
		}
		check(dup.Free())
		check(comm.WaitAll(requests, nil))
		equal(t, "the message", got[0], 42)
		refused(t, dup.Send(ints(got), 0, 0, comm.Standard), mpierr.Comm, "freed")
		refused(t, failure(dup.Recv(ints(got), comm.AnySource, 0)), mpierr.Comm, "freed")
		refused(t, dup.Free(), mpierr.Comm, "freed")
	})
}

func TestPersistentCollective(t *testing.T) {
	simulate(t, 3, func(world *comm.Comm) {
		sum := []int{0}
		r := must(world.CollectiveInit(&coll.Call{Kind: coll.Allreduce, InPlace: true, Op: reduce.Sum, Receive: ints(sum)}))
		for round := range 3 {
			sum[0] = round * world.Rank()
			check(r.Start())
			must(r.Wait())
			equal(t, "the sum", sum[0], 3*round)
		}
	})
}

func TestMistakesNameTheirValue(t *testing.T) {
	simulate(t, 2, func(world *comm.Comm) {
		buf := ints([]int{0})
		refused(t, world.Send(buf, 2, 0, comm.Standard), mpierr.Rank, "destination 2 is not a rank of MPI_COMM_WORLD")
		refused(t, world.Send(buf, comm.AnySource, 0, comm.Standard), mpierr.Rank, "MPI_ANY_SOURCE")
		refused(t, world.Send(buf, comm.ProcNull, comm.AnyTag, comm.Standard), mpierr.Tag, "MPI_ANY_TAG")
		refused(t, failure(world.Isend(buf, 0, comm.MaxTag+1, comm.Standard)), mpierr.Tag, "2147483648")
		refused(t, failure(world.Irecv(buf, -7, 0)), mpierr.Rank, "source -7")
		refused(t, failure(world.Sendrecv(buf, 0, 0, buf, 0, -1)), mpierr.Tag, "-1")
		refused(t, failure(world.Split(-5, 0)), mpierr.Arg, "-5")
		refused(t, world.Free(), mpierr.Comm, "predefined")
		refused(t, world.Collective(&coll.Call{Kind: coll.Bcast, Root: 9, Receive: buf}), mpierr.Root, "root 9")
		refused(t, world.Collective(&coll.Call{Kind: coll.Gather, Root: 1 - world.Rank(), InPlace: true}), mpierr.Buffer, "in place")
		refused(t, world.Collective(&coll.Call{Kind: coll.Scan, Op: reduce.Replace, Send: buf, Receive: buf}), mpierr.Op, "MPI_REPLACE")
		refused(t, world.Collective(&coll.Call{Kind: coll.Allgatherv, ReceiveLayout: &coll.Layout{
			Counts: []int{1, -4}, Displacements: []int{0, 1},
		}}), mpierr.Count, "-4")
	})
}

func TestUseAfterFinalize(t *testing.T) {
	p2ptest.Run(t, 1, 0, func(e *p2p.Engine) {
		p := comm.NewProcess(e, 1, coll.Machine{})
		r := must(p.World().Irecv(ints(nil), 0, 0))
		check(p.Finalize())
		for _, err := range []error{p.Finalize(), p.World().Barrier(), failure(r.Wait()), p.Self().Send(ints(nil), 0, 0, comm.Standard)} {
			equal(t, "refusal", errors.Is(err, mpierr.Other), true)
		}
	})
}
