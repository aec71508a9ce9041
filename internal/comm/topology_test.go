package comm_test

import (
	"math/rand/v2"
	"reflect"
	"slices"
	"testing"

	"github.com/highball-mpi/highball/internal/coll"
	"github.com/highball-mpi/highball/internal/comm"
	"github.com/highball-mpi/highball/internal/datatype"
	"github.com/highball-mpi/highball/internal/mpierr"
	"github.com/highball-mpi/highball/internal/p2p"
	"github.com/highball-mpi/highball/internal/p2p/p2ptest"
	"github.com/highball-mpi/highball/internal/vtopo"
)

func alike(t *testing.T, what string, got, want []int) {
	t.Helper()
	if !slices.Equal(got, want) {
		t.Errorf("%s are %v, want %v", what, got, want)
	}
}

// A port is one block of one rank's send buffer.
type port struct{ rank, block int }

// tryNeighbourCollectives makes each of them, in forms drawn from the seed. Block i must come from feeds[i].
func tryNeighbourCollectives(t *testing.T, c *comm.Comm, seed uint64, feeds []port) {
	random := rand.New(rand.NewPCG(seed, 2))
	_, out := c.Degrees()
	for kind := coll.NeighborAllgather; kind <= coll.NeighborAlltoallw; kind++ {
		room, form := []int{0, 1, 3, 200}[random.IntN(4)], random.IntN(3)
		regular := kind == coll.NeighborAllgather || kind == coll.NeighborAlltoall
		content := func(p port) (block []int) {
			if kind <= coll.NeighborAllgatherv {
				p.block = 0
			}
			for i := range room {
				block = append(block, 1e6*p.rank+1e3*p.block+i)
			}
			if regular {
				return block
			}
			return block[:room*((p.rank+p.block)%3)/2]
		}
		// Irregular blocks lie in reverse order.
		lay := func(ports []port) (*coll.Layout, []int) {
			l, data := new(coll.Layout), slices.Repeat([]int{-1}, room*len(ports))
			for i, p := range ports {
				at, block := i*room, []int(nil)
				if !regular {
					at = len(data) - room - at
				}
				if p.rank != comm.ProcNull {
					block = content(p)
				}
				copy(data[at:], block)
				if kind == coll.NeighborAlltoallw {
					at, l.Types = 8*at, append(l.Types, datatype.Int64)
				}
				l.Counts, l.Displacements = append(l.Counts, len(block)), append(l.Displacements, at)
			}
			if regular {
				return nil, data
			}
			return l, data
		}
		var own []port
		for block := range out {
			own = append(own, port{c.Rank(), block})
		}
		sendLayout, send := lay(own)
		receiveLayout, want := lay(feeds)
		got := slices.Repeat([]int{-1}, len(want))
		call := &coll.Call{Kind: kind, Send: ints(send), SendLayout: sendLayout, Receive: ints(got), ReceiveLayout: receiveLayout}
		call.Send.Count, call.Receive.Count = room, room
		if kind <= coll.NeighborAllgatherv {
			call.Send, call.SendLayout = ints(content(port{c.Rank(), 0})), nil
		}
		switch form {
		case 0:
			check(c.Collective(call))
		case 1:
			r := must(c.Icollective(call))
			check(c.Barrier())
			must(r.Wait())
		default:
			r := must(c.CollectiveInit(call))
			for range 2 {
				copy(got, slices.Repeat([]int{-1}, len(got)))
				check(r.Start())
				must(r.Wait())
			}
		}
		alike(t, "the blocks", got, want)
	}
}

// eachJob runs body on simulated jobs of 1 to most ranks. All ranks draw the same numbers.
func eachJob(t *testing.T, seeds uint64, most int, body func(world *comm.Comm, random *rand.Rand)) {
	for seed := range seeds {
		ranks := 1 + int(seed)%most
		p2ptest.Run(t, ranks, seed, func(e *p2p.Engine) {
			p := comm.NewProcess(e, ranks, coll.Machine{})
			body(must(p.World().Split(0, -p.ID())), rand.New(rand.NewPCG(seed, 1)))
			check(p.Finalize())
		})
	}
}

func duplicate(c *comm.Comm) *comm.Comm {
	dup, r, err := must(c.Dup()).Idup()
	check(err)
	must(r.Wait())
	return dup
}

