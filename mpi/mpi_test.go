package mpi_test

import (
	"context"
	"errors"
	"reflect"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/highball-mpi/highball/mpi"
	"github.com/highball-mpi/highball/mpi/mpitest"
)

func check(err error) {
	if err != nil {
		panic(err)
	}
}

func must[T any](value T, err error) T {
	check(err)
	return value
}

func failure[T any](_ T, err error) error { return err }

func equal[T any](t *testing.T, what string, got, want T) {
	t.Helper()
	if !reflect.DeepEqual(got, want) {
		t.Errorf("%s is %v, want %v", what, got, want)
	}
}

func refused(t *testing.T, err, class error, mention string) {
	t.Helper()
	if !errors.Is(err, class) || !strings.Contains(err.Error(), mention) {
		t.Errorf("got error %q, want %q with a mention of %q", err, class, mention)
	}
}

func echo[T any](t *testing.T, c *mpi.Comm, data ...T) {
	t.Helper()
	got := make([]T, len(data)+1)
	status := must(mpi.Sendrecv(c, data, 1-c.Rank(), 3, got, 1-c.Rank(), mpi.AnyTag))
	equal(t, "the status", status, mpi.Status{Source: 1 - c.Rank(), Tag: 3, Count: len(data)})
	equal(t, "the data", got[:len(data)], append([]T{}, data...))
}

func TestElementTypes(t *testing.T) {
	type celsius float32
	type padded struct {
		flag  bool
		inner [2]struct{ z complex128 }
	}
	type endsEmpty struct { // its size is no multiple of its one scalar's
		z complex128
		_ struct{}
	}
	mpitest.Run(t, 2, func(world *mpi.Comm) error {
		echo[int](t, world)
		echo(t, world, endsEmpty{z: 1}, endsEmpty{z: 2}, endsEmpty{z: 3i})
		echo(t, world, true, false)
		echo(t, world, celsius(21.5))
		echo(t, world, [3]int16{1, 2, 3}, [3]int16{4, 5, 6})
		echo(t, world, padded{true, [2]struct{ z complex128 }{{1i}, {2}}}, padded{})
		echo(t, world, slices.Repeat([]uint16{1, 2, 3}, 300_000)...)
		return nil
	})
}

func TestMistakes(t *testing.T) {
	type mixed struct {
		A int
		B float64
	}
	mpitest.Run(t, 2, func(world *mpi.Comm) error {
		four := make([]int, 4)
		refused(t, mpi.Send(world, four, 5, 0), mpi.ErrRank, "mpi.Send at mpi_test.go:")
		refused(t, failure(world.Split(-2, 0)), mpi.ErrArg, "mpi.(*Comm).Split at mpi_test.go:")
		refused(t, mpi.Send(world, []string{"a"}, 0, 0), mpi.ErrType, "mpigob")
		refused(t, mpi.Bcast(world, []struct{ P [1]*int }{}, 0), mpi.ErrType, "*int")
		refused(t, failure(mpi.Irecv(world, []struct{}{}, 0, 0)), mpi.ErrType, "has 0")
		refused(t, mpi.Allreduce(world, four[:3], four[1:], mpi.Sum), mpi.ErrBuffer, "overlap")
		refused(t, mpi.Allreduce(world, four[:1], four[1:], mpi.Sum), mpi.ErrCount, "recv has 3")
		refused(t, mpi.Allreduce(world, four, four, mpi.Op{}), mpi.ErrOp, "no operation")
		refused(t, failure(mpi.AllreduceValue(world, 1.5, mpi.BitOr)), mpi.ErrOp, "")
		refused(t, failure(mpi.AllreduceValue(world, mixed{}, mpi.Sum)), mpi.ErrOp, "OpFunc")
		refused(t, mpi.Scan(world, four, four, mpi.OpFunc(func(a, _ uint) uint { return a })), mpi.ErrOp, "uint")
		refused(t, mpi.Allgather(world, []int{1}, four), mpi.ErrCount, "needs 2")
		refused(t, mpi.Alltoall(world, four[:3], four[:3]), mpi.ErrCount, "equally")
		refused(t, failure(mpi.Gatherv(world, four, 2)), mpi.ErrRoot, "root 2")
		refused(t, failure(mpi.Iallgatherv(world, []int{1}, four, []int{1, 1})), mpi.ErrCount, "add up to 2")
		refused(t, mpi.Strided(four, 3, 1, 2).Send(world, 0, 0), mpi.ErrCount, "spans 5")
		refused(t, mpi.Strided(four, 2, 1, -1).Err(), mpi.ErrArg, "-1")
		refused(t, mpi.Subarray(four, []int{2, 3}, []int{0, 0}, []int{1, 1}).Err(), mpi.ErrCount, "spans 6")
		refused(t, mpi.Subarray(four, []int{2, 2}, []int{1, 1}, []int{1, 2}).Err(), mpi.ErrArg, "")
		refused(t, mpi.View{}.Send(world, 0, 0), mpi.ErrArg, "zero View")

		check(mpi.Bsend(world, make([]byte, 11), world.Rank(), 0))
		refused(t, failure(mpi.Recv(world, four, world.Rank(), 0)), mpi.ErrType, "11 bytes")

		var batch mpi.Batch
		batch.Add(mpi.Irecv(world, four, world.Rank(), 1))
		batch.Add(mpi.Isend(world, []int{1}, world.Rank(), -1))
		refused(t, batch.Wait(), mpi.ErrTag, "mpi.Isend")
		batch.Add(mpi.Isend(world, []int{1}, world.Rank(), 1))
		return batch.Wait()
	})
}

