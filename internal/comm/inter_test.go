package comm_test

import (
	"context"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/highball-mpi/highball/internal/coll"
	"github.com/highball-mpi/highball/internal/comm"
	"github.com/highball-mpi/highball/internal/group"
	"github.com/highball-mpi/highball/internal/mpierr"
	"github.com/highball-mpi/highball/internal/p2p"
	"github.com/highball-mpi/highball/internal/p2p/p2ptest"
	"github.com/highball-mpi/highball/internal/reduce"
	"github.com/highball-mpi/highball/internal/transport/sim"
)

// sides cuts seven ranks into two uneven groups that are in no order, this rank's first.
func sides(world *comm.Comm) (ours, theirs []int) {
	a, b := []int{5, 0, 3, 6, 2}, []int{4, 1}
	if slices.Contains(a, world.Rank()) {
		return a, b
	}
	return b, a
}

// bridge joins the sides, through their last ranks.
func bridge(world *comm.Comm) *comm.Comm {
	ours, theirs := sides(world)
	local := must(world.Create(must(world.Group().Include(ours))))
	if local.Rank() != len(ours)-1 {
		return must(local.CreateIntercomm(len(ours)-1, nil, -9, -9))
	}
	return must(local.CreateIntercomm(len(ours)-1, world, theirs[len(theirs)-1], 3))
}

// joins checks c's groups, and that its collectives and messages reach the remote one.
func joins(t *testing.T, c *comm.Comm, ours, theirs []int) {
	t.Helper()
	id := c.Process().ID()
	equal(t, "the rank", c.Rank(), slices.Index(ours, id))
	equal(t, "the size", c.Size(), len(ours))
	got := make([]int, c.RemoteGroup().Size())
	check(c.Collective(&coll.Call{Kind: coll.Allgather, Send: ints([]int{id}), Receive: ints(got[:1])}))
	if !slices.Equal(got, theirs) {
		t.Errorf("the remote group is %v, want %v", got, theirs)
	}
	var sends []comm.Request
	for to := range theirs {
		sends = append(sends, must(c.Isend(ints([]int{id}), to, to, comm.Synchronous)))
	}
	for range theirs {
		status := must(c.Recv(ints(got[:1]), comm.AnySource, c.Rank()))
		equal(t, "the sender", got[0], theirs[status.Source])
	}
	check(comm.WaitAll(sends, nil))
}

func TestIntercommCreate(t *testing.T) {
	simulate(t, 7, func(world *comm.Comm) {
		wild := must(world.Irecv(ints([]int{0}), comm.AnySource, comm.AnyTag))
		ours, theirs := sides(world)
		inter := bridge(world)
		joins(t, inter, ours, theirs)
		for range 10 { // past the call at which an intracommunicator would use shared memory
			check(inter.Barrier())
		}
		local := must(world.CreateGroup(inter.Group(), 0))
		joins(t, must(local.CreateIntercomm(0, inter, 0, 0)), ours, theirs)
		check(wild.Cancel())
		equal(t, "Cancelled", must(wild.Wait()).Cancelled(), true)
	})
}

func TestCreateWithNoParent(t *testing.T) {
	simulate(t, 7, func(world *comm.Comm) {
		p, handler := world.Process(), &comm.ErrorHandler{Action: comm.Return}
		ours, theirs := sides(world)
		local, remote := must(world.Group().Include(ours)), must(world.Group().Include(theirs))
		for range 2 {
			own := must(p.CreateFromGroup(local, "one tag for both", handler))
			hasMembers(t, own, ours...)
			equal(t, "the handler", own.ErrorHandler(), handler)
		}
		equal(t, "a non-member's communicator", must(p.CreateFromGroup(remote, "", handler)), nil)
		equal(t, "that of an empty group", must(p.CreateIntercommFromGroups(local, 0, new(group.Group), 0, "", handler)), nil)
		refused(t, failure(p.CreateFromGroup(local, strings.Repeat("x", 1025), handler)), mpierr.Arg, "1025")
		refused(t, failure(p.CreateIntercommFromGroups(remote, 0, local, 0, "", handler)), mpierr.Group, "not a member")
		if p.ID() != ours[1] {
			remote = nil
		}
		joins(t, must(p.CreateIntercommFromGroups(local, 1, remote, 1, "bridge", handler)), ours, theirs)
	})
}

