package vtopo

import (
	"slices"

	"github.com/highball-mpi/highball/internal/group"
	"github.com/highball-mpi/highball/internal/mpierr"
)

// A Cart is a grid of ranks, whose last coordinate varies fastest. With no dimensions it is a
// single point. It must not be changed.
type Cart struct {
	Dims     []int
	Periodic []bool

	rank, size int
	axes       []axis // by dimension
}

type axis struct {
	here   int // this process's coordinate
	stride int // the difference in rank that one step makes
}

// GridSize checks a grid against the ranks of the named communicator, and returns how many it takes.
func GridSize(dims []int, periodic []bool, ranks int, comm string) (int, error) {
	if len(periodic) != len(dims) {
		return 0, mpierr.New(mpierr.Dims, "the grid has %d dimensions, but %d are said to be periodic or not", len(dims), len(periodic))
	}
	size := 1
	for dim, length := range dims {
		if length <= 0 {
			return 0, mpierr.New(mpierr.Dims, "dimension %d has the size %d, which is not positive", dim, length)
		}
		if length > ranks/size {
			return 0, mpierr.New(mpierr.Arg, "a grid of %v needs more ranks than the %d of %s", slices.Clone(dims), ranks, comm)
		}
		size *= length
	}
	return size, nil
}

// NewCart returns the topology of a rank in a grid that GridSize has passed.
func NewCart(dims []int, periodic []bool, rank int) *Topology {
	g := &Cart{slices.Clone(dims), slices.Clone(periodic), rank, 1, make([]axis, len(dims))}
	for dim, length := range slices.Backward(dims) {
		g.axes[dim], g.size = axis{rank / g.size % length, g.size}, g.size*length
	}
	neighbours := make([]int, 0, 2*len(dims))
	for dim := range dims {
		below, above := g.shift(dim, 1)
		neighbours = append(neighbours, below, above)
	}
	return &Topology{Kind: CartKind, Cart: g, Sources: neighbours, Destinations: neighbours}
}

// Sub cuts the grid into those that have only the kept dimensions. It returns this rank's topology
// in its part, and a color that is the same for the ranks of that part alone.
func (g *Cart) Sub(keep []bool) (part *Topology, color int, err error) {
	if err := g.checkLength("flags", len(keep)); err != nil {
		return nil, 0, err
	}
	var dims []int
	var periodic []bool
	rank := 0
	for dim, coordinate := range g.Here() {
		if keep[dim] {
			dims, periodic = append(dims, g.Dims[dim]), append(periodic, g.Periodic[dim])
			rank = rank*g.Dims[dim] + coordinate
		} else {
			color = color*g.Dims[dim] + coordinate
		}
	}
	return NewCart(dims, periodic, rank), color, nil
}

// Here returns this process's coordinates. It is inlined, so a few that the caller does not keep lie on its stack.
func (g *Cart) Here() []int { return g.appendCoords(make([]int, 0, fewDims), g.rank) }

// Coords is Here for any rank. It appends the coordinates to room.
func (g *Cart) Coords(room []int, rank int) ([]int, error) {
	if uint(rank) >= uint(g.size) {
		return nil, mpierr.New(mpierr.Rank, "rank %d is not in the grid, which has ranks 0 to %d", rank, g.size-1)
	}
	return g.appendCoords(room, rank), nil
}

const fewDims = 4

func (g *Cart) appendCoords(coords []int, rank int) []int {
	for _, a := range g.axes {
		coords, rank = append(coords, rank/a.stride), rank%a.stride
	}
	return coords
}

// Rank returns the rank at some coordinates, which wrap round in periodic dimensions.
func (g *Cart) Rank(coords []int) (int, error) {
	if err := g.checkLength("coordinates", len(coords)); err != nil {
		return group.ProcNull, err
	}
	rank := 0
	for dim, length := range g.Dims {
		coordinate, inside := g.wrap(dim, coords[dim])
		if !inside {
			return group.ProcNull, mpierr.New(mpierr.Arg, "coordinate %d is outside dimension %d, which is not periodic and runs from 0 to %d", coords[dim], dim, length-1)
		}
		rank = rank*length + coordinate
	}
	return rank, nil
}

// Shift returns the ranks that lie a distance before and after this one along a dimension.
// Beyond the edge that is ProcNull.
func (g *Cart) Shift(dim, distance int) (source, dest int, err error) {
	if uint(dim) >= uint(len(g.Dims)) {
		return group.ProcNull, group.ProcNull, mpierr.New(mpierr.Arg, "there is no dimension %d in a grid that has %d", dim, len(g.Dims))
	}
	source, dest = g.shift(dim, distance)
	return source, dest, nil
}

func (g *Cart) shift(dim, distance int) (source, dest int) {
	if length := g.Dims[dim]; distance <= -length || distance >= length {
		if !g.Periodic[dim] {
			return group.ProcNull, group.ProcNull
		}
		distance %= length
	}
	return g.step(dim, -distance), g.step(dim, distance)
}

func (g *Cart) step(dim, distance int) int {
	a := g.axes[dim]
	if there, inside := g.wrap(dim, a.here+distance); inside {
		return g.rank + (there-a.here)*a.stride
	}
	return group.ProcNull
}

func (g *Cart) wrap(dim, coordinate int) (wrapped int, inside bool) {
	length := g.Dims[dim]
	if uint(coordinate) < uint(length) {
		return coordinate, true
	}
	if wrapped = coordinate % length; wrapped < 0 {
		wrapped += length
	}
	return wrapped, g.Periodic[dim]
}

func (g *Cart) checkLength(what string, n int) error {
	if n != len(g.Dims) {
		return mpierr.New(mpierr.Dims, "there are %d %s for %d dimensions", n, what, len(g.Dims))
	}
	return nil
}