func TestRandomGrids(t *testing.T) {
	eachJob(t, 48, 12, func(world *comm.Comm, random *rand.Rand) {
		var dims []int
		var periodic, keep []bool
		points := [][]int{nil} // by rank
		for range random.IntN(5) {
			length := 1 + random.IntN(min(4, world.Size()/len(points)))
			dims, periodic, keep = append(dims, length), append(periodic, random.IntN(3) > 0), append(keep, random.IntN(2) > 0)
			var longer [][]int
			for _, point := range points {
				for x := range length {
					longer = append(longer, append(slices.Clone(point), x))
				}
			}
			points = longer
		}
		c, mapped := must(world.CartCreate(dims, periodic)), must(world.CartMap(dims, periodic))
		if world.Rank() >= len(points) {
			equal(t, "the communicator beyond the grid", c, nil)
			equal(t, "the rank beyond the grid", mapped, comm.Undefined)
			return
		}
		c = duplicate(c)
		equal(t, "the mapped rank", mapped, c.Rank())
		g, here := must(c.Cart()), points[c.Rank()]
		for rank, point := range points {
			alike(t, "the coordinates", must(g.Coords([]int{}, rank)), point)
			equal(t, "the rank", must(g.Rank(point)), rank)
		}
		moved := func(dim, distance int) int {
			point := slices.Clone(here)
			if point[dim] += distance; periodic[dim] {
				point[dim] = (point[dim] + 120) % dims[dim]
			}
			if rank := slices.IndexFunc(points, func(p []int) bool { return slices.Equal(p, point) }); rank >= 0 {
				return rank
			}
			return comm.ProcNull
		}
		var feeds []port
		for dim := range dims {
			for distance := -9; distance <= 9; distance++ {
				source, dest, err := g.Shift(dim, distance)
				check(err)
				alike(t, "the ends of a shift", []int{source, dest}, []int{moved(dim, -distance), moved(dim, distance)})
			}
			feeds = append(feeds, port{moved(dim, -1), 2*dim + 1}, port{moved(dim, 1), 2 * dim})
		}
		tryNeighbourCollectives(t, c, random.Uint64(), feeds)

		only := func(values []int, kept bool) (some []int) {
			for dim, value := range values {
				if keep[dim] == kept {
					some = append(some, value)
				}
			}
			return some
		}
		var members []int
		for rank, point := range points {
			if slices.Equal(only(point, false), only(here, false)) {
				members = append(members, c.Group().Process(rank))
			}
		}
		part := must(c.CartSub(keep))
		hasMembers(t, part, members...)
		alike(t, "the sizes of the part", must(part.Cart()).Dims, only(dims, true))
		alike(t, "the coordinates in the part", must(part.Cart()).Here(), only(here, true))
		equal(t, "the topology of a split", must(c.Split(0, 0)).TopologyKind(), comm.Undefined)
	})
}

// adjacencyOf returns a rank's part of a graph, and the block that feeds each of its sources.
func adjacencyOf(edges []vtopo.Edge, rank int) (a vtopo.Adjacency, feeds []port) {
	a.Weighted = true
	sent := map[int]int{}
	for _, e := range edges {
		if e.Source == rank {
			a.Destinations, a.DestinationWeights = append(a.Destinations, e.Destination), append(a.DestinationWeights, e.Weight)
		}
		if e.Destination == rank {
			a.Sources, a.SourceWeights = append(a.Sources, e.Source), append(a.SourceWeights, e.Weight)
			feeds = append(feeds, port{e.Source, sent[e.Source]})
		}
		sent[e.Source]++
	}
	return a, feeds
}

// Dense graphs have more edges at a rank than a collective may have open.
func TestRandomGraphs(t *testing.T) {
	eachJob(t, 28, 7, func(world *comm.Comm, random *rand.Rand) {
		rank, size, most := world.Rank(), world.Size(), []int{2, 4, 30}[random.IntN(3)]
		var all, named, symmetric []vtopo.Edge
		for namer := range size {
			for range random.IntN(most) {
				e := vtopo.Edge{Source: random.IntN(size), Destination: random.IntN(size), Weight: random.IntN(100)}
				if all = append(all, e); namer == rank {
					named = append(named, e)
				}
				symmetric = append(symmetric, e, vtopo.Edge{Source: e.Destination, Destination: e.Source})
			}
		}
		want, feeds := adjacencyOf(all, rank)
		for _, c := range []*comm.Comm{must(world.DistGraphCreate(named, true)), duplicate(must(world.DistGraphCreateAdjacent(want)))} {
			if got := *must(c.Adjacency()); !reflect.DeepEqual(got, want) {
				t.Errorf("rank %d has the edges %v, want %v", rank, got, want)
			}
			tryNeighbourCollectives(t, c, random.Uint64(), feeds)
		}

		var g vtopo.Graph
		for node := range size {
			a, _ := adjacencyOf(symmetric, node)
			g.Edges = append(g.Edges, a.Destinations...)
			g.Index = append(g.Index, len(g.Edges))
		}
		c := duplicate(must(world.GraphCreate(g)))
		want, feeds = adjacencyOf(symmetric, rank)
		alike(t, "the neighbours", must(must(c.Graph()).Neighbours(rank)), want.Sources)
		tryNeighbourCollectives(t, c, random.Uint64(), feeds)
	})
}

