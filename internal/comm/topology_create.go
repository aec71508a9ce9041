package comm

import (
	"cmp"
	"unsafe"

	"github.com/highball-mpi/highball/internal/coll"
	"github.com/highball-mpi/highball/internal/datatype"
	"github.com/highball-mpi/highball/internal/mpierr"
	"github.com/highball-mpi/highball/internal/reduce"
	"github.com/highball-mpi/highball/internal/vtopo"
)

// The constructors of communicators with a topology. None reorders ranks, which the standard allows.

func (c *Comm) setTopology(t *vtopo.Topology) {
	c.topology = t
	c.team.SetNeighbourhood(coll.NewNeighbourhood(c.rank, c.Size(), t.Sources, t.Destinations, t.Kind == vtopo.CartKind))
}

func (c *Comm) checkTopologyParent() error {
	return cmp.Or(c.CheckUsable(), c.CheckIntra("a process topology"))
}

// rankAmongFirst returns this process's rank if it is below size, and else Undefined.
func (c *Comm) rankAmongFirst(size int) int {
	if c.rank >= size {
		return Undefined
	}
	return c.rank
}

// firstRanks returns a communicator of the ranks below size, and nil on the others.
func (c *Comm) firstRanks(call coll.Kind, size int) (*Comm, error) {
	var id uint64
	if err := c.collectiveFor(&coll.Call{Kind: coll.Bcast, For: call, Receive: c.process.proposeContext(&id, c.rank == 0)}); err != nil || c.rank >= size {
		return nil, err
	}
	g := c.group
	if size < g.Size() {
		g = g.Filter(func(process int) bool { return c.group.Rank(process) < size })
	}
	return c.child(g, c.rank, id), nil
}

// CartCreate returns a communicator with a Cartesian topology, or nil on a rank beyond the grid.
func (c *Comm) CartCreate(dims []int, periodic []bool) (*Comm, error) {
	size, err := c.gridSize(dims, periodic)
	if err != nil {
		return nil, err
	}
	grid, err := c.firstRanks(coll.CartCreate, size)
	if grid != nil {
		grid.setTopology(vtopo.NewCart(dims, periodic, c.rank))
	}
	return grid, err
}

// CartMap returns the rank that CartCreate would give this process, or Undefined.
func (c *Comm) CartMap(dims []int, periodic []bool) (int, error) {
	size, err := c.gridSize(dims, periodic)
	return c.rankAmongFirst(size), err
}

func (c *Comm) gridSize(dims []int, periodic []bool) (int, error) {
	size, err := vtopo.GridSize(dims, periodic, c.Size(), c.describe())
	return size, cmp.Or(c.checkTopologyParent(), err)
}

// CartSub cuts a grid into those that have only the kept dimensions, and returns this rank's.
func (c *Comm) CartSub(keep []bool) (*Comm, error) {
	grid, err := c.Cart()
	if err != nil {
		return nil, err
	}
	t, color, err := grid.Sub(keep)
	if err != nil {
		return nil, err
	}
	part, err := c.SplitFor(coll.CartSub, color, c.rank)
	if err == nil {
		part.setTopology(t)
	}
	return part, err
}

// GraphCreate returns a communicator with a graph topology, or nil on a rank beyond the graph.
func (c *Comm) GraphCreate(g vtopo.Graph) (*Comm, error) {
	if _, err := c.GraphMap(g); err != nil {
		return nil, err
	}
	child, err := c.firstRanks(coll.GraphCreate, len(g.Index))
	if child != nil {
		child.setTopology(vtopo.NewGraph(g, c.rank))
	}
	return child, err
}

// GraphMap returns the rank that GraphCreate would give this process, or Undefined.
func (c *Comm) GraphMap(g vtopo.Graph) (int, error) {
	return c.rankAmongFirst(len(g.Index)), cmp.Or(c.checkTopologyParent(), g.Check(c.Size(), c.describe()))
}

// DistGraphCreateAdjacent returns a communicator with a distributed graph topology, in which each
// rank names its own edges. A neighbour may be ProcNull, as on a grid.
func (c *Comm) DistGraphCreateAdjacent(a vtopo.Adjacency) (*Comm, error) {
	if err := cmp.Or(c.checkTopologyParent(), a.Check(c.checkNeighbour)); err != nil {
		return nil, err
	}
	return c.withAdjacency(coll.DistGraphCreateAdjacent, a)
}

func (c *Comm) checkNeighbour(role string, rank int) error {
	return c.checkRank(mpierr.Rank, role, rank)
}

// withAdjacency makes the communicator. One sum spreads rank 0's context id, and adds up the checksums.
func (c *Comm) withAdjacency(call coll.Kind, a vtopo.Adjacency) (*Comm, error) {
	sums := []uint64{0, a.Checksum(c.rank)}
	if c.rank == 0 {
		sums[0] = c.process.NewContext()
	}
	if err := c.Collective(&coll.Call{Kind: coll.Allreduce, For: call, Op: reduce.Sum, InPlace: true, Receive: wordsOf(sums, len(sums))}); err != nil {
		return nil, err
	}
	child := c.child(c.group, c.rank, sums[0])
	child.setTopology(vtopo.NewDistGraph(a, sums[1]))
	return child, nil
}

// DistGraphCreate returns a communicator with a distributed graph topology, in which any rank may
// name any edge. Neighbours are in the order of the ranks that named them, and then of their lists.
func (c *Comm) DistGraphCreate(edges []vtopo.Edge, weighted bool) (*Comm, error) {
	byEnd, err := vtopo.EdgesByEnd(edges, c.checkNeighbour)
	if err = cmp.Or(c.checkTopologyParent(), err); err != nil {
		return nil, err
	}
	own, err := c.exchangeEdges(byEnd)
	if err != nil {
		return nil, err
	}
	return c.withAdjacency(coll.DistGraphCreate, vtopo.AdjacencyOf(own, c.rank, weighted))
}

// exchangeEdges sends each rank the edges that are listed under it, and returns this rank's.
func (c *Comm) exchangeEdges(byEnd map[int][]vtopo.Edge) ([]vtopo.Edge, error) {
	const edgeWords = 3
	var outgoing []vtopo.Edge
	sendCounts, receiveCounts := make([]int, c.Size()), make([]int, c.Size())
	for rank := range sendCounts {
		outgoing, sendCounts[rank] = append(outgoing, byEnd[rank]...), edgeWords*len(byEnd[rank])
	}
	err := c.Collective(&coll.Call{Kind: coll.Alltoall, For: coll.DistGraphCreate, Send: wordsOf(sendCounts, 1), Receive: wordsOf(receiveCounts, 1)})
	if err != nil {
		return nil, err
	}
	sendLayout, _ := endToEnd(sendCounts)
	receiveLayout, words := endToEnd(receiveCounts)
	incoming := make([]vtopo.Edge, words/edgeWords)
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

// wordsOf returns the first count words of a slice whose elements are made of 64-bit integers.
func wordsOf[T any](s []T, count int) datatype.Buffer {
	return datatype.At(unsafe.Pointer(unsafe.SliceData(s)), count, datatype.Int64)
}
