package main

import "github.com/highball-mpi/highball/internal/group"

var groups = table[*group.Group]{kind: groupKind, indexBits: objectBits}

func asGroup(name string, h handle) *group.Group {
	if h == MPI_GROUP_EMPTY {
		return new(group.Group)
	}
	return groups.get(name, h).value
}

func putGroup(to *handle, g *group.Group) {
	switch {
	case g == nil:
		*to = MPI_GROUP_NULL
	case g.Size() == 0:
		*to = MPI_GROUP_EMPTY
	default:
		*to = groups.add(g)
	}
}

func asRanges[T integer](name string, a address, length int) []group.Range {
	var ranges []group.Range
	for _, r := range view[[3]T](name, a, length) {
		ranges = append(ranges, group.Range{First: int(r[0]), Last: int(r[1]), Stride: int(r[2])})
	}
	return ranges
}

func mpiGroupFree(h *handle) error {
	if *h != MPI_GROUP_EMPTY { // constructors return it, so programs free it
		groups.remove(groups.get("group", *h))
	}
	*h = MPI_GROUP_NULL
	return nil
}

func mpiGroupSize(g *group.Group) (int, error) { return g.Size(), nil }
func mpiGroupRank(g *group.Group) (int, error) { return g.Rank(process().ID()), nil }

func mpiGroupTranslateRanks(g *group.Group, ranks []int, other *group.Group, out []int32) error {
	translated, err := g.Translate(ranks, other)
	putInts(out, translated)
	return err
}

func mpiGroupCompare(g, other *group.Group) (int, error)        { return int(g.Compare(other)), nil }
func mpiGroupUnion(g, other *group.Group) (*group.Group, error) { return g.Union(other), nil }
func mpiGroupIntersection(g, other *group.Group) (*group.Group, error) {
	return g.Intersection(other), nil
}
func mpiGroupDifference(g, other *group.Group) (*group.Group, error) { return g.Difference(other), nil }

func mpiGroupIncl(g *group.Group, ranks []int) (*group.Group, error) { return g.Include(ranks) }
func mpiGroupExcl(g *group.Group, ranks []int) (*group.Group, error) { return g.Exclude(ranks) }

func mpiGroupRangeIncl(g *group.Group, ranges []group.Range) (*group.Group, error) {
	return g.IncludeRanges(ranges)
}

func mpiGroupRangeExcl(g *group.Group, ranges []group.Range) (*group.Group, error) {
	return g.ExcludeRanges(ranges)
}
