package datatype

import (
	"errors"
	"math"
	"slices"
	"testing"
	"unsafe"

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

// A table splits a pair of records in two, and their shape must not keep the pair's stride.
func TestARecordRepeatedInPlaceAfterAPair(t *testing.T) {
	const n = 42
	record, memory := must(Indexed([]int{1, 2}, []int{0, 2}, Byte)), make([]byte, 256)
	lengths, offsets, types := make([]int, n), make([]int, n), make([]*Type, n)
	for i := range n {
		lengths[i], offsets[i], types[i] = 1+i%3, 20+4*i, Byte
	}
	lengths[0], offsets[0], types[0] = 1, 0, must(Vector(2, 1, 2, record))
	lengths[n-1], offsets[n-1], types[n-1] = 1, 200, must(Vector(3, 1, 0, record))
	copy(memory[200:], "a.bc")
	b := At(unsafe.Pointer(&memory[0]), 1, must(Struct(lengths, offsets, types)))
	packed := make([]byte, b.Size())
	if b.Pack(packed, 0); string(packed[len(packed)-9:]) != "abcabcabc" {
		t.Errorf("the stream ends in %q", packed[len(packed)-9:])
	}
}