func TestUseAfterWait(t *testing.T) {
	mpitest.Run(t, 1, func(world *mpi.Comm) error {
		r := must(mpi.Irecv(world, []int{0, 0, 0}, 0, 0))
		stale := r
		check(mpi.Ssend(world, []int{1, 2}, 0, 0))
		equal(t, "the count", must(r.Wait()).Count, 2)
		equal(t, "the count of a second wait", must(r.Wait()).Count, 0)
		later := must(mpi.Irecv(world, []int{0}, 0, 0))
		refused(t, failure(stale.Wait()), mpi.ErrRequest, "already")
		check(later.Cancel())
		equal(t, "Cancelled", must(later.Wait()).Cancelled, true)
		return nil
	})
}

func TestACopyOfAShortSendsRequestGoesStale(t *testing.T) {
	mpitest.Run(t, 2, func(world *mpi.Comm) error {
		peer := 1 - world.Rank()
		first, second := must(mpi.Isend(world, []int{1}, peer, 0)), must(mpi.Isend(world, []int{2}, peer, 0))
		stale := first
		must(first.Wait())
		refused(t, failure(stale.Wait()), mpi.ErrRequest, "already")
		refused(t, mpi.WaitAll(second, second), mpi.ErrRequest, "already")
		must(mpi.Recv(world, []int{0}, peer, 0))
		return failure(mpi.Recv(world, []int{0}, peer, 0))
	})
}

func TestContextsEndWaitsAndLoseNothing(t *testing.T) {
	mpitest.Run(t, 1, func(world *mpi.Comm) error {
		got := []int{0}
		requests := []mpi.Request{{}, must(mpi.Irecv(world, got, 0, 1))}
		for _, wait := range []func(context.Context) error{
			func(ctx context.Context) error { return failure(requests[1].WaitContext(ctx)) },
			func(ctx context.Context) error { _, _, err := mpi.WaitAny(ctx, requests); return err },
			func(ctx context.Context) error { return failure(mpi.RecvContext(ctx, world, []int{0}, 0, 2)) },
			func(ctx context.Context) error { return failure(world.Probe(ctx, 0, 2)) },
			func(ctx context.Context) error { return failure(world.Mprobe(ctx, 0, 2)) },
		} {
			ctx, cancel := context.WithCancel(t.Context())
			go cancel()
			refused(t, wait(ctx), context.Canceled, "mpi_test.go")
		}
		check(mpi.Bsend(world, []int{5}, 0, 2))
		check(mpi.Send(world, []int{6}, 0, 1))
		index, status, err := mpi.WaitAny(t.Context(), requests)
		check(err)
		equal(t, "index, count and value", []int{index, status.Count, got[0]}, []int{1, 1, 6})
		must(mpi.RecvContext(t.Context(), world, got, 0, 2))
		equal(t, "the other message", got[0], 5)
		return nil
	})
}

func TestManyGoroutinesAtOnce(t *testing.T) {
	mpitest.Run(t, 2, func(world *mpi.Comm) error {
		var workers sync.WaitGroup
		for worker := range 6 {
			own, peer := must(world.Dup()), 1-world.Rank()
			workers.Go(func() {
				for round := range 40 {
					data := slices.Repeat([]int{round}, 1+round*worker*100)
					sent := must(mpi.Isend(world, data, peer, worker))
					got, _, err := mpi.RecvAlloc[int](world, peer, worker)
					check(errors.Join(err, failure(sent.Wait())))
					equal(t, "the message is intact", slices.Equal(got, data), true)
					equal(t, "the sum", must(mpi.AllreduceValue(own, worker, mpi.Sum)), 2*worker)
				}
			})
		}
		workers.Wait()
		return nil
	})
}

func TestPersistentViews(t *testing.T) {
	mpitest.Run(t, 2, func(world *mpi.Comm) error {
		matrix, peer := make([]int, 6), 1-world.Rank()
		requests := []mpi.Request{
			must(mpi.Strided(matrix[1:], 3, 1, 2).RecvInit(world, peer, 0)),
			must(mpi.Strided(matrix, 3, 1, 2).SendInit(world, peer, 0)),
		}
		for round := range 3 {
			matrix[0], matrix[2], matrix[4] = round, world.Rank(), 9
			check(mpi.StartAll(requests...))
			equal(t, "the count", must(requests[0].Wait()).Count, 3)
			check(mpi.WaitAll(requests...))
			equal(t, "the matrix", matrix, []int{round, round, world.Rank(), peer, 9, 9})
		}
		return nil
	})
}

func TestGroups(t *testing.T) {
	mpitest.Run(t, 4, func(world *mpi.Comm) error {
		odd := must(world.Group().Range(3, 0, -2))
		equal(t, "the ranks", must(world.Group().Translate(odd, 0, 1, 3)), []int{mpi.Undefined, 1, 0})
		equal(t, "the likeness", odd.Compare(must(world.Group().Exclude(0, 2))), mpi.Similar)
		equal(t, "the empty group", odd.Intersection(mpi.Group{}).Size(), 0)
		part := must(world.Create(odd))
		equal(t, "membership", part != nil, world.Rank()%2 == 1)
		if part != nil {
			equal(t, "the members", must(mpi.Allgatherv(part, []int{world.Rank()})), [][]int{{3}, {1}})
		}
		return nil
	})
}
