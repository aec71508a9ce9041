package datatype

import (
	"errors"
	"math"
	"slices"
	"testing"

	"github.com/highball-mpi/highball/internal/mpierr"
)

func TestIrregularBlocksCostLittleMoreThanTheirLists(t *testing.T) {
	const n = 10_000
	c := seeded(1)
	lengths, steps := narrowed(c.list(n, 1, 5)), narrowed(c.list(n, 0, 1<<30))
	for bytesEach, typ := range map[int]*Type{
		4:  must(IndexedBlock(2, steps, DoubleInt)),
		12: must(Indexed(lengths, steps, Float64)),
		20: must(Struct(lengths, steps, slices.Repeat([]*Type{Int, Float64}, n/2))),
	} {
		if got := typ.Footprint() / n; got != bytesEach {
			t.Errorf("a block of %v takes %d bytes, want %d", typ, got, bytesEach)
		}
	}
}

func TestLongListsWithAPatternAreNormalised(t *testing.T) {
	lengths, touching, even := seeded(1).list(100, 1, 5), make([]int, 100), make([]int, 100)
	for i := 1; i < len(lengths); i++ {
		touching[i], even[i] = touching[i-1]+lengths[i-1], 7*i
	}
	if typ := must(Indexed(lengths, touching, Int)); !typ.Dense() {
		t.Errorf("blocks that touch have the layout %+v", typ.layout[0])
	}
	if s := must(IndexedBlock(2, even, Int)).layout[0]; s.inner != nil {
		t.Errorf("evenly spaced blocks have the layout %+v", s)
	}
}

func TestLongListsAreChecked(t *testing.T) {
	c := seeded(1)
	lengths, steps := c.list(100, 1, 5), c.list(100, 0, 1000)
	with := func(list []int, value int) []int { return slices.Replace(slices.Clone(list), 50, 51, value) }
	for i, test := range []struct {
		err   error
		class mpierr.Class
	}{
		{errorOf(Indexed(with(lengths, -1), steps, Int)), mpierr.Arg},
		{errorOf(Struct(with(lengths, -1), steps, slices.Repeat([]*Type{Int}, 100))), mpierr.Arg},
		{errorOf(Indexed(with(lengths, math.MaxInt), steps, Int)), mpierr.Count},
		{errorOf(Indexed(lengths, with(steps, 1<<62), Int)), mpierr.Count},
		{errorOf(Hindexed(lengths, with(steps, math.MaxInt-2), Int)), mpierr.Count},
		{errorOf(HindexedBlock(1, with(steps, math.MinInt), Int)), mpierr.Count},
		{errorOf(IndexedBlock(1<<62, steps, Int)), mpierr.Count},
	} {
		if !errors.Is(test.err, test.class) {
			t.Errorf("case %d: got %v, want %s", i, test.err, test.class.Name())
		}
	}
}
