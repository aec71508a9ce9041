package comm

import (
	"cmp"

	"github.com/highball-mpi/highball/internal/coll"
	"github.com/highball-mpi/highball/internal/mpierr"
	"github.com/highball-mpi/highball/internal/vtopo"
)

// TopologyKind returns a [vtopo.Kind], or Undefined.
func (c *Comm) TopologyKind() int {
	if c.topology == nil {
		return Undefined
	}
	return int(c.topology.Kind)
}

// topologyOf returns the communicator's topology if it is of the given kind, and else an empty one.
func (c *Comm) topologyOf(kind vtopo.Kind) (*vtopo.Topology, error) {
	if t := c.topology; c.Usable() && t != nil && t.Kind == kind {
		return t, nil
	}
	return new(vtopo.Topology), cmp.Or(c.CheckUsable(), c.errTopology(kind))
}

func (c *Comm) errTopology(needed vtopo.Kind) error {
	if c.topology == nil {
		return mpierr.New(mpierr.Topology, "%s has no topology, and the call needs a %s one", c.describe(), needed)
	}
	return mpierr.New(mpierr.Topology, "%s has a %s topology, and the call needs a %s one", c.describe(), c.topology.Kind, needed)
}

// Cart returns the communicator's Cartesian topology.
func (c *Comm) Cart() (*vtopo.Cart, error) {
	t, err := c.topologyOf(vtopo.CartKind)
	return t.Cart, err
}

// Graph returns the communicator's graph topology.
func (c *Comm) Graph() (*vtopo.Graph, error) {
	t, err := c.topologyOf(vtopo.GraphKind)
	return t.Graph, err
}

// Adjacency returns this rank's part of a distributed graph topology.
func (c *Comm) Adjacency() (*vtopo.Adjacency, error) {
	t, err := c.topologyOf(vtopo.DistGraphKind)
	return t.Adjacency, err
}

// Neighbours returns the ranks that a neighbour collective receives from and sends to, in the
// order of their blocks. The caller must not change them. Without a topology there are none.
func (c *Comm) Neighbours() (sources, destinations []int) {
	if c.topology == nil {
		return nil, nil
	}
	return c.topology.Sources, c.topology.Destinations
}

// Degrees returns the numbers of Neighbours.
func (c *Comm) Degrees() (in, out int) {
	sources, destinations := c.Neighbours()
	return len(sources), len(destinations)
}

// CheckNeighbours says why c can make no neighbour collective, if so.
func (c *Comm) CheckNeighbours() error {
	if err := c.CheckUsable(); err != nil {
		return err
	}
	if c.topology == nil {
		return mpierr.New(mpierr.Topology, "%s has no topology, so its ranks have no neighbours", c.describe())
	}
	return c.topology.Flaw
}

func (c *Comm) checkNeighbourCall(call *coll.Call) error {
	if err := c.CheckNeighbours(); err != nil {
		return err
	}
	if call.InPlace {
		return mpierr.New(mpierr.Buffer, "a neighbour collective cannot work in place")
	}
	in, out := c.Degrees()
	switch call.Kind {
	case coll.NeighborAllgatherv:
		return checkNeighbourLayout(call.ReceiveLayout, "receive", in)
	case coll.NeighborAlltoallv, coll.NeighborAlltoallw:
		return cmp.Or(checkNeighbourLayout(call.SendLayout, "send", out), checkNeighbourLayout(call.ReceiveLayout, "receive", in))
	}
	return nil
}

func checkNeighbourLayout(layout *coll.Layout, side string, degree int) error {
	if layout == nil {
		return mpierr.New(mpierr.Arg, "the %s counts are missing", side)
	}
	if blocks := len(layout.Blocks) + min(len(layout.Counts), len(layout.Displacements)); blocks != degree {
		return mpierr.New(mpierr.Count, "there are %d %s blocks for %d neighbours", blocks, side, degree)
	}
	for i, count := range layout.Counts {
		if count < 0 {
			return mpierr.New(mpierr.Count, "the %s count for neighbour %d, %d, is negative", side, i, count)
		}
	}
	return nil
}
