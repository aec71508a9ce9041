package mpi_test

import (
	"testing"

	"github.com/highball-mpi/highball/mpi"
	"github.com/highball-mpi/highball/mpi/mpitest"
)

func TestIndexedViews(t *testing.T) {
	mpitest.Run(t, 2, func(world *mpi.Comm) error {
		peer, mine := 1-world.Rank(), 10*world.Rank()
		data, got := []int{mine, mine + 1, mine + 2, mine + 3, mine + 4, mine + 5}, make([]int, 5)
		status := must(mpi.Indexed(data, []int{4, 1}, 2).Sendrecv(world, peer, 0, mpi.ViewOf(got), peer, 0))
		equal(t, "the count", status.Count, 4)
		equal(t, "the elements", got, []int{10*peer + 4, 10*peer + 5, 10*peer + 1, 10*peer + 2, 0})

		refused(t, mpi.Indexed(data, []int{2, 5}, 2).Err(), mpi.ErrCount, "spans 7")
		refused(t, mpi.Indexed(data, []int{2, -1}, 1).Err(), mpi.ErrArg, "index -1")
		refused(t, mpi.Indexed(data, []int{2}, -1).Err(), mpi.ErrArg, "length -1")
		refused(t, mpi.Indexed(data, []int{1 << 62}, 1).Err(), mpi.ErrCount, "64 bits")
		refused(t, failure(mpi.ViewOf(got).Sendrecv(world, peer, 0, mpi.View{}, peer, 0)), mpi.ErrArg, "zero View")
		return mpi.Indexed(data, nil, 1).Err()
	})
}

func TestAViewIsExchangedWithItself(t *testing.T) {
	mpitest.Run(t, 2, func(world *mpi.Comm) error {
		const n = 1 << 17 // too long to be sent at once
		peer, data, want := 1-world.Rank(), make([]int, 2*n), make([]int, 2*n)
		for i := range n {
			data[2*i], want[2*i] = i+n*world.Rank(), i+n*peer
		}
		must(mpi.Strided(data, n, 1, 2).Sendrecv(world, peer, 0, mpi.Strided(data, n, 1, 2), peer, 0))
		equal(t, "the elements", data, want)
		return nil
	})
}

type tag struct{ Serial int32 }

type particle struct {
	Name string
	tag
	Position [2]float64
	*point
}

func TestViewsOfFields(t *testing.T) {
	mpitest.Run(t, 2, func(world *mpi.Comm) error {
		peer := 1 - world.Rank()
		out, in := []particle{{"out", tag{7}, [2]float64{1, 2}, nil}, {"out", tag{8}, [2]float64{3, 4}, nil}}, []particle{{Name: "in"}, {}, {}}
		status := must(mpi.Fields(out, "Position", "Serial").Sendrecv(world, peer, 0, mpi.Fields(in, "Position", "Serial"), peer, 0))
		equal(t, "the count", status.Count, 2)
		equal(t, "the particles", in, []particle{{"in", tag{7}, [2]float64{1, 2}, nil}, {"", tag{8}, [2]float64{3, 4}, nil}, {}})
		ids := make([]int32, 2)
		must(mpi.Fields(out, "Serial").Sendrecv(world, peer, 0, mpi.ViewOf(ids), peer, 0))
		equal(t, "one field", ids, []int32{7, 8})

		refused(t, mpi.Fields(out, "Mass").Err(), mpi.ErrArg, `no field named "Mass"`)
		refused(t, mpi.Fields(out, "X").Err(), mpi.ErrArg, `no field named "X"`) // it lies behind a pointer
		refused(t, mpi.Fields(out, "Serial", "Serial").Err(), mpi.ErrArg, "twice")
		refused(t, mpi.Fields(out, "Name").Err(), mpi.ErrType, "mpigob")
		refused(t, mpi.Fields(out).Err(), mpi.ErrArg, "at least one")
		refused(t, mpi.Fields(ids, "Serial").Err(), mpi.ErrArg, "int32")
		return nil
	})
}

func TestViewsArePackedOneAfterAnother(t *testing.T) {
	packed := must(mpi.Strided([]int16{1, 0, 2}, 2, 1, 2).Pack([]byte{9}))
	packed = must(mpi.ViewOf([]byte{3}).Pack(packed))
	equal(t, "the bytes", packed, []byte{9, 1, 0, 2, 0, 3})

	got := make([]int16, 3)
	equal(t, "the rest", must(mpi.Indexed(got, []int{2, 0}, 1).Unpack(packed[1:])), []byte{3})
	refused(t, failure(mpi.ViewOf(got).Unpack(packed[1:])), mpi.ErrTruncate, "has 5")
	equal(t, "the elements", got, []int16{2, 0, 1})
	refused(t, failure(mpi.View{}.Pack(nil)), mpi.ErrArg, "zero View")
	refused(t, failure(mpi.View{}.Unpack(nil)), mpi.ErrArg, "zero View")
}

func TestRemakingAViewAllocatesNothing(t *testing.T) {
	data := make([]float64, 16)
	for name, remake := range map[string]func(){
		"Strided":  func() { check(mpi.Strided(data, 4, 2, 4).Err()) },
		"Subarray": func() { check(mpi.Subarray(data, []int{4, 4}, []int{1, 1}, []int{2, 2}).Err()) },
		"Indexed":  func() { check(mpi.Indexed(data, []int{7, 1, 3}, 2).Err()) },
	} {
		if allocations := testing.AllocsPerRun(10, remake); allocations != 0 {
			t.Errorf("%s allocates %v times", name, allocations)
		}
	}
}
