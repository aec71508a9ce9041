package main

import "github.com/highball-mpi/highball/internal/comm"

var groups = table[*comm.Group]{kind: groupKind, indexBits: objectBits}

func asGroup(name string, h handle) *comm.Group {
	if h == MPI_GROUP_EMPTY {
		return new(comm.Group)
	}
	return groups.get(name, h).value
}

func putGroup(to *handle, g *comm.Group) {
	switch {
	case g == nil:
		*to = MPI_GROUP_NULL
	case g.Size() == 0:
		*to = MPI_GROUP_EMPTY
	default:
		*to = groups.add(g)
	}
}

func asRanges[T integer](name string, a address, length int) []comm.Range {
	var ranges []comm.Range
	for _, r := range view[[3]T](name, a, length) {
		ranges = append(ranges, comm.Range{First: int(r[0]), Last: int(r[1]), Stride: int(r[2])})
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

func mpiGroupSize(g *comm.Group) (int, error) { return g.Size(), nil }
func mpiGroupRank(g *comm.Group) (int, error) { return g.Rank(process().ID()), nil }

func mpiGroupTranslateRanks(g *comm.Group, ranks []int, other *comm.Group, out []int32) error {
	translated, err := g.Translate(ranks, other)
	putInts(out, translated)
	return err
}

func mpiGroupCompare(g, other *comm.Group) (int, error)       { return int(g.Compare(other)), nil }
func mpiGroupUnion(g, other *comm.Group) (*comm.Group, error) { return g.Union(other), nil }
func mpiGroupIntersection(g, other *comm.Group) (*comm.Group, error) {
	return g.Intersection(other), nil
}
func mpiGroupDifference(g, other *comm.Group) (*comm.Group, error) { return g.Difference(other), nil }

func mpiGroupIncl(g *comm.Group, ranks []int) (*comm.Group, error) { return g.Include(ranks) }
func mpiGroupExcl(g *comm.Group, ranks []int) (*comm.Group, error) { return g.Exclude(ranks) }

func mpiGroupRangeIncl(g *comm.Group, ranges []comm.Range) (*comm.Group, error) {
	return g.IncludeRanges(ranges)
}

func mpiGroupRangeExcl(g *comm.Group, ranges []comm.Range) (*comm.Group, error) {
	return g.ExcludeRanges(ranges)
}
