package comm

import (
	"cmp"
	"slices"

	"github.com/highball-mpi/highball/internal/coll"
	"github.com/highball-mpi/highball/internal/mpierr"
	"github.com/highball-mpi/highball/internal/reduce"
)

// An Adjacency is the edges of a distributed graph at one rank, which is all that it holds of it.
type Adjacency struct {
	Sources, Destinations             []int
	SourceWeights, DestinationWeights []int // only if Weighted
	Weighted                          bool
}

// An Edge leads from one rank to another.
type Edge struct{ Source, Destination, Weight int }

// Adjacency returns this rank's part of a distributed graph topology. It must not be changed.
func (c *Comm) Adjacency() (*Adjacency, error) {
	if err := c.checkTopology(DistGraphTopology); err != nil {
		return nil, err
	}
	return c.topology.adjacency, nil
}

// DistGraphCreateAdjacent returns a communicator with a distributed graph topology, in which each
// rank names its own edges. A neighbour may be ProcNull, as on a grid.
func (c *Comm) DistGraphCreateAdjacent(a Adjacency) (*Comm, error) {
	err := cmp.Or(c.checkShapeable(),
		c.checkEnds("source", a.Sources, a.SourceWeights, a.Weighted),
		c.checkEnds("destination", a.Destinations, a.DestinationWeights, a.Weighted))
	if err != nil {
		return nil, err
	}
	for _, list := range []*[]int{&a.Sources, &a.Destinations, &a.SourceWeights, &a.DestinationWeights} {
		*list = slices.Clone(*list)
	}
	return c.withAdjacency(coll.DistGraphCreateAdjacent, &a)
}

func (c *Comm) checkEnds(role string, ranks, weights []int, weighted bool) error {
	if weighted && len(weights) != len(ranks) {
		return mpierr.New(mpierr.Arg, "there are %d weights for %d %ss", len(weights), len(ranks), role)
	}
	for _, rank := range ranks {
		if rank != ProcNull && uint(rank) >= uint(c.Size()) {
			return c.noSuchRank(mpierr.Rank, role, rank)
		}
	}
	for i, weight := range weights {
		if weight < 0 {
			return mpierr.New(mpierr.Arg, "the weight for %s %d, %d, is negative", role, ranks[i], weight)
		}
	}
	return nil
}

// withAdjacency makes the communicator. The sum that spreads rank 0's context id also adds a hash
// of each edge at its source, and takes it away at its destination. Any remainder shows an edge
// that only one end knows, on which a neighbour collective would wait for ever.
func (c *Comm) withAdjacency(call coll.Kind, a *Adjacency) (*Comm, error) {
	var context, remainder uint64
	if c.rank == 0 {
		context = c.process.NewContext()
	}
	for _, to := range a.Destinations {
		remainder += hashEdge(c.rank, to)
	}
	for _, from := range a.Sources {
		remainder -= hashEdge(from, c.rank)
	}
	sums := []uint64{context, remainder}
	if err := c.Collective(&coll.Call{Kind: coll.Allreduce, For: call, Op: reduce.Sum, InPlace: true, Receive: wordsOf(sums, len(sums))}); err != nil {
		return nil, err
	}
	t := &processTopology{kind: DistGraphTopology, adjacency: a, sources: a.Sources, destinations: a.Destinations}
	if sums[1] != 0 {
		t.flaw = mpierr.New(mpierr.Topology, "the ranks disagree about the graph: each edge must be among the destinations of one rank, and the sources of the other")
	}
	shaped := c.child(c.group, c.rank, sums[0])
	shaped.setTopology(t)
	return shaped, nil
}

// hashEdge is the finalizer of SplitMix64. It is zero for an edge with no other end.
func hashEdge(source, destination int) uint64 {
	if source == ProcNull || destination == ProcNull {
		return 0
	}
	h := uint64(source+1)<<32 | uint64(destination)
	h = (h ^ h>>30) * 0xbf58476d1ce4e5b9
	h = (h ^ h>>27) * 0x94d049bb133111eb
	return h ^ h>>31
}

// DistGraphCreate returns a communicator with a distributed graph topology, in which any rank may
// name any edge. Neighbours are in the order of the ranks that named them, and then of their lists.
func (c *Comm) DistGraphCreate(edges []Edge, weighted bool) (*Comm, error) {
	if err := c.checkShapeable(); err != nil {
		return nil, err
	}
	for _, e := range edges {
		switch {
		case uint(e.Source) >= uint(c.Size()):
			return nil, c.noSuchRank(mpierr.Rank, "source", e.Source)
		case uint(e.Destination) >= uint(c.Size()):
			return nil, c.noSuchRank(mpierr.Rank, "destination", e.Destination)
		case e.Weight < 0:
			return nil, mpierr.New(mpierr.Arg, "the weight of the edge from %d to %d, %d, is negative", e.Source, e.Destination, e.Weight)
		}
	}
	own, err := c.deliverEdges(edges)
	if err != nil {
		return nil, err
	}
	a := &Adjacency{Weighted: weighted}
	for _, e := range own {
		if e.Source == c.rank {
			a.Destinations, a.DestinationWeights = append(a.Destinations, e.Destination), append(a.DestinationWeights, e.Weight)
		}
		if e.Destination == c.rank {
			a.Sources, a.SourceWeights = append(a.Sources, e.Source), append(a.SourceWeights, e.Weight)
		}
	}
	if !weighted {
		a.SourceWeights, a.DestinationWeights = nil, nil
	}
	return c.withAdjacency(coll.DistGraphCreate, a)
}

// deliverEdges sends each edge to its ends alone, and returns those that touch this rank.
func (c *Comm) deliverEdges(edges []Edge) ([]Edge, error) {
	parcels := map[int][]Edge{}
	for _, e := range edges {
		if parcels[e.Source] = append(parcels[e.Source], e); e.Destination != e.Source {
			parcels[e.Destination] = append(parcels[e.Destination], e)
		}
	}
	const edgeWords = 3
	var outgoing []Edge
	sendCounts, receiveCounts := make([]int, c.Size()), make([]int, c.Size())
	for rank := range sendCounts {
		outgoing, sendCounts[rank] = append(outgoing, parcels[rank]...), edgeWords*len(parcels[rank])
	}
	err := c.Collective(&coll.Call{Kind: coll.Alltoall, For: coll.DistGraphCreate, Send: wordsOf(sendCounts, 1), Receive: wordsOf(receiveCounts, 1)})
	if err != nil {
		return nil, err
	}
	sendLayout, _ := endToEnd(sendCounts)
	receiveLayout, words := endToEnd(receiveCounts)
	incoming := make([]Edge, words/edgeWords)
	return incoming, c.Collective(&coll.Call{Kind: coll.Alltoallv, For: coll.DistGraphCreate,
		Send: wordsOf(outgoing, 0), SendLayout: sendLayout, Receive: wordsOf(incoming, 0), ReceiveLayout: receiveLayout})
}

func endToEnd(counts []int) (layout *coll.Layout, total int) {
	layout = &coll.Layout{Counts: counts, Displacements: make([]int, len(counts))}
	for i, count := range counts {
		layout.Displacements[i] = total
		total += count
	}
	return layout, total
}
