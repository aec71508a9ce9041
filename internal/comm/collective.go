package comm

import (
	"github.com/highball-mpi/highball/internal/coll"
	"github.com/highball-mpi/highball/internal/datatype"
	"github.com/highball-mpi/highball/internal/mpierr"
	"github.com/highball-mpi/highball/internal/reduce"
)

// Barrier returns once every rank has called it.
func (c *Comm) Barrier() error {
	if !c.live() {
		return c.checkLive()
	}
	c.process.engine.RunPostponed()
	return c.team.Barrier()
}

// Collective checks and performs a collective operation. It does not keep call.
func (c *Comm) Collective(call *coll.Call) error {
	if err := c.checkCall(call); err != nil {
		return err
	}
	if c.Revoked() {
		return c.checkRevoked()
	}
	c.process.engine.RunPostponed()
	return c.team.Perform(call)
}

// collectiveFor performs a collective that the library makes on behalf of call.For.
func (c *Comm) collectiveFor(call *coll.Call) error {
	if !c.live() {
		return c.checkLive()
	}
	c.process.engine.RunPostponed()
	return c.team.Perform(call)
}

// Icollective checks and starts a collective operation. It keeps call's layouts until the
// request is complete.
func (c *Comm) Icollective(call *coll.Call) (Request, error) {
	if err := c.checkCall(call); err != nil {
		return Request{}, err
	}
	p := c.process
	p.engine.Lock()
	op := p.newOperation(c)
	c.team.Start(&op.Request, call)
	r := op.handle()
	p.engine.Unlock()
	return r, nil
}

// CollectiveInit returns a persistent request for a collective operation. It keeps call's layouts.
func (c *Comm) CollectiveInit(call *coll.Call) (Request, error) {
	if err := c.checkCall(call); err != nil {
		return Request{}, err
	}
	c.process.engine.Lock()
	prepared := c.team.Prepare(call)
	c.process.engine.Unlock()
	return c.persistent(func(op *operation) error {
		prepared.Start(&op.Request)
		return nil
	}), nil
}

func (c *Comm) checkCall(call *coll.Call) (err error) {
	switch rooted := call.Kind.Rooted(); {
	case !c.Usable():
		return c.whyUnusable()
	case call.Kind.AmongNeighbours():
		err = c.checkNeighbourCall(call)
	case c.IsInter():
		err = c.checkCallAcross(call)
	case rooted && uint(call.Root) >= uint(c.reach):
		return c.noSuchRank(mpierr.Root, "root", call.Root)
	case rooted && call.InPlace && call.Root != c.rank:
		return errInPlace(call.Root)
	default:
		err = c.checkBuffers(call, call.Root == c.rank)
	}
	if err != nil || call.InPlace || call.Send.Start() != call.Receive.Start() {
		return err
	}
	return c.checkAliases(call)
}

// checkBuffers checks the layouts and the operation of a call, as far as they count on this rank.
func (c *Comm) checkBuffers(call *coll.Call, atRoot bool) error {
	switch call.Kind {
	case coll.Gatherv:
		if atRoot {
			return c.checkLayout(call.ReceiveLayout, "receive", true)
		}
	case coll.Scatterv:
		if atRoot {
			return c.checkLayout(call.SendLayout, "send", true)
		}
	case coll.Alltoallv, coll.Alltoallw:
		if !call.InPlace {
			if err := c.checkLayout(call.SendLayout, "send", true); err != nil {
				return err
			}
		}
		return c.checkLayout(call.ReceiveLayout, "receive", true)
	case coll.Allgatherv:
		return c.checkLayout(call.ReceiveLayout, "receive", true)
	case coll.ReduceScatter:
		if err := c.checkLayout(call.ReceiveLayout, "receive", false); err != nil {
			return err
		}
	}
	if !call.Kind.Reduces() {
		return nil
	}
	t := call.Receive.Type
	if call.Kind == coll.Reduce && !atRoot {
		t = call.Send.Type
	}
	if call.Op != nil && call.Op.Suits(t) {
		return nil
	}
	return checkOp(call.Op, t)
}

func errInPlace(root int) error {
	return mpierr.New(mpierr.Buffer, "only the root, rank %d, may work in place", root)
}

func (c *Comm) checkLayout(layout *coll.Layout, side string, displaced bool) error {
	if layout == nil {
		return mpierr.New(mpierr.Arg, "the %s counts are missing", side)
	}
	ranks := c.reach
	if !displaced { // a reduce-scatter deals its result to the local group
		ranks = c.group.Size()
	}
	if len(layout.Counts) != ranks {
		return mpierr.New(mpierr.Arg, "there are %d %s counts for %d ranks", len(layout.Counts), side, ranks)
	}
	if displaced && len(layout.Displacements) != c.reach {
		return mpierr.New(mpierr.Arg, "there are %d %s displacements for %d ranks", len(layout.Displacements), side, c.reach)
	}
	for rank, count := range layout.Counts {
		if count < 0 {
			return mpierr.New(mpierr.Count, "the %s count for rank %d, %d, is negative", side, rank, count)
		}
	}
	return nil
}

func checkOp(op *reduce.Op, t *datatype.Type) error {
	switch {
	case op == nil:
		return mpierr.New(mpierr.Op, "the reduction has no operation")
	case op.Suits(t):
		return nil
	case op.OneSided():
		return mpierr.New(mpierr.Op, "MPI_REPLACE and MPI_NO_OP serve one-sided communication only")
	}
	return op.Check(t)
}

// ReduceLocal sets inout to in op inout.
func ReduceLocal(in, inout datatype.Buffer, op *reduce.Op) error {
	if err := checkOp(op, inout.Type); err != nil {
		return err
	}
	if sameStart(in, inout) {
		return mpierr.New(mpierr.Buffer, "inbuf and inoutbuf are the same, but must not overlap")
	}
	op.Apply(inout, in, inout)
	return nil
}
