package coll

import (
	"errors"
	"slices"

	"github.com/highball-mpi/highball/internal/datatype"
	"github.com/highball-mpi/highball/internal/mpierr"
	"github.com/highball-mpi/highball/internal/reduce"
)

// A route is this rank's way through the hierarchy in one call. The call's root leads every group
// that holds it, so no root costs an extra hop, and the first rank leads each of the others.
//
// All ranks take the phases of a pass in one order, and each phase completes by itself. So the
// whole does too, and one tag serves it.
type route struct {
	*hierarchy
	whole  *view
	path   []tier
	root   int
	height int        // how many tiers of the path this rank takes part in
	shm    *nodeGroup // if this call may use it
}

// newRoute takes 0 for the root of a call that has none.
func newRoute(v *view, c *Call, root int) route {
	h := v.schedule.team.roster.hierarchy
	r := route{hierarchy: h, whole: v, path: h.tiers, root: root, height: 1, shm: v.schedule.node}
	if h.permutes(c) {
		r.path, r.shm = h.ordered, nil
	}
	for r.height < len(r.path) && r.path[r.height-1].own == max(r.path[r.height-1].partOf(root), 0) {
		r.height++
	}
	return r
}

// top is the tier of the whole team.
func (r *route) top() int { return len(r.path) - 1 }

func (r *route) planner() *planner { return r.whole.schedule.team.planner() }

func (r *route) reachesTop() bool { return r.height == len(r.path) }

// enter returns the view of a tier, and which of its ranks leads the tier's group.
func (r *route) enter(level int) (v view, leader int) {
	t := &r.path[level]
	v = r.whole.among(t.leaders, t.own)
	if leader = t.partOf(r.root); leader < 0 {
		return v, 0
	}
	v.standIn = standIn{leader, r.root}
	return v, leader
}

// leaderOf returns the index in g of the rank that leads it.
func (r *route) leaderOf(g *group) int {
	if i, found := slices.BinarySearch(g.ranks, r.root); found {
		return i
	}
	return 0
}

// onShm performs c in the node group, and returns how many tiers that has dealt with: none if all
// of the node group must use messages.
func (r *route) onShm(c *Call) (tiers int) {
	s := r.whole.schedule
	if r.shm == nil || s.abandoned {
		return 0
	}
	c.Root = r.leaderOf(r.node)
	s.engine.Unlock()
	err := r.shm.perform(c)
	s.engine.Lock()
	switch {
	case errors.Is(err, errUseMessages):
		return 0
	case errors.Is(err, mpierr.NotSame), errors.Is(err, mpierr.Revoked):
		s.abandon(err)
	}
	s.fail(err)
	return r.nodeTiers
}

// aboveShm returns the lowest tier that is sure to use messages.
func (r *route) aboveShm() int {
	if r.shm == nil {
		return 0
	}
	return r.nodeTiers
}

// reduceBelow reduces through the tiers below limit. A rank that leads them all gets the result,
// which is in partial unless it is still mine. It uses scratch areas 0 and 1.
func (r *route) reduceBelow(limit int, op *reduce.Op, partial, mine datatype.Buffer) datatype.Buffer {
	c := Call{Kind: Reduce, Op: op, Send: mine, Receive: partial}
	level := r.onShm(&c)
	for ; level < min(limit, r.height); level++ {
		if level > 0 {
			c.Send = partial
		}
		var v view
		v, c.Root = r.enter(level)
		r.reduceInTier(level, &v, &c)
		v.wait()
	}
	if level == 0 {
		return mine
	}
	return partial
}

// reduceInTier performs a Reduce or an Allreduce of at most a chunk in the view of one tier.
func (r *route) reduceInTier(level int, v *view, c *Call) {
	var a algorithm
	switch p := r.planner(); {
	case p != nil && level == r.top():
		a = p.best(problemOf(c, v.rank, v.size, v.chunk())).algorithm
	case r.hosts == nil && c.Kind == Allreduce && suitsRing(c, v.size):
		a = allreduceHalving // within a host, the bits must be those of shared memory
	default:
		a = chooseFlat(c, v.rank, v.size, v.chunk())
	}
	held := &v.schedule.tier
	held.view, held.call = *v, *c // kept in the schedule, so that they do not escape to the heap
	a(&held.view, &held.call, 0)
	held.view, held.call = view{}, Call{}
}

// bcastBelow hands data down the tiers below limit. It may leave sends of it open.
func (r *route) bcastBelow(limit int, data datatype.Buffer) {
	c := Call{Kind: Bcast, Receive: data}
	down := func(from, to int) {
		for level := min(from, r.height) - 1; level >= to; level-- {
			var v view
			v, c.Root = r.enter(level)
			bcastBinomial(&v, &c, 0)
		}
	}
	down(limit, r.aboveShm())
	if r.onShm(&c) == 0 {
		down(r.aboveShm(), 0)
	}
}
