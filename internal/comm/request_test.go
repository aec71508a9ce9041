package comm_test

import (
	"context"
	"errors"
	"slices"
	"testing"

	"github.com/highball-mpi/highball/internal/comm"
	"github.com/highball-mpi/highball/internal/mpierr"
)

var empty = comm.Status{Source: comm.AnySource, Tag: comm.AnyTag}

// into files each status under its request's index.
func into(statuses []comm.Status) comm.Reporter {
	return func(i int, status comm.Status, _ bool) { statuses[i] = status }
}

func TestNullAndInactiveRequests(t *testing.T) {
	simulate(t, 1, func(world *comm.Comm) {
		for _, requests := range [][]comm.Request{nil, {{}}, {{}, must(world.RecvInit(ints(nil), 0, 0))}} {
			statuses := make([]comm.Status, len(requests))
			equal(t, "TestAll", must(comm.Testing.All(comm.ArrayOf(requests), into(statuses))), true)
			for i := range requests {
				equal(t, "TestAll's status", statuses[i], empty)
				equal(t, "Wait's status", must(requests[i].Wait()), empty)
			}
			index, status, err := comm.WaitAny(requests)
			check(err)
			equal(t, "WaitAny's index", index, comm.Undefined)
			equal(t, "WaitAny's status", status, empty)
			index, _, done, err := comm.Testing.Any(comm.ArrayOf(requests))
			check(err)
			equal(t, "TestAny", done && index == comm.Undefined, true)
			equal(t, "WaitSome", must(comm.Waiting.Some(comm.ArrayOf(requests), into(statuses))), comm.Undefined)
			equal(t, "TestSome", must(comm.Testing.Some(comm.ArrayOf(requests), into(statuses))), comm.Undefined)
		}
	})
}

func TestTestsAndPeeksWithOnePending(t *testing.T) {
	simulate(t, 1, func(world *comm.Comm) {
		requests := []comm.Request{must(world.Irecv(ints(nil), 0, 1)), must(world.Irecv(ints(nil), 0, 2))}
		statuses := make([]comm.Status, 2)
		equal(t, "TestSome", must(comm.Testing.Some(comm.ArrayOf(requests), into(statuses))), 0)
		check(world.Send(ints(nil), 0, 2, comm.Standard))
		check(comm.AwaitAny(context.Background(), requests))

		equal(t, "TestAll", must(comm.Testing.All(comm.ArrayOf(requests), into(statuses))), false)
		equal(t, "PeekSome", must(comm.Peeking.Some(comm.ArrayOf(requests), into(statuses))), 1)
		equal(t, "a request is null too soon", slices.ContainsFunc(requests, comm.Request.IsNull), false)
		equal(t, "WaitSome", must(comm.Waiting.Some(comm.ArrayOf(requests), into(statuses))), 1)
		equal(t, "the tags", [...]int32{statuses[0].Tag, statuses[1].Tag}, [...]int32{0, 2})
		equal(t, "it is null", requests[1].IsNull(), true)
		_, _, done, _ := comm.Testing.Any(comm.ArrayOf(requests))
		equal(t, "TestAny", done, false)
		check(requests[0].Cancel())
		equal(t, "Cancelled", must(requests[0].Wait()).Cancelled(), true)
	})
}

func TestErrorsInStatuses(t *testing.T) {
	simulate(t, 2, func(world *comm.Comm) {
		dup := must(world.Dup())
		if world.Rank() == 0 {
			for tag := range 3 {
				check(dup.Send(ints(make([]int, 1+tag%2)), 1, tag, comm.Standard))
			}
			return
		}
		requests, statuses := make([]comm.Request, 3), make([]comm.Status, 3)
		for tag := range requests {
			requests[tag] = must(dup.Irecv(ints([]int{0}), 0, tag))
		}
		err := comm.WaitAll(requests, into(statuses))
		refused(t, err, mpierr.InStatus, "request 1")
		equal(t, "the cause is kept", errors.Is(err, mpierr.Truncate), true)
		equal(t, "the origin", comm.Origin(err), dup)
		for i, want := range []mpierr.Class{mpierr.Success, mpierr.Truncate, mpierr.Success} {
			equal(t, "the class", mpierr.ClassOf(statuses[i].Err), want)
			equal(t, "null", requests[i].IsNull(), true)
		}
	})
}

