package group

import "github.com/highball-mpi/highball/internal/mpierr"

// Union returns the members of g, followed by those of other that g lacks.
func (g *Group) Union(other *Group) *Group {
	union := g.empty()
	if g.size == 0 {
		union.owner = other.owner
	}
	for process := range g.Members() {
		union.add(process)
	}
	for process := range other.Members() {
		if !g.Has(process) {
			union.add(process)
		}
	}
	return union
}

// Intersection returns the members of g that are in other, in g's order.
func (g *Group) Intersection(other *Group) *Group { return g.Filter(other.Has) }

// Difference returns the members of g that are not in other, in g's order.
func (g *Group) Difference(other *Group) *Group {
	return g.Filter(func(process int) bool { return !other.Has(process) })
}

// Filter returns the members that pass a test, in g's order.
func (g *Group) Filter(keep func(process int) bool) *Group {
	kept := g.empty()
	for process := range g.Members() {
		if keep(process) {
			kept.add(process)
		}
	}
	return kept
}

// Include returns the members with the given ranks, in that order.
func (g *Group) Include(ranks []int) (*Group, error) {
	picked, seen := g.empty(), g.newRankSet()
	for _, rank := range ranks {
		if err := picked.pick(g, rank, seen); err != nil {
			return nil, err
		}
	}
	return picked, nil
}

// Exclude returns g without the members of the given ranks.
func (g *Group) Exclude(ranks []int) (*Group, error) {
	excluded, err := g.Include(ranks)
	if err != nil {
		return nil, err
	}
	return g.Difference(excluded), nil
}

// A Range is the ranks First, First+Stride and so on, as far as Last. Stride may be negative.
type Range struct{ First, Last, Stride int }

// IncludeRanges returns the members whose ranks are in the ranges, in that order.
func (g *Group) IncludeRanges(ranges []Range) (*Group, error) {
	picked, seen := g.empty(), g.newRankSet()
	for _, r := range ranges {
		if r.Stride == 0 || r.Stride > 0 && r.First > r.Last || r.Stride < 0 && r.First < r.Last {
			return nil, mpierr.New(mpierr.Arg, "a stride of %d does not lead from rank %d to rank %d", r.Stride, r.First, r.Last)
		}
		for step := 0; step == 0 || step <= (r.Last-r.First)/r.Stride; step++ {
			if err := picked.pick(g, r.First+step*r.Stride, seen); err != nil {
				return nil, err
			}
		}
	}
	return picked, nil
}

// ExcludeRanges returns g without the members whose ranks are in the ranges.
func (g *Group) ExcludeRanges(ranges []Range) (*Group, error) {
	excluded, err := g.IncludeRanges(ranges)
	if err != nil {
		return nil, err
	}
	return g.Difference(excluded), nil
}

// A rankSet has a bit for each rank of a group.
type rankSet []uint8

func (g *Group) newRankSet() rankSet { return make(rankSet, (g.size+7)/8) }

// pick adds a member of another group to one that is being built. Its rank must be valid, and not yet seen.
func (g *Group) pick(from *Group, rank int, seen rankSet) error {
	if err := from.CheckRank(rank); err != nil {
		return err
	}
	bit := uint8(1) << (rank % 8)
	if seen[rank/8]&bit != 0 {
		return mpierr.New(mpierr.Rank, "rank %d is listed twice", rank)
	}
	seen[rank/8] |= bit
	g.add(from.Process(rank))
	return nil
}
