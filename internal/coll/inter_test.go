package coll

import (
	"bytes"
	"fmt"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/highball-mpi/highball/internal/datatype"
	"github.com/highball-mpi/highball/internal/p2p"
	"github.com/highball-mpi/highball/internal/p2p/p2ptest"
	"github.com/highball-mpi/highball/internal/reduce"
)

// A crossing is a plan for two groups. The root is in group 0.
type crossing struct {
	plan
	sizes  [2]int
	counts [2]int // of the items in a block that each group sends
}

// sentBy is the plan of the data that leaves a group.
func (x crossing) sentBy(side int) plan {
	p := x.plan
	p.seed += uint64(side) << 32
	if p.kind == Allgather || p.kind == Alltoall {
		p.count = x.counts[side]
	}
	return p
}

// shares returns how a group deals out the vector of a reduce-scatter.
func (x crossing) shares(side int) []int {
	shares, rng := make([]int, x.sizes[side]), rand.New(rand.NewPCG(x.seed, uint64(side)))
	for i := range x.count {
		if x.kind == ReduceScatter {
			i = rng.IntN(len(shares)) &^ 1 // so that odd ranks get nothing
		}
		shares[i%len(shares)]++
	}
	return shares
}

// part returns a rank's call, and the regions that it may touch, with the result that the standard
// defines. Arguments that it calls insignificant stay zero.
func (x crossing) part(side, rank int) (c Call, regions []*region) {
	c.Kind = x.kind
	ours, theirs, peers := x.sentBy(side), x.sentBy(1-side), x.sizes[1-side]
	rng, types := rand.New(rand.NewPCG(x.seed, uint64(side<<16|rank))), itemTypes()
	if x.kind.Rooted() {
		if c.Root = x.root; side == 0 && rank != x.root {
			return Call{Kind: x.kind, Root: Bystander}, nil
		} else if side == 0 {
			c.Root = IsRoot
		}
	}
	if x.kind.Reduces() {
		c.Op, types = x.op, types[rng.IntN(len(types)-1):][:1]
		if x.kind == Allreduce && x.op == reduce.Sum && side == 1 {
			types = []*datatype.Type{datatype.Uint32} // the same signature in twice the elements
		}
	}
	how := map[Kind]arrangement{Gatherv: displaced, Scatterv: displaced, Allgatherv: displaced, Alltoallv: displaced, Alltoallw: mixed}[x.kind]
	place := func(how arrangement, n int, store func(*region, int, []item), block func(i int) []item) (datatype.Buffer, *Layout) {
		counts := make([]int, n)
		for i := range counts {
			counts[i] = len(block(i))
		}
		r := newRegion(rng, types, counts, how)
		for i := range n {
			store(r, i, block(i))
		}
		if regions = append(regions, r); how == adjacent {
			return r.buffer, nil
		}
		return r.buffer, r.layout
	}
	one := func(store func(*region, int, []item), items []item) datatype.Buffer {
		b, _ := place(adjacent, 1, store, func(int) []item { return items })
		return b
	}
	fill, expect := (*region).fill, (*region).expect

	switch x.kind {
	case Bcast:
		if side == 0 {
			c.Receive = one(fill, ours.data(0, 0, 0))
		} else {
			c.Receive = one(expect, theirs.data(0, 0, 0))
		}
	case Gather, Gatherv, Allgather, Allgatherv:
		if c.Root != IsRoot {
			c.Send = one(fill, ours.data(0, rank, 0))
		}
		if c.Root == IsRoot || !x.kind.Rooted() {
			c.Receive, c.ReceiveLayout = place(how, peers, expect, func(from int) []item { return theirs.data(0, from, 0) })
		}
	case Scatter, Scatterv:
		if side == 0 {
			c.Send, c.SendLayout = place(how, peers, fill, func(to int) []item { return ours.data(0, 0, to) })
		} else {
			c.Receive = one(expect, theirs.data(0, 0, rank))
		}
	case Alltoall, Alltoallv, Alltoallw:
		c.Send, c.SendLayout = place(how, peers, fill, func(to int) []item { return ours.data(0, rank, to) })
		c.Receive, c.ReceiveLayout = place(how, peers, expect, func(from int) []item { return theirs.data(0, from, rank) })
	case Reduce, Allreduce:
		if c.Root != IsRoot {
			c.Send = one(fill, ours.data(0, rank, 0))
		}
		if c.Root == IsRoot || x.kind == Allreduce {
			c.Receive = one(expect, theirs.reduced(0, peers, 0))
		}
	case ReduceScatterBlock, ReduceScatter:
		ours.kind, theirs.kind = Reduce, Reduce // one whole vector each
		shares, result := x.shares(side), theirs.reduced(0, peers, 0)
		for _, share := range shares[:rank] {
			result = result[share:]
		}
		c.Send, c.Receive = one(fill, ours.data(0, rank, 0)), one(expect, result[:shares[rank]])
		if x.kind == ReduceScatter {
			c.ReceiveLayout = &Layout{Counts: shares}
		}
	}
	return c, regions
}

