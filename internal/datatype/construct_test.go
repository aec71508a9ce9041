package datatype

import (
	"bytes"
	"errors"
	"fmt"
	"math"
	"slices"
	"strings"
	"testing"

	"github.com/highball-mpi/highball/internal/mpierr"
)

func errorOf[T any](_ T, err error) error { return err }

func TestBadArgumentsAreRefused(t *testing.T) {
	one, huge := []int{1}, must(Contiguous(1<<59, Float64))
	darray := func(processes, rank int, distribution Distribution, block int) error {
		return errorOf(Darray(processes, rank, []int{10}, []Distribution{distribution}, []int{block}, []int{2}, OrderC, Int))
	}
	for _, test := range []struct {
		err   error
		class mpierr.Class
		text  string
	}{
		{errorOf(Contiguous(-1, Int)), mpierr.Count, "count -1"},
		{errorOf(Contiguous(1, nil)), mpierr.Type, "null"},
		{errorOf(Contiguous(2, huge)), mpierr.Count, "64 bits"},
		{errorOf(Vector(1, -2, 1, Int)), mpierr.Arg, "length -2"},
		{errorOf(Vector(2, 1, math.MaxInt/2, Int)), mpierr.Count, "64 bits"},
		{errorOf(Vector(1<<40, 1<<40, 0, Byte)), mpierr.Count, "64 bits"},
		{errorOf(Hvector(2, 1, math.MinInt, Int)), mpierr.Count, "64 bits"},
		{errorOf(Indexed([]int{1, -3}, []int{0, 1}, Int)), mpierr.Arg, "block 1"},
		{errorOf(Hindexed(one, []int{}, Int)), mpierr.Arg, "0 displacements"},
		{errorOf(HindexedBlock(1, []int{math.MaxInt}, Int)), mpierr.Count, "64 bits"},
		{errorOf(Struct(one, one, []*Type{nil})), mpierr.Type, "block 0"},
		{errorOf(Resized(Int, math.MaxInt, 1)), mpierr.Count, "64 bits"},
		{errorOf(Subarray(nil, nil, nil, OrderC, Int)), mpierr.Dims, "dimension"},
		{errorOf(Subarray(one, one, one, OrderC, Int)), mpierr.Arg, "from index 1"},
		{errorOf(Subarray(one, one, []int{0}, 0, Int)), mpierr.Arg, "order 0"},
		{errorOf(Subarray([]int{1 << 32, 1 << 32}, []int{1, 1}, []int{0, 0}, OrderC, Int)), mpierr.Count, "64 bits"},
		{darray(3, 0, DistributeBlock, 5), mpierr.Arg, "3 processes"},
		{darray(2, 2, DistributeBlock, 5), mpierr.Rank, "rank 2"},
		{darray(2, 0, DistributeBlock, 4), mpierr.Arg, "do not cover"},
		{darray(2, 0, DistributeCyclic, 0), mpierr.Arg, "block size 0"},
		{darray(2, 0, 0, 1), mpierr.Arg, "not a distribution"},
		{errorOf(PackSize(-1, Int)), mpierr.Count, "count -1"},
		{errorOf(PackSize(2, huge)), mpierr.Count, "64-bit"},
		{errorOf(PackAt(make([]byte, 8), 9, NewBuffer(Int, 0))), mpierr.Arg, "position 9"},
		{errorOf(PackAt(make([]byte, 8), 1, NewBuffer(Int, 2))), mpierr.Truncate, "take 8 bytes"},
		{errorOf(UnpackAt(make([]byte, 8), 5, NewBuffer(Int, 1))), mpierr.Truncate, "has 3"},
		{errorOf(Int.SizeOfElements(math.MaxInt)), mpierr.Count, "64 bits"},
	} {
		if !errors.Is(test.err, test.class) || !strings.Contains(test.err.Error(), test.text) {
			t.Errorf("got %v, want %s with %q", test.err, test.class.Name(), test.text)
		}
	}
}

func TestPredefinedTypesAreDistinct(t *testing.T) {
	names := map[string]bool{}
	for _, typ := range AllPredefined() {
		if names[typ.Name()] || !typ.Predefined() || typ.Uniform() != typ {
			t.Errorf("%v is repeated or ill made", typ)
		}
		names[typ.Name()] = true
	}
	if ValueIndex(Float64, Int) != DoubleInt || ValueIndex(Int, Float64) != nil {
		t.Error("ValueIndex finds the wrong pairs")
	}
}