// Rank 2 has no edges, and makes its calls only once the others have finished theirs.
func TestNeighbourCollectivesWaitForNobodyElse(t *testing.T) {
	simulate(t, 3, func(world *comm.Comm) {
		others := [][]int{{1}, {0}, nil}[world.Rank()]
		c := must(world.DistGraphCreateAdjacent(vtopo.Adjacency{Sources: others, Destinations: others}))
		if others == nil {
			check(world.Barrier())
		}
		for range 20 {
			check(c.Collective(&coll.Call{Kind: coll.NeighborAlltoall, Send: ints([]int{1}), Receive: ints([]int{0})}))
		}
		if others != nil {
			check(world.Barrier())
		}
	})
}

func TestTopologyMistakes(t *testing.T) {
	simulate(t, 3, func(world *comm.Comm) {
		exchange := &coll.Call{Kind: coll.NeighborAllgather, Send: ints(nil), Receive: ints(nil)}
		refused(t, world.Collective(exchange), mpierr.Topology, "no topology")
		refused(t, failure(world.CartCreate([]int{1 << 32, 1 << 32}, make([]bool, 2))), mpierr.Arg, "more ranks")
		refused(t, failure(world.CartCreate([]int{0}, make([]bool, 1))), mpierr.Dims, "not positive")
		refused(t, failure(world.GraphCreate(vtopo.Graph{Index: []int{1, 0}})), mpierr.Arg, "index[1]")
		refused(t, failure(world.GraphCreate(vtopo.Graph{Index: []int{1}, Edges: []int{1}})), mpierr.Arg, "edges[0]")
		refused(t, failure(world.DistGraphCreate([]vtopo.Edge{{Destination: 3}}, false)), mpierr.Rank, "destination 3")
		refused(t, failure(world.DistGraphCreateAdjacent(vtopo.Adjacency{Sources: []int{0}, SourceWeights: []int{-1}, Weighted: true})), mpierr.Arg, "negative")
		equal(t, "the empty graph", must(world.GraphCreate(vtopo.Graph{})), nil)

		line := must(world.CartCreate([]int{3}, []bool{false}))
		refused(t, failure(line.Graph()), mpierr.Topology, "has a Cartesian topology")
		refused(t, failure(must(line.Cart()).Rank([]int{3})), mpierr.Arg, "not periodic")
		refused(t, line.Collective(&coll.Call{Kind: coll.NeighborAlltoall, InPlace: true}), mpierr.Buffer, "in place")
		lopsided := must(world.GraphCreate(vtopo.Graph{Index: []int{1, 1, 1}, Edges: []int{2}}))
		refused(t, lopsided.Collective(exchange), mpierr.Topology, "from rank 0 to rank 2")
		unheard := must(world.DistGraphCreateAdjacent(vtopo.Adjacency{Destinations: []int{0}}))
		refused(t, unheard.Collective(exchange), mpierr.Topology, "disagree")
	})
}

func TestMismatchesNameTopologyCalls(t *testing.T) {
	p2ptest.Run(t, 2, 1, func(e *p2p.Engine) {
		world := comm.NewProcess(e, 2, coll.Machine{}).World()
		var err error
		if world.Rank() == 0 {
			_, err = world.DistGraphCreate(nil, false)
		} else {
			_, err = world.DistGraphCreateAdjacent(vtopo.Adjacency{})
		}
		refused(t, err, mpierr.NotSame, "rank 1 called MPI_Dist_graph_create_adjacent where rank 0 called MPI_Dist_graph_create:")
	})
}
