package group

import (
	"errors"
	"math"
	"slices"
	"testing"

	"pgregory.net/rapid"

	"github.com/highball-mpi/highball/internal/mpierr"
)

func TestGroupsAgreeWithLists(t *testing.T) {
	const size = 8
	world := World(size)
	lists := rapid.SliceOfDistinct(rapid.IntRange(0, size-1), rapid.ID)
	rapid.Check(t, func(t *rapid.T) {
		a, b := lists.Draw(t, "a"), lists.Draw(t, "b")
		without := func(x, y []int) []int {
			return slices.DeleteFunc(slices.Clone(x), func(p int) bool { return slices.Contains(y, p) })
		}
		holds := func(g *Group, want []int) {
			if got := slices.Collect(g.Members()); !slices.Equal(got, want) {
				t.Fatalf("members are %v, want %v", got, want)
			}
			for process := range size {
				if rank := slices.Index(want, process); max(g.Rank(process), -1) != rank {
					t.Fatalf("process %d has rank %d in %v", process, g.Rank(process), want)
				}
			}
		}
		ga, _ := world.Include(a)
		gb, _ := world.Include(b)
		rest, _ := world.Exclude(a)
		holds(ga, a)
		holds(rest, without(slices.Collect(world.Members()), a))
		holds(ga.Union(gb), slices.Concat(a, without(b, a)))
		holds(ga.Difference(gb), without(a, b))
		holds(ga.Intersection(gb), without(a, without(a, b)))

		want := Unequal
		if slices.Equal(a, b) {
			want = Identical
		} else if len(a) == len(b) && len(without(a, b)) == 0 {
			want = Similar
		}
		if got := ga.Compare(gb); got != want {
			t.Fatalf("likeness is %d, want %d", got, want)
		}
	})
}

func TestStridedGroupsNeedNoTable(t *testing.T) {
	world := World(10_000)
	column, _ := world.IncludeRanges([]Range{{9_907, 0, -100}})
	odd, _ := world.ExcludeRanges([]Range{{0, 9_999, 2}})
	for _, g := range []*Group{column, odd, column.Intersection(odd)} {
		if g.table != nil || g.Rank(107) == Undefined {
			t.Errorf("a group of %d has a table, or lacks process 107", g.size)
		}
	}
	ranks := []int{0, ProcNull, 99}
	err := column.Translate(ranks, odd)
	if want := []int{4_953, ProcNull, 3}; err != nil || !slices.Equal(ranks, want) {
		t.Errorf("translated to %v, %v; want %v", ranks, err, want)
	}
}

func TestBadRanges(t *testing.T) {
	for class, cases := range map[mpierr.Class][][]Range{
		mpierr.Arg:  {{{0, 3, 0}}, {{3, 0, 1}}, {{0, 3, -1}}},
		mpierr.Rank: {{{0, math.MaxInt, 1}}, {{-1, 2, 1}}, {{0, 2, 1}, {2, 3, 1}}},
	} {
		for _, ranges := range cases {
			if _, err := World(4).IncludeRanges(ranges); !errors.Is(err, class) {
				t.Errorf("%v gives %v, want %s", ranges, err, class.Name())
			}
		}
	}
}

func TestDerivedGroupsKeepTheOwner(t *testing.T) {
	owned := Of(4, 1, 3).OwnedBy(t)
	part, _ := owned.Include([]int{2})
	for i, g := range []*Group{part, owned.Difference(owned), owned.Union(World(2)), Of().Union(owned)} {
		if g.Owner() != t {
			t.Errorf("group %d has the owner %v", i, g.Owner())
		}
	}
}
