package comm

import (
	"cmp"
	"encoding/binary"

	"github.com/highball-mpi/highball/internal/coll"
	"github.com/highball-mpi/highball/internal/datatype"
	"github.com/highball-mpi/highball/internal/mpierr"
)

// The kinds of process topology, with their values in the standard ABI.
const (
	CartTopology = 211 + iota
	GraphTopology
	DistGraphTopology
)

// A processTopology is what one rank knows of the shape of its communicator. It is immutable, and
// duplicates share it. No constructor reorders ranks, which the standard allows.
type processTopology struct {
	kind int
	// The neighbours, in the order of their blocks in a neighbour collective.
	sources, destinations []int
	// flaw says why no neighbour collective could complete. It is nil on every rank or on none.
	flaw error

	cart      *Cart
	graph     *Graph
	adjacency *Adjacency
}

// TopologyKind returns CartTopology, GraphTopology, DistGraphTopology or Undefined.
func (c *Comm) TopologyKind() int {
	if c.topology == nil {
		return Undefined
	}
	return c.topology.kind
}

// Neighbours returns the ranks that a neighbour collective receives from and sends to, in the
// order of their blocks. The caller must not change them. Without a topology there are none.
func (c *Comm) Neighbours() (sources, destinations []int) {
	if c.topology == nil {
		return nil, nil
	}
	return c.topology.sources, c.topology.destinations
}

// Degrees returns the numbers of Neighbours.
func (c *Comm) Degrees() (in, out int) {
	sources, destinations := c.Neighbours()
	return len(sources), len(destinations)
}

func (c *Comm) setTopology(t *processTopology) {
	c.topology = t
	c.team.SetNeighbourhood(coll.NewNeighbourhood(c.rank, c.Size(), t.sources, t.destinations, t.kind == CartTopology))
}

func (c *Comm) checkTopology(kind int) error {
	if err := c.checkUsable(); err != nil || c.TopologyKind() == kind {
		return err
	}
	names := [...]string{"Cartesian", "graph", "distributed graph"}
	if c.topology == nil {
		return mpierr.New(mpierr.Topology, "%s has no topology, and the call needs a %s one", c.describe(), names[kind-CartTopology])
	}
	return mpierr.New(mpierr.Topology, "%s has a %s topology, and the call needs a %s one",
		c.describe(), names[c.topology.kind-CartTopology], names[kind-CartTopology])
}

// checkShapeable asks whether a topology can be made from c.
func (c *Comm) checkShapeable() error {
	return cmp.Or(c.checkUsable(), c.CheckIntra("a process topology"))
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
	id := c.process.proposeContext(c.rank == 0)
	if err := c.serve(&coll.Call{Kind: coll.Bcast, For: call, Receive: datatype.Bytes(id)}); err != nil || c.rank >= size {
		return nil, err
	}
	g := c.group
	if size < g.Size() {
		g = g.Filter(func(process int) bool { return c.group.Rank(process) < size })
	}
	return c.child(g, c.rank, binary.LittleEndian.Uint64(id)), nil
}

// CheckNeighbours says why c can make no neighbour collective, if so.
func (c *Comm) CheckNeighbours() error {
	if err := c.checkUsable(); err != nil {
		return err
	}
	if c.topology == nil {
		return mpierr.New(mpierr.Topology, "%s has no topology, so its ranks have no neighbours", c.describe())
	}
	return c.topology.flaw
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
