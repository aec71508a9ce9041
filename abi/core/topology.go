package main

import (
	"github.com/highball-mpi/highball/internal/comm"
	"github.com/highball-mpi/highball/internal/datatype"
	"github.com/highball-mpi/highball/internal/info"
	"github.com/highball-mpi/highball/internal/mpierr"
	"github.com/highball-mpi/highball/internal/vtopo"
)

func mpiTopoTest(c *comm.Comm) (int, error) { return c.TopologyKind(), nil }

func mpiDimsCreate(nodes int, dims []int32) error {
	filled := datatype.AppendIntegers(nil, dims)
	err := vtopo.DimsCreate(nodes, filled)
	putInts(dims, filled)
	return err
}

func mpiCartCreate(c *comm.Comm, dims []int, periods []bool, _ bool) (*comm.Comm, error) {
	return c.CartCreate(dims, periods)
}

func mpiCartMap(c *comm.Comm, dims []int, periods []bool) (int, error) {
	return c.CartMap(dims, periods)
}

func mpiCartSub(c *comm.Comm, keep []bool) (*comm.Comm, error) { return c.CartSub(keep) }

func mpiCartdimGet(c *comm.Comm) (int, error) { return lengthByCartdims(c), nil }

func mpiCartGet(c *comm.Comm, dims, periods, coords []int32) error {
	g := orRefuse(c.Cart())
	putInts(dims, g.Dims)
	putInts(coords, g.Here())
	for i := range min(len(periods), len(g.Periodic)) {
		putBool(&periods[i], g.Periodic[i])
	}
	return nil
}

func mpiCartRank(c *comm.Comm, coords []int) (int, error) { return orRefuse(c.Cart()).Rank(coords) }

func mpiCartCoords(c *comm.Comm, rank int, coords []int32) error {
	putInts(coords, orRefuse(orRefuse(c.Cart()).Coords(rank)))
	return nil
}

func mpiCartShift(c *comm.Comm, direction, distance int) (source, dest int, err error) {
	return orRefuse(c.Cart()).Shift(direction, distance)
}

func mpiGraphCreate(c *comm.Comm, index, edges []int, _ bool) (*comm.Comm, error) {
	return c.GraphCreate(vtopo.Graph{Index: index, Edges: edges})
}

func mpiGraphMap(c *comm.Comm, index, edges []int) (int, error) {
	return c.GraphMap(vtopo.Graph{Index: index, Edges: edges})
}

func mpiGraphdimsGet(c *comm.Comm) (nodes, edges int, err error) {
	g := orRefuse(c.Graph())
	return len(g.Index), len(g.Edges), nil
}

func mpiGraphGet(c *comm.Comm, index, edges []int32) error {
	g := orRefuse(c.Graph())
	putInts(index, g.Index)
	putInts(edges, g.Edges)
	return nil
}

func mpiGraphNeighborsCount(c *comm.Comm, rank int) (int, error) {
	neighbours, err := orRefuse(c.Graph()).Neighbours(rank)
	return len(neighbours), err
}

func mpiGraphNeighbors(c *comm.Comm, rank int, room []int32) error {
	neighbours, err := orRefuse(c.Graph()).Neighbours(rank)
	putInts(room, neighbours)
	return err
}

// asWeightArray returns nil for MPI_UNWEIGHTED alone.
func asWeightArray(name string, a address, length int) []int {
	switch {
	case a == MPI_UNWEIGHTED:
		return nil
	case a == MPI_WEIGHTS_EMPTY && length > 0:
		refuse(mpierr.Arg, "%s is MPI_WEIGHTS_EMPTY, but must hold %d weights", name, length)
	}
	return append([]int{}, asInts[int32](name, a, length)...)
}

// roomForWeightArray returns no room for a sentinel or a null pointer.
func roomForWeightArray(name string, a address, length int) []int32 {
	if a < lowestAddress {
		return nil
	}
	return view[int32](name, a, length)
}

func mpiDistGraphCreate(c *comm.Comm, sources, degrees, destinations, weights []int, _ *info.Info, _ bool) (*comm.Comm, error) {
	edges := make([]vtopo.Edge, 0, len(destinations))
	for i, source := range sources {
		for range degrees[i] {
			e := vtopo.Edge{Source: source, Destination: destinations[len(edges)], Weight: 1}
			if weights != nil {
				e.Weight = weights[len(edges)]
			}
			edges = append(edges, e)
		}
	}
	return c.DistGraphCreate(edges, weights != nil)
}

func mpiDistGraphCreateAdjacent(c *comm.Comm, sources, in, destinations, out []int, _ *info.Info, _ bool) (*comm.Comm, error) {
	// Programs pass either sentinel for a side that has no edges.
	weighted := len(in)+len(out) > 0 || in != nil && out != nil
	return c.DistGraphCreateAdjacent(vtopo.Adjacency{
		Sources: sources, SourceWeights: in, Destinations: destinations, DestinationWeights: out, Weighted: weighted,
	})
}

func mpiDistGraphNeighborsCount(c *comm.Comm) (in, out int, weighted bool, err error) {
	a := orRefuse(c.Adjacency())
	return len(a.Sources), len(a.Destinations), a.Weighted, nil
}

func mpiDistGraphNeighbors(c *comm.Comm, sources, in, destinations, out []int32) error {
	a := orRefuse(c.Adjacency())
	putInts(sources, a.Sources)
	putInts(in, a.SourceWeights)
	putInts(destinations, a.Destinations)
	putInts(out, a.DestinationWeights)
	return nil
}
