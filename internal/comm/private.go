package comm

import (
	"github.com/highball-mpi/highball/internal/coll"
	"github.com/highball-mpi/highball/internal/datatype"
	"github.com/highball-mpi/highball/internal/p2p"
)

// A window or a file keeps a private communicator, and drives the engine in its context by itself.

// DupFor returns a duplicate for the library's own use on behalf of some object, which the
// program's call of the given kind makes. Errors and reports call it by noun and name.
func (c *Comm) DupFor(kind coll.Kind, noun, name string) (*Comm, error) {
	dup, call := c.newDup()
	call.For, dup.noun = kind, noun
	if err := c.collectiveFor(&call); err != nil {
		return nil, err
	}
	dup.SetName(name)
	dup.openDup(c, dup.context)
	dup.topology = nil
	return dup, nil
}

// Noun returns what DupFor was told that the communicator stands for, or nothing.
func (c *Comm) Noun() string { return c.noun }

// Engine returns the engine under the communicator.
func (c *Comm) Engine() *p2p.Engine { return c.process.engine }

// ID returns a number that all members know the communicator by, and no other.
func (c *Comm) ID() uint64 { return c.context }

// BeginRequest returns a request that is pending until the engine's Complete. The lock is held.
func (c *Comm) BeginRequest() (Request, *p2p.Request) {
	op := c.process.newOperation(c)
	c.process.engine.Begin(&op.Request)
	return op.handle(), &op.Request
}

// StartCollective starts a collective on behalf of call.For, which completes r. The lock is held.
func (c *Comm) StartCollective(r *p2p.Request, call *coll.Call) { c.team.Start(r, call) }

// StartSend starts a standard send to a valid rank, which completes r. The lock is held.
func (c *Comm) StartSend(r *p2p.Request, data datatype.Buffer, dest, tag int) {
	c.process.engine.Send(r, c.peers.Process(dest), c.envelope(c.rank, tag), data, p2p.Standard)
}

// StartReceive is the counterpart of StartSend.
func (c *Comm) StartReceive(r *p2p.Request, room datatype.Buffer, source, tag int) {
	c.process.engine.Receive(r, c.sender(source), c.envelope(source, tag), room)
}
