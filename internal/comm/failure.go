package comm

import (
	"unsafe"

	"github.com/highball-mpi/highball/internal/coll"
	"github.com/highball-mpi/highball/internal/datatype"
	"github.com/highball-mpi/highball/internal/group"
	"github.com/highball-mpi/highball/internal/reduce"
)

// Failed returns the members that can no longer be reached. A rank's failure ends its whole job,
// so only members of other jobs are ever among them.
func (c *Comm) Failed() *group.Group {
	e := c.process.engine
	e.Lock()
	defer e.Unlock()
	return c.group.Union(c.peers).Filter(func(process int) bool { return e.Failure(process) != nil })
}

// AckFailed acknowledges the first of the failed members, up to most, and returns how many are acknowledged.
func (c *Comm) AckFailed(most int) int {
	c.acked = max(c.acked, min(most, c.Failed().Size()))
	return c.acked
}

// agreementTeam makes the collectives that work on a revoked communicator, whose members have not
// all got equally far with the others. The lock is held.
func (c *Comm) agreementTeam() *coll.Team {
	if c.agreeing == nil {
		c.agreeing = new(c.team.Dup(c.context | agreementOffset))
	}
	return c.agreeing
}

func (c *Comm) runAgreement(call *coll.Call) error {
	if err := c.CheckUsable(); err != nil {
		return err
	}
	c.process.engine.Lock()
	err := c.agreementTeam().Run(call)
	c.process.engine.Unlock()
	return err
}

func agreementOn(flag *int32) *coll.Call {
	one := func(p *int32) datatype.Buffer {
		return datatype.At(unsafe.Pointer(p), 1, datatype.Int32)
	}
	return &coll.Call{Kind: coll.Allreduce, Op: reduce.BitAnd, Send: one(new(*flag)), Receive: one(flag)}
}

// Agree sets flag to the bitwise and of the flags of the Senders.
func (c *Comm) Agree(flag *int32) error { return c.runAgreement(agreementOn(flag)) }

// Iagree starts an Agree.
func (c *Comm) Iagree(flag *int32) (Request, error) {
	if err := c.CheckUsable(); err != nil {
		return Request{}, err
	}
	p, call := c.process, agreementOn(flag)
	p.engine.Lock()
	op := p.newOperation(c)
	c.agreementTeam().Start(&op.Request, call)
	r := op.handle()
	p.engine.Unlock()
	return r, nil
}

// Shrink is a Dup that works on a revoked communicator.
func (c *Comm) Shrink() (*Comm, error) {
	dup, call := c.newDup()
	return c.finishDup(dup, c.runAgreement(&call))
}