func drawCrossing(rng *rand.Rand, kind Kind, sizes [2]int) crossing {
	counts := []int{0, 1, 2, 5, 13, 40}
	x := crossing{sizes: sizes, counts: [2]int{counts[rng.IntN(len(counts))], counts[rng.IntN(len(counts))]}}
	x.plan = subject{needs: needsTwoBuffers}.draw(rng, kind, sizes[0], x.counts[0])
	if kind == ReduceScatterBlock {
		x.count = x.count % 3 * sizes[0] * sizes[1]
	}
	return x
}

// Groups of any two sizes, on random machines, make every call in a random form. The root's group
// changes from call to call.
func TestCollectivesBetweenTwoGroups(t *testing.T) {
	for seed := range uint64(60) {
		rng := rand.New(rand.NewPCG(seed, 2))
		processes := 3 + rng.IntN([]int{4, 10, 22}[seed%3])
		s := drawSite(seed, processes, true)
		cut := 1 + rng.IntN(len(s.members)-1)
		groups := [2]listed{s.members[:cut], s.members[cut:]}
		chunk, openLimit := []int{testChunk, 1000}[rng.IntN(2)], []int{2, maxOpen}[rng.IntN(2)]

		p2ptest.Run(t, processes, seed, func(e *p2p.Engine) {
			side := slices.IndexFunc(groups[:], func(g listed) bool { return slices.Contains(g, e.Self()) })
			if side < 0 {
				return
			}
			local, remote := groups[side], groups[1-side]
			r, rank := NewRunner(e, s.machine(e.Self())), slices.Index(local, e.Self())
			r.chunk, r.openLimit = chunk, openLimit
			team := r.NewInterTeam(7, rank, len(local), local, len(remote), remote)
			rng := rand.New(rand.NewPCG(seed, 3))
			e.Lock()
			defer e.Unlock()
			for kind := Barrier; kind <= ReduceScatter; kind++ {
				rootSide := rng.IntN(2)
				x := drawCrossing(rng, kind, [2]int{len(groups[rootSide]), len(groups[1-rootSide])})
				call, regions := x.part(side^rootSide, rank)
				err := performInForm(e, &team, &call, form(rng.IntN(3)))
				if err == nil && slices.ContainsFunc(regions, func(r *region) bool { return !bytes.Equal(r.memory, r.want) }) {
					err = fmt.Errorf("a buffer is wrong")
				}
				if err != nil {
					t.Errorf("seed %d, rank %d of group %d of %v, %v: %v", seed, rank, side, groups, x.plan, err)
				}
			}
			e.Flush()
			for _, area := range r.idle[0].areas {
				if len(area) > 8*max(chunk, 2*alignment) {
					t.Errorf("seed %d: %d bytes of scratch space for chunks of %d", seed, len(area), chunk)
				}
			}
		})
	}
}

func performInForm(e *p2p.Engine, team *Team, c *Call, f form) error {
	var r p2p.Request
	switch f {
	case blocking:
		return team.Run(c)
	case nonBlocking:
		team.Start(&r, c)
	default:
		p := team.Prepare(c)
		p.Start(&r)
		e.Wait(&r)
		p.Start(&r)
	}
	e.Wait(&r)
	return r.Status.Err
}
