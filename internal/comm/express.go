package comm

import (
	"sync/atomic"

	"github.com/highball-mpi/highball/internal/lane"
	"github.com/highball-mpi/highball/internal/p2p"
)

// express ties the C front's express lane to communicators and requests.
type express struct {
	*lane.Express
	routes     [lane.RouteCount]*Comm
	operations []*operation // by slot, for the receives that are adopted
}

// OpenExpress lets the front use x, until Finalize.
func (p *Process) OpenExpress(x *lane.Express) {
	p.engine.Lock()
	p.express = &express{Express: x}
	p.engine.OpenExpress(x, func(slot int) *p2p.Request { return &p.slotOperation(slot).Request })
	p.engine.Unlock()
}

func (p *Process) slotOperation(slot int) *operation {
	x := p.express
	if slot >= len(x.operations) {
		x.operations = append(x.operations, make([]*operation, slot+1-len(x.operations))...)
	}
	op := x.operations[slot]
	if op == nil {
		op = &operation{process: p}
		x.operations[slot] = op
	}
	op.comm, op.active = x.routes[x.Receives[slot].Route], true
	op.SetCancellable(true)
	return op
}

// OpenRoute lets the front reach a rank by itself from now on, if it can be reached so.
func (c *Comm) OpenRoute(rank int) {
	if x := c.process.express; x != nil && uint(rank) < uint(c.reach) {
		index := lane.RouteIndex(uint64(c.Handle), rank)
		// A stale look does no harm: at worst this call or a later one takes the lock in vain.
		if route := &x.Routes[index]; route.Comm != uint64(c.Handle) || int(route.Rank) != rank {
			c.openRoute(index, rank)
		}
	}
}

func (c *Comm) openRoute(index, rank int) {
	x, e := c.process.express, c.process.engine
	e.Lock()
	if rings, known := e.Rings(c.peers.Process(rank)); known && !c.Revoked() {
		x.Routes[index] = lane.Route{Comm: uint64(c.Handle), Context: c.context, Peer: rings, Rank: int32(rank), Own: int32(c.rank)}
		x.routes[index], c.routed = c, true
	}
	e.Unlock()
}

// OpenTeam lets the front make short collectives by itself from now on, if it can.
func (c *Comm) OpenTeam() {
	x, e := c.process.express, c.process.engine
	if x == nil || !c.team.HasBoards() || atomic.LoadUint64(&x.Teams[c.Handle%lane.TeamCount].Comm) != 0 {
		return
	}
	e.Lock()
	if team := &x.Teams[c.Handle%lane.TeamCount]; team.Comm == 0 && !c.Revoked() {
		c.team.Describe(team)
		atomic.StoreUint64(&team.Comm, uint64(c.Handle))
		c.routed = true
	}
	e.Unlock()
}

func (c *Comm) closeRoutes() {
	if !c.routed {
		return
	}
	x, e := c.process.express, c.process.engine
	e.Lock()
	c.barRoutes()
	atomic.CompareAndSwapUint64(&x.Teams[c.Handle%lane.TeamCount].Comm, ^uint64(c.Handle), 0)
	e.Unlock()
}

// barRoutes sends the front's next calls to the core. The team keeps its place, under a name that no
// call gives, since another thread may be in the middle of a collective there. The lock is held.
func (c *Comm) barRoutes() {
	x := c.process.express
	atomic.CompareAndSwapUint64(&x.Teams[c.Handle%lane.TeamCount].Comm, uint64(c.Handle), ^uint64(c.Handle))
	for rank := range min(c.peers.size, lane.RouteCount) {
		if index := lane.RouteIndex(uint64(c.Handle), rank); x.routes[index] == c {
			x.Routes[index], x.routes[index] = lane.Route{}, nil
		}
	}
}

// Sent returns the request that stands for every send that ended as it began.
func (p *Process) Sent() Request { return Request{op: p.sent} }

// ExpressRequest returns the request for one of the front's receives, if that slot is in use.
// The slot is free again when the request becomes null.
func (p *Process) ExpressRequest(slot int) (Request, bool) {
	if p.express == nil {
		return Request{}, false
	}
	p.engine.Lock()
	defer p.engine.Unlock()
	switch received := &p.express.Receives[slot]; atomic.LoadUint32(&received.State) {
	case lane.ReceiveFree:
		return Request{}, false
	case lane.ReceiveDone:
		op := p.slotOperation(slot)
		op.Slot = uint16(slot + 1)
		op.finishNow(Status{Source: received.Source, Tag: received.Tag, Size: int(received.Size)})
	}
	return p.express.operations[slot].handle(), true
}

// AwaitExpress blocks until one of the front's receives is complete. The call has more requests to
// wait for later, and slotOf gives their slots, or anything out of range for those without.
func (p *Process) AwaitExpress(slot, later int, slotOf func(i int) uintptr) {
	x := p.express
	p.engine.Lock()
	if x.adopted(uintptr(slot)) {
		p.engine.WaitAmong(&x.operations[slot].Request, func(s *p2p.Stall) {
			for i := range min(later, lookAhead) {
				if next := slotOf(i); x.adopted(next) {
					s.Also = append(s.Also, &x.operations[next].Request)
				}
			}
		})
	}
	p.engine.Unlock()
}

func (x *express) adopted(slot uintptr) bool {
	return slot < lane.ReceiveCount && atomic.LoadUint32(&x.Receives[slot].State) == lane.ReceiveAdopted
}

// AttendExpress is the engine's Attend.
func (p *Process) AttendExpress(peer int, sent bool) { p.engine.Attend(peer, sent) }

// leaveSlot frees the front's slot that op stands for. The lock is held.
func (op *operation) leaveSlot() {
	x, slot := op.process.express, op.Slot-1
	if op.Slot = 0; !op.Done() {
		x.operations[slot] = nil // the engine still holds it
	}
	lane.Release32(&x.Receives[slot].State, lane.ReceiveFree)
}
