package bind

import (
	"github.com/highball-mpi/highball/abi/core/arg"
	. "github.com/highball-mpi/highball/abi/standard"
	"github.com/highball-mpi/highball/internal/comm"
	"github.com/highball-mpi/highball/internal/datatype"
	"github.com/highball-mpi/highball/internal/info"
	"github.com/highball-mpi/highball/internal/mpierr"
	"github.com/highball-mpi/highball/internal/vtopo"
)

func MPI_Dims_create(nodes int, dims []int32) error {
	filled := datatype.AppendIntegers(make([]int, 0, arg.Few), dims)
	err := vtopo.DimsCreate(nodes, filled)
	arg.PutInts(dims, filled)
	return err
}

func MPI_Cart_create(c *comm.Comm, dims []int, periods []bool, _ bool) (*comm.Comm, error) {
	return c.CartCreate(dims, periods)
}

func MPI_Cartdim_get(c *comm.Comm) (int, error) { return LengthByCartdims(c), nil }

func MPI_Cart_get(c *comm.Comm, dims, periods, coords []int32) error {
	g := arg.Must(c.Cart())
	arg.PutInts(dims, g.Dims)
	arg.PutInts(coords, g.Here())
	for i := range min(len(periods), len(g.Periodic)) {
		arg.PutBool(&periods[i], g.Periodic[i])
	}
	return nil
}

func MPI_Cart_coords(c *comm.Comm, rank int, room []int32) error {
	coords, err := arg.Must(c.Cart()).Coords(make([]int, 0, arg.Few), rank)
	arg.PutInts(room, coords)
	return err
}

func MPI_Graph_create(c *comm.Comm, index, edges []int, _ bool) (*comm.Comm, error) {
	return c.GraphCreate(vtopo.Graph{Index: index, Edges: edges})
}

func MPI_Graph_map(c *comm.Comm, index, edges []int) (int, error) {
	return c.GraphMap(vtopo.Graph{Index: index, Edges: edges})
}

func MPI_Graphdims_get(c *comm.Comm) (nodes, edges int, err error) {
	g := arg.Must(c.Graph())
	return len(g.Index), len(g.Edges), nil
}

func MPI_Graph_get(c *comm.Comm, index, edges []int32) error {
	g := arg.Must(c.Graph())
	arg.PutInts(index, g.Index)
	arg.PutInts(edges, g.Edges)
	return nil
}

func MPI_Graph_neighbors_count(c *comm.Comm, rank int) (int, error) {
	neighbours, err := arg.Must(c.Graph()).Neighbours(rank)
	return len(neighbours), err
}

func MPI_Graph_neighbors(c *comm.Comm, rank int, room []int32) error {
	neighbours, err := arg.Must(c.Graph()).Neighbours(rank)
	arg.PutInts(room, neighbours)
	return err
}

// AsWeightArray returns nil for MPI_UNWEIGHTED alone.
func AsWeightArray(name string, a address, length int) []int {
	switch {
	case a == MPI_UNWEIGHTED:
		return nil
	case a == MPI_WEIGHTS_EMPTY && length > 0:
		arg.Refuse(mpierr.Arg, "%s is MPI_WEIGHTS_EMPTY, but must hold %d weights", name, length)
	}
	return append([]int{}, arg.Ints[int32](name, a, length)...)
}

// RoomForWeightArray returns no room for a sentinel or a null pointer.
func RoomForWeightArray(name string, a address, length int) []int32 {
	if a < arg.LowestAddress {
		return nil
	}
	return arg.View[int32](name, a, length)
}

func MPI_Dist_graph_create(c *comm.Comm, sources, degrees, destinations, weights []int, _ *info.Info, _ bool) (*comm.Comm, error) {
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

func MPI_Dist_graph_create_adjacent(c *comm.Comm, sources, in, destinations, out []int, _ *info.Info, _ bool) (*comm.Comm, error) {
	// Programs pass either sentinel for a side that has no edges.
	weighted := len(in)+len(out) > 0 || in != nil && out != nil
	return c.DistGraphCreateAdjacent(vtopo.Adjacency{
		Sources: sources, SourceWeights: in, Destinations: destinations, DestinationWeights: out, Weighted: weighted,
	})
}

func MPI_Dist_graph_neighbors_count(c *comm.Comm) (in, out int, weighted bool, err error) {
	a := arg.Must(c.Adjacency())
	return len(a.Sources), len(a.Destinations), a.Weighted, nil
}

func MPI_Dist_graph_neighbors(c *comm.Comm, sources, in, destinations, out []int32) error {
	a := arg.Must(c.Adjacency())
	arg.PutInts(sources, a.Sources)
	arg.PutInts(in, a.SourceWeights)
	arg.PutInts(destinations, a.Destinations)
	arg.PutInts(out, a.DestinationWeights)
	return nil
}
