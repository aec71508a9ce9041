package mpi

import (
	"slices"

	"github.com/highball-mpi/highball/internal/comm"
	"github.com/highball-mpi/highball/internal/splittype"
	"github.com/highball-mpi/highball/internal/vtopo"
)

// A Cart is a communicator whose ranks form a grid, in which the last coordinate varies fastest.
// A rank has two neighbours in each dimension: the one before it, and then the one after.
type Cart struct {
	*Comm
	grid *vtopo.Cart
}

// NewCart arranges the ranks of c in a grid of the given sizes. Zeros among those are filled as
// evenly as possible, so that every rank has a place; otherwise a rank beyond the grid gets nil.
// The dimensions marked periodic wrap round, and nil marks none. It is collective.
func (c *Comm) NewCart(dims []int, periodic []bool) (*Cart, error) {
	defer record().end()
	if slices.Contains(dims, 0) {
		dims = slices.Clone(dims)
		if err := vtopo.DimsCreate(c.Size(), dims); err != nil {
			return nil, locate(err)
		}
	}
	if periodic == nil {
		periodic = make([]bool, len(dims))
	}
	return newCart(c.core.CartCreate(dims, periodic))
}

// Cart returns c as the grid that it is, such as the Dup of one.
func (c *Comm) Cart() (*Cart, error) { return newCart(c.core, nil) }

func newCart(core *comm.Comm, err error) (*Cart, error) {
	if core == nil {
		return nil, located(err)
	}
	grid, err := core.Cart()
	if err != nil {
		return nil, locate(err)
	}
	return &Cart{&Comm{core: core}, grid}, nil
}

// Dims returns the size of each dimension.
func (g *Cart) Dims() []int { return slices.Clone(g.grid.Dims) }

// Periodic reports for each dimension whether it wraps round.
func (g *Cart) Periodic() []bool { return slices.Clone(g.grid.Periodic) }

// Coords returns this rank's coordinates.
func (g *Cart) Coords() []int { return g.grid.Here() }

// CoordsOf returns any rank's coordinates.
func (g *Cart) CoordsOf(rank int) ([]int, error) {
	coords, err := g.grid.Coords(make([]int, 0, len(g.grid.Dims)), rank)
	return coords, located(err)
}

// RankAt returns the rank at the coordinates, which wrap round in periodic dimensions.
func (g *Cart) RankAt(coords ...int) (int, error) {
	rank, err := g.grid.Rank(coords)
	return rank, located(err)
}

// Shift returns whom this rank receives from and sends to when all move data by a distance along
// a dimension, as with [Sendrecv]. Beyond an edge that is ProcNull.
func (g *Cart) Shift(dim, distance int) (source, dest int, err error) {
	source, dest, err = g.grid.Shift(dim, distance)
	return source, dest, located(err)
}

// Sub returns the grid through this rank that has only the kept dimensions: Sub(false, true) is
// its row. It is collective.
func (g *Cart) Sub(keep ...bool) (*Cart, error) {
	defer record().end()
	return newCart(g.core.CartSub(keep))
}

// NewGraph returns a communicator of the same ranks, in which this one's neighbour collectives
// receive from sources and send to destinations. Both ends must name an edge. It is collective.
func (c *Comm) NewGraph(sources, destinations []int) (*Comm, error) {
	defer record().end()
	return newComm(c.core.DistGraphCreateAdjacent(vtopo.Adjacency{Sources: sources, Destinations: destinations}))
}

// An Edge leads from one rank to another.
type Edge struct{ From, To int }

// NewGraphOfEdges is NewGraph for ranks that don't know all their neighbours. Each edge is named
// once, by any rank, and [Comm.Neighbors] then tells its ends of it.
func (c *Comm) NewGraphOfEdges(edges []Edge) (*Comm, error) {
	defer record().end()
	named := make([]vtopo.Edge, len(edges))
	for i, e := range edges {
		named[i] = vtopo.Edge{Source: e.From, Destination: e.To}
	}
	return newComm(c.core.DistGraphCreate(named, false))
}

// Neighbors returns the ranks that a neighbour collective receives from and sends to, in the order
// of their blocks. A communicator that is neither a grid nor a graph has none.
func (c *Comm) Neighbors() (sources, destinations []int) {
	sources, destinations = c.core.Neighbours()
	return slices.Clone(sources), slices.Clone(destinations)
}

// SplitByHost returns the communicator of the ranks of c on this host, in their order. It is collective.
func (c *Comm) SplitByHost() (*Comm, error) {
	defer record().end()
	core, _, err := splittype.ByHardware(c.core, splittype.HostResource, false, 0)
	return newComm(core, err)
}