func TestIntercommMessagesInEveryManner(t *testing.T) {
	simulate(t, 7, func(world *comm.Comm) {
		inter, id := bridge(world), []int{world.Rank()}
		_, theirs := sides(world)
		peer, got := inter.Rank(), []int{-1}
		if peer >= 2 {
			return
		}
		heard := func(status comm.Status, err error) {
			check(err)
			equal(t, "the source", int(status.Source), peer)
			equal(t, "the message", got[0], theirs[peer])
			got[0] = -1
		}
		heard(inter.Sendrecv(ints(id), peer, 0, ints(got), peer, 0))
		check(inter.SendBuffer().Attach(comm.Attachment{Automatic: true}))
		check(inter.Send(ints(id), peer, 1, comm.Buffered))
		heard(must(inter.Mprobe(context.Background(), peer, 1)).Recv(ints(got)))
		pair := []comm.Request{must(inter.RecvInit(ints(got), peer, 2)), must(inter.SendInit(ints(id), peer, 2, comm.Standard))}
		check(comm.ArrayOf(pair).Start())
		must(pair[1].Wait())
		heard(pair[0].Wait())
		got[0] = id[0]
		heard(inter.SendrecvReplace(ints(got), peer, 3, peer, 3))
		check(inter.Free())
	})
}

func TestIntercommDupAndCompare(t *testing.T) {
	simulate(t, 7, func(world *comm.Comm) {
		ours, theirs := sides(world)
		inter := bridge(world)
		dups, requests := []*comm.Comm{must(inter.Dup())}, []comm.Request(nil)
		for range 3 {
			dup, r, err := inter.Idup()
			check(err)
			dups, requests = append(dups, dup), append(requests, r)
		}
		check(comm.WaitAll(requests, nil))
		for _, dup := range dups {
			joins(t, dup, ours, theirs)
			equal(t, "a duplicate", inter.Compare(dup), group.Congruent)
		}
		equal(t, "one side reversed", inter.Compare(must(inter.Split(0, inter.Rank()*(inter.Size()-3)))), group.Similar)
		equal(t, "its local group", inter.Compare(must(world.Create(inter.Group()))), group.Unequal)
	})
}

func TestIntercommSplitAndCreate(t *testing.T) {
	simulate(t, 7, func(world *comm.Comm) {
		inter := bridge(world)
		colors := []int{1, 1, comm.Undefined, 2, 3, 1, 2}
		switch part := must(inter.Split(colors[world.Rank()], -inter.Rank())); world.Rank() {
		case 0, 5:
			joins(t, part, []int{0, 5}, []int{1})
		case 1:
			joins(t, part, []int{1}, []int{0, 5})
		default:
			equal(t, "the communicator of a color on one side", part, nil)
		}

		ours, theirs := sides(world)
		ours, theirs = []int{ours[1], ours[0]}, []int{theirs[1], theirs[0]}
		g := must(world.Group().Include(ours))
		if part := must(inter.Create(g)); slices.Contains(ours, world.Rank()) {
			joins(t, part, ours, theirs)
		} else {
			equal(t, "a non-member's communicator", part, nil)
		}
		if inter.Size() == 2 {
			g = new(group.Group)
		}
		equal(t, "the communicator with an empty side", must(inter.Create(g)), nil)
	})
}

func TestMerge(t *testing.T) {
	simulate(t, 7, func(world *comm.Comm) {
		inter := bridge(world)
		hasMembers(t, must(inter.Merge(inter.Size() == 2)), 5, 0, 3, 6, 2, 4, 1)
		hasMembers(t, must(inter.Merge(inter.Size() == 5)), 4, 1, 5, 0, 3, 6, 2)
		hasMembers(t, must(inter.Merge(true)), 4, 1, 5, 0, 3, 6, 2)
		refused(t, failure(inter.Merge(world.Rank() == 3)), mpierr.NotSame, "ranks 0 and 2")
	})
}

