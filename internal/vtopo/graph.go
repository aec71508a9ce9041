package vtopo

import (
	"slices"

	"github.com/highball-mpi/highball/internal/mpierr"
)

// A Graph is a topology that every rank holds whole. The neighbours of rank i are in Edges, from
// Index[i-1], or the start, up to Index[i]. It must not be changed.
type Graph struct{ Index, Edges []int }

// NewGraph returns the topology of a rank in a graph that Check has passed.
func NewGraph(g Graph, rank int) *Topology {
	g = Graph{slices.Clone(g.Index), slices.Clone(g.Edges)}
	neighbours := g.neighbours(rank)
	return &Topology{Kind: GraphKind, Graph: &g, Sources: neighbours, Destinations: neighbours, Flaw: g.asymmetry()}
}

// Check refuses a graph that is malformed, or has more nodes than the named communicator has ranks.
func (g *Graph) Check(ranks int, comm string) error {
	nodes, edges := len(g.Index), 0
	if nodes > ranks {
		return mpierr.New(mpierr.Arg, "a graph of %d nodes needs more ranks than the %d of %s", nodes, ranks, comm)
	}
	for node, end := range g.Index {
		if end < edges {
			return mpierr.New(mpierr.Arg, "index[%d] is %d, but must be at least %d: it counts the edges of all nodes so far", node, end, edges)
		}
		edges = end
	}
	if edges != len(g.Edges) {
		return mpierr.New(mpierr.Arg, "the index counts %d edges, but there are %d", edges, len(g.Edges))
	}
	for i, node := range g.Edges {
		if uint(node) >= uint(nodes) {
			return mpierr.New(mpierr.Arg, "edges[%d] is %d, but the graph has nodes 0 to %d", i, node, nodes-1)
		}
	}
	return nil
}

// Neighbours returns those of any rank, as a part of Edges.
func (g *Graph) Neighbours(rank int) ([]int, error) {
	if uint(rank) >= uint(len(g.Index)) {
		return nil, mpierr.New(mpierr.Rank, "rank %d is not in the graph, which has ranks 0 to %d", rank, len(g.Index)-1)
	}
	return g.neighbours(rank), nil
}

func (g *Graph) neighbours(rank int) []int {
	if rank == 0 {
		return g.Edges[:g.Index[0]]
	}
	return g.Edges[g.Index[rank-1]:g.Index[rank]]
}

// asymmetry finds two ranks that do not name each other equally often. Such a graph is legal, but
// a neighbour collective on it is not.
func (g *Graph) asymmetry() error {
	named := make(map[[2]int]int, len(g.Edges))
	for from := range g.Index {
		for _, to := range g.neighbours(from) {
			named[[2]int{from, to}]++
		}
	}
	for from := range g.Index {
		for _, to := range g.neighbours(from) {
			if there, back := named[[2]int{from, to}], named[[2]int{to, from}]; there != back {
				return mpierr.New(mpierr.Topology, "a neighbour collective needs a symmetric graph, but the edges from rank %d to rank %d number %d, and those back %d", from, to, there, back)
			}
		}
	}
	return nil
}