func TestContentsAreSortedAsTheStandardLists(t *testing.T) {
	lengths, displacements := []int{3, 4}, []int{10, 20}
	for _, test := range []struct {
		typ          *Type
		small, large string // integers, addresses, large counts, types
	}{
		{DoubleInt, "{[] [] [] []}", "{[] [] [] []}"},
		{must(Dup(Int)), "{[] [] [] [MPI_INT]}", "{[] [] [] [MPI_INT]}"},
		{must(Vector(2, 3, 4, Int)), "{[2 3 4] [] [] [MPI_INT]}", "{[] [] [2 3 4] [MPI_INT]}"},
		{must(Hvector(2, 3, 4, Int)), "{[2 3] [4] [] [MPI_INT]}", "{[] [] [2 3 4] [MPI_INT]}"},
		{must(Indexed(lengths, displacements, Int)), "{[2 3 4 10 20] [] [] [MPI_INT]}", "{[] [] [2 3 4 10 20] [MPI_INT]}"},
		{must(HindexedBlock(5, displacements, Int)), "{[2 5] [10 20] [] [MPI_INT]}", "{[] [] [2 5 10 20] [MPI_INT]}"},
		{must(Resized(Int, -1, 9)), "{[] [-1 9] [] [MPI_INT]}", "{[] [] [-1 9] [MPI_INT]}"},
		{
			must(Struct(lengths, displacements, []*Type{Char, Int})),
			"{[2 3 4] [10 20] [] [MPI_CHAR MPI_INT]}", "{[] [] [2 3 4 10 20] [MPI_CHAR MPI_INT]}",
		},
		{
			must(Subarray([]int{9}, []int{4}, []int{2}, OrderC, Int)),
			"{[1 9 4 2 12] [] [] [MPI_INT]}", "{[1 12] [] [9 4 2] [MPI_INT]}",
		},
		{
			must(Darray(2, 0, []int{9}, []Distribution{DistributeCyclic}, []int{3}, []int{2}, OrderC, Int)),
			"{[2 0 1 9 18 3 2 12] [] [] [MPI_INT]}", "{[2 0 1 18 3 2 12] [] [9] [MPI_INT]}",
		},
	} {
		small, large := fmt.Sprint(test.typ.Contents(false)), fmt.Sprint(test.typ.Contents(true))
		for _, large := range []bool{false, true} {
			c := test.typ.Contents(large)
			if got := test.typ.Envelope(large); got != (Envelope{len(c.Integers), len(c.Addresses), len(c.LargeCounts), len(c.Types)}) {
				t.Errorf("%v: the envelope of %v is %v", test.typ, c, got)
			}
		}
		if small != test.small || large != test.large {
			t.Errorf("%v: got %s and %s, want %s and %s", test.typ, small, large, test.small, test.large)
		}
	}
}

func TestRegularTypesBecomeOneSpan(t *testing.T) {
	for want, typ := range map[string]*Type{
		"1 of 32":            must(Struct([]int{2, 3}, []int{0, 8}, []*Type{Int, Float64})),
		"3 of 8":             must(IndexedBlock(1, []int{0, 1, 4, 5, 8, 9}, Int)),
		"1099511627776 of 8": must(Vector(1<<40, 1, 4, Float64)),
		"10000 of 8":         must(Subarray([]int{100, 100, 100}, []int{100, 100, 1}, []int{0, 0, 99}, OrderC, Float64)),
	} {
		if s := typ.layout[0]; s.inner != nil || fmt.Sprint(s.count, " of ", s.size) != want {
			t.Errorf("%v has layout %+v, want %s", typ, s, want)
		}
	}
}

// A type with 2^50 runs can be built, searched and counted only if nothing follows its elements.
func TestCostFollowsTheDescription(t *testing.T) {
	typ := Short
	for range 50 {
		typ = must(Struct([]int{1, 1, 1}, []int{0, typ.Extent() + 2, typ.Extent() + 6}, []*Type{typ, Char, typ}))
	}
	var end int
	typ.VisitRuns(1, typ.Size()-1, 1, func(offset, length int) bool {
		end = offset + length
		return true
	})
	if end != typ.TrueExtent() {
		t.Errorf("the last run ends at %d, want %d", end, typ.TrueExtent())
	}
	if got := typ.ElementsIn(typ.Size() - 2); got != 1<<51-2 {
		t.Errorf("all elements but the last are %d", got)
	}
}

func TestPackAtAdvances(t *testing.T) {
	packed := make([]byte, 5)
	position, err := PackAt(packed, 1, Bytes([]byte{1, 2, 3}))
	if position != 4 || err != nil || !bytes.Equal(packed, []byte{0, 1, 2, 3, 0}) {
		t.Fatalf("packed %v to position %d: %v", packed, position, err)
	}
	got := make([]byte, 3)
	if position, err = UnpackAt(packed, 2, Bytes(got)); position != 5 || err != nil || !bytes.Equal(got, []byte{2, 3, 0}) {
		t.Fatalf("unpacked %v to position %d: %v", got, position, err)
	}
}

// BenchmarkMake times types that were not made lately.
func BenchmarkMake(b *testing.B) {
	c := seeded(1)
	lengths, steps, types := narrowed(c.list(1000, 1, 5)), c.list(1000, 0, 1<<20), slices.Repeat([]*Type{Int, Float64}, 500)
	for name, typ := range map[string]*Type{
		"vector":             must(Vector(1000, 2, 4, Float64)),
		"subarray":           must(Subarray([]int{9, 9, 9}, []int{9, 2, 9}, []int{0, 1, 0}, OrderC, Float64)),
		"struct/3":           must(Struct(lengths[:3], steps[:3], types[:3])),
		"struct/1000":        must(Struct(lengths, steps, types)),
		"hindexed/1000":      must(Hindexed(lengths, steps, Float64)),
		"indexed-block/1000": must(IndexedBlock(2, narrowed(steps), Float64)),
	} {
		b.Run(name, func(b *testing.B) {
			for b.Loop() {
				must(typ.makeAnew())
			}
		})
	}
}