func TestIntercommMistakes(t *testing.T) {
	simulate(t, 7, func(world *comm.Comm) {
		inter, buf := bridge(world), ints([]int{0})
		beyond := inter.RemoteGroup().Size()
		refused(t, inter.Send(buf, beyond, 0, comm.Standard), mpierr.Rank, "of the remote group")
		refused(t, inter.Collective(&coll.Call{Kind: coll.Bcast, Root: beyond, Receive: buf}), mpierr.Root, "of the remote group")
		refused(t, inter.Collective(&coll.Call{Kind: coll.Scan, Op: reduce.Sum, Send: buf, Receive: buf}), mpierr.Comm, "MPI_Scan")
		refused(t, inter.Collective(&coll.Call{Kind: coll.Allreduce, Op: reduce.Sum, InPlace: true, Receive: buf}), mpierr.Buffer, "in place")
		refused(t, failure(inter.CreateGroup(inter.Group(), 0)), mpierr.Comm, "MPI_Comm_create_group")
		refused(t, failure(inter.Create(world.Group())), mpierr.Group, "not a member")
		refused(t, failure(inter.CreateIntercomm(0, world, 0, 0)), mpierr.Comm, "MPI_Intercomm_create")
		refused(t, failure(world.Merge(true)), mpierr.Comm, "not an intercommunicator")
		refused(t, world.Collective(&coll.Call{Kind: coll.Bcast, Root: comm.Root, Receive: buf}), mpierr.Root, "root with the value of MPI_ROOT")

		// What only the leader can see fails on its whole group.
		refused(t, failure(world.CreateIntercomm(2, world, 7, 0)), mpierr.Rank, "leader")
		refused(t, failure(world.CreateIntercomm(2, world, 3, 0)), mpierr.Rank, "leader")
	})
}

// Both groups take themselves for the root's, so nobody waits, and the mistake shows in the end.
func TestTwoRootsAreAMismatch(t *testing.T) {
	p2ptest.Run(t, 2, 1, func(e *p2p.Engine) {
		p := comm.NewProcess(e, 2, coll.Machine{})
		inter := must(p.Self().CreateIntercomm(0, p.World(), 1-p.ID(), 0))
		call := &coll.Call{Kind: coll.Bcast, Root: comm.Root, Receive: ints(nil)}
		if p.ID() == 1 {
			call.Kind, call.Send = coll.Scatter, ints(nil)
		}
		must(inter.Icollective(call))
		refused(t, p.Finalize(), mpierr.NotSame, "where rank 0 called MPI_Ibcast (root 0): the 1st non-blocking collective on an unnamed intercommunicator")
	})
}

func TestNobodyLeavesAnIntercommBarrierEarly(t *testing.T) {
	for late := range 7 {
		entered := 0
		check(p2ptest.Harsh(uint64(late), 7).Run(func(e *p2p.Engine, clock *sim.Process) {
			inter := bridge(comm.NewProcess(e, 7, coll.Machine{}).World())
			if e.Self() == late {
				clock.Compute(time.Second)
			}
			entered++
			check(inter.Barrier())
			equal(t, "the number that have entered", entered, 7)
		}))
	}
}

// Roots and bystanders run far ahead, while the journal reviews the messages that have come early.
func TestEarlyMessagesOnAnIntercommAreNoMismatch(t *testing.T) {
	simulate(t, 7, func(world *comm.Comm) {
		inter := bridge(world)
		for i := range 300 {
			root, got := i%2, []int{i}
			switch sends := (inter.Size() == 2) == (i/100 == 1); {
			case !sends:
				got[0] = -1
			case root == inter.Rank():
				root = comm.Root
			default:
				root = comm.ProcNull
			}
			check(inter.Collective(&coll.Call{Kind: coll.Bcast, Root: root, Receive: ints(got)}))
			equal(t, "the message", got[0], i)
		}
	})
}
