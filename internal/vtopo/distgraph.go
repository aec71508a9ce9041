package vtopo

import (
	"cmp"
	"slices"

	"github.com/highball-mpi/highball/internal/group"
	"github.com/highball-mpi/highball/internal/mpierr"
)

// An Adjacency is the edges of a distributed graph at one rank, which is all that it holds of it.
type Adjacency struct {
	Sources, Destinations             []int
	SourceWeights, DestinationWeights []int // only if Weighted
	Weighted                          bool
}

// An Edge leads from one rank to another.
type Edge struct{ Source, Destination, Weight int }

// NewDistGraph returns a rank's topology in a distributed graph, given the sum of all ranks' Checksums.
func NewDistGraph(a Adjacency, sum uint64) *Topology {
	for _, list := range []*[]int{&a.Sources, &a.Destinations, &a.SourceWeights, &a.DestinationWeights} {
		*list = slices.Clone(*list)
	}
	t := &Topology{Kind: DistGraphKind, Adjacency: &a, Sources: a.Sources, Destinations: a.Destinations}
	if sum != 0 {
		t.Flaw = mpierr.New(mpierr.Topology, "the ranks disagree about the graph: each edge must be among the destinations of one rank, and the sources of the other")
	}
	return t
}

// Check refuses bad weights, and a neighbour other than ProcNull that checkRank refuses.
func (a *Adjacency) Check(checkRank func(role string, rank int) error) error {
	check := func(role string, ranks, weights []int) error {
		if a.Weighted && len(weights) != len(ranks) {
			return mpierr.New(mpierr.Arg, "there are %d weights for %d %ss", len(weights), len(ranks), role)
		}
		for _, rank := range ranks {
			if rank == group.ProcNull {
				continue
			}
			if err := checkRank(role, rank); err != nil {
				return err
			}
		}
		if i := slices.IndexFunc(weights, func(weight int) bool { return weight < 0 }); i >= 0 {
			return mpierr.New(mpierr.Arg, "the weight for %s %d, %d, is negative", role, ranks[i], weights[i])
		}
		return nil
	}
	return cmp.Or(check("source", a.Sources, a.SourceWeights), check("destination", a.Destinations, a.DestinationWeights))
}

// Checksum adds a hash of each edge that leaves a rank, and subtracts that of each that arrives. Over all
// ranks, any remainder shows an edge that only one end knows, on which a neighbour collective would wait for ever.
func (a *Adjacency) Checksum(rank int) (sum uint64) {
	for _, to := range a.Destinations {
		sum += hashEdge(rank, to)
	}
	for _, from := range a.Sources {
		sum -= hashEdge(from, rank)
	}
	return sum
}

// hashEdge is the finalizer of SplitMix64. It is zero for an edge with no other end.
func hashEdge(source, destination int) uint64 {
	if source == group.ProcNull || destination == group.ProcNull {
		return 0
	}
	h := uint64(source+1)<<32 | uint64(destination)
	h = (h ^ h>>30) * 0xbf58476d1ce4e5b9
	h = (h ^ h>>27) * 0x94d049bb133111eb
	return h ^ h>>31
}

// EdgesByEnd lists each edge under the rank at either end of it. It refuses a negative weight, and an
// end that checkRank refuses.
func EdgesByEnd(edges []Edge, checkRank func(role string, rank int) error) (map[int][]Edge, error) {
	byEnd := map[int][]Edge{}
	for _, e := range edges {
		if err := cmp.Or(checkRank("source", e.Source), checkRank("destination", e.Destination)); err != nil {
			return nil, err
		}
		if e.Weight < 0 {
			return nil, mpierr.New(mpierr.Arg, "the weight of the edge from %d to %d, %d, is negative", e.Source, e.Destination, e.Weight)
		}
		if byEnd[e.Source] = append(byEnd[e.Source], e); e.Destination != e.Source {
			byEnd[e.Destination] = append(byEnd[e.Destination], e)
		}
	}
	return byEnd, nil
}

// AdjacencyOf returns the edges at a rank, in their order.
func AdjacencyOf(edges []Edge, rank int, weighted bool) Adjacency {
	a := Adjacency{Weighted: weighted}
	for _, e := range edges {
		if e.Source == rank {
			a.Destinations, a.DestinationWeights = append(a.Destinations, e.Destination), append(a.DestinationWeights, e.Weight)
		}
		if e.Destination == rank {
			a.Sources, a.SourceWeights = append(a.Sources, e.Source), append(a.SourceWeights, e.Weight)
		}
	}
	if !weighted {
		a.SourceWeights, a.DestinationWeights = nil, nil
	}
	return a
}