func TestStaleCopyCannotTouchALaterOperation(t *testing.T) {
	simulate(t, 1, func(world *comm.Comm) {
		first := must(world.Irecv(ints(nil), comm.ProcNull, 0))
		stale := first
		must(first.Wait())
		later := must(world.Irecv(ints(nil), 0, 0))
		refused(t, stale.Cancel(), mpierr.Request, "already")
		refused(t, stale.Free(), mpierr.Request, "already")
		refused(t, comm.WaitAll([]comm.Request{stale}, nil), mpierr.InStatus, "already")
		refused(t, failure(stale.Wait()), mpierr.Request, "already")
		check(world.Send(ints(nil), 0, 0, comm.Standard))
		equal(t, "Cancelled", must(later.Wait()).Cancelled(), false)
	})
}

func TestWaitAnyIsFairAcrossAlternatingArrays(t *testing.T) {
	simulate(t, 1, func(world *comm.Comm) {
		const size, rounds = 4, 200
		var arrays [2][size]comm.Request
		var served [2][size]int
		for round := range 2 * rounds {
			requests := arrays[round%2][:]
			for i := range requests {
				if requests[i].IsNull() {
					requests[i] = must(world.Irecv(ints(nil), comm.ProcNull, 0))
				}
			}
			index, _, err := comm.WaitAny(requests)
			check(err)
			served[round%2][index]++
		}
		if least := min(slices.Min(served[0][:]), slices.Min(served[1][:])); least < rounds/size*9/10 {
			t.Errorf("requests were served %v times", served)
		}
	})
}

func TestFinalizeDeliversFreedSends(t *testing.T) {
	simulate(t, 2, func(world *comm.Comm) {
		data := slices.Repeat([]int{7}, 5000)
		if world.Rank() == 0 {
			r := must(world.Isend(ints(data), 1, 0, comm.Standard))
			check(r.Free())
			equal(t, "null", r.IsNull(), true)
			return
		}
		got := make([]int, len(data))
		must(world.Recv(ints(got), 0, 0))
		equal(t, "the data came", slices.Equal(got, data), true)
	})
}

func TestPersistentRequestsInEveryMode(t *testing.T) {
	simulate(t, 2, func(world *comm.Comm) {
		check(world.Process().SendBuffer().Attach(comm.Attachment{Automatic: true}))
		for _, mode := range []comm.Mode{comm.Standard, comm.Synchronous, comm.Buffered} {
			out, in, peer := []int{0}, []int{0}, 1-world.Rank()
			requests := []comm.Request{must(world.RecvInit(ints(in), peer, 0)), must(world.SendInit(ints(out), peer, 0, mode))}
			for round := range 4 {
				out[0] = 10*round + world.Rank()
				check(comm.ArrayOf(requests).Start())
				refused(t, requests[0].Start(), mpierr.Request, "still active")
				check(comm.WaitAll(requests, nil))
				equal(t, "the message", in[0], 10*round+peer)
			}
			check(requests[0].Free())
			refused(t, requests[0].Start(), mpierr.Request, "null")
		}
	})
}

func TestWaitAnyBeginsWithTheFirst(t *testing.T) {
	simulate(t, 1, func(world *comm.Comm) {
		for range 3 {
			requests := make([]comm.Request, 6)
			for i := range requests {
				requests[i] = must(world.Irecv(ints(nil), comm.ProcNull, 0))
			}
			for want := range requests {
				index, _, err := comm.WaitAny(requests)
				check(err)
				equal(t, "the index", index, want)
			}
		}
	})
}

func TestAnAbandonedDuplicateIsForgotten(t *testing.T) {
	simulate(t, 3, func(world *comm.Comm) {
		dup, r, err := world.Idup()
		check(err)
		check(dup.Abandon())
		must(r.Wait())
		if err := dup.Free(); err == nil {
			t.Error("the duplicate is still there to free")
		}
	})
}
