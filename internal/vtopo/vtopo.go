// Package vtopo is the arithmetic of MPI's virtual topologies: grids, graphs and distributed graphs of
// ranks. It communicates nothing; package comm makes the communicators that have them.
package vtopo

// A Kind is a kind of topology.
type Kind int

// The kinds, with their values in the standard ABI.
const (
	CartKind Kind = 211 + iota
	GraphKind
	DistGraphKind
)

func (k Kind) String() string {
	return [...]string{"Cartesian", "graph", "distributed graph"}[k-CartKind]
}

// A Topology is what one rank knows of the shape of its communicator. It must not be changed.
type Topology struct {
	Kind Kind
	// The neighbours, in the order of their blocks in a neighbour collective.
	Sources, Destinations []int
	// Flaw says why no neighbour collective could complete. It is nil on every rank or on none.
	Flaw error

	// Only the one of its Kind is set.
	Cart      *Cart
	Graph     *Graph
	Adjacency *Adjacency
}
