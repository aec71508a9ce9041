package progtest

import (
	"slices"

	"github.com/highball-mpi/highball/internal/comm"
)

// A communicator is what all ranks know of one.
type communicator struct {
	index   int
	members []int // their ranks in the world
	late    bool  // a step makes it; the others are split from the world at the start
	private bool  // to one step
}

type ownCommunicator struct {
	*comm.Comm
	making *operation
}

func (g *generator) newCommunicator(c communicator) *communicator {
	c.index = len(g.communicators)
	g.communicators = append(g.communicators, &c)
	return &c
}

// firstCommunicators adds the world, and most of its ranks in another order.
func (g *generator) firstCommunicators() {
	ranks := g.config.Ranks
	g.newCommunicator(communicator{members: slices.Sorted(slices.Values(g.Perm(ranks)))})
	g.newCommunicator(communicator{members: g.Perm(ranks)[:ranks-g.IntN(ranks/2+ranks%2)]})
}

func (g *generator) communicator() *communicator {
	for {
		if c := pick(g.chance, g.communicators...); !c.private {
			return c
		}
	}
}

// onEach adds to the part of every member, which is told its rank in c.
func (g *generator) onEach(c *communicator, do func(p *player, rank int)) {
	for rank, member := range c.members {
		g.on(member, func(p *player) { do(p, rank) })
	}
}

func (p *player) makeCommunicators() {
	world := p.process.World()
	p.comms = make([]ownCommunicator, len(p.communicators))
	p.comms[0].Comm = world
	for _, c := range p.communicators[1:] {
		color, key := 0, slices.Index(c.members, p.rank)
		if key < 0 {
			color = comm.Undefined
		}
		if !c.late {
			p.comms[c.index].Comm = must(world.Split(color, key))
		}
	}
}

// comm returns this rank's handle on c, once that may be used.
func (p *player) comm(c *communicator) *comm.Comm {
	p.finish(p.comms[c.index].making)
	return p.comms[c.index].Comm
}

// free frees a communicator, on which requests may be open.
func (g *generator) free(c *communicator) {
	g.onEach(c, func(p *player, _ int) {
		p.check(p.comm(c).Free())
		p.comms[c.index].Comm = nil
	})
}

func (g *generator) idup() {
	parent := g.communicator()
	c := g.newCommunicator(communicator{members: parent.members, late: true})
	g.onEach(c, func(p *player, _ int) {
		dup, request, err := p.comm(parent).Idup()
		op := p.started(&operation{kind: commIdup, request: must(request, err), want: emptyStatus})
		p.comms[c.index] = ownCommunicator{dup, op}
	})
}
