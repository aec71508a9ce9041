package comm

import (
	"cmp"
	"slices"

	"github.com/highball-mpi/highball/internal/coll"
	"github.com/highball-mpi/highball/internal/group"
	"github.com/highball-mpi/highball/internal/p2p"
)

// company is the other processes of the job that this one knows to be using MPI, and that know
// the same of it. Only those can be waited for at the end: the rest may never start.
type company struct {
	everybody bool
	circles   map[uint64]*group.Group // by a context that their members have all derived from the group
}

// Finalize delivers buffered sends and those whose requests were freed, and then waits for
// every other rank to do the same. Afterwards all communication is refused. If ranks have
// disagreed about a collective, and no call has noticed, it fails on all of them.
func (p *Process) Finalize() error {
	_, err := p.FinalizeWorld(false)
	return err
}

// FinalizeWorld is Finalize, unless some rank asks to stay for the sake of its sessions. Then it
// ends only the world model, all ranks stay, and each calls Depart later.
func (p *Process) FinalizeWorld(stay bool) (stays bool, err error) {
	if p.finalized.Load() {
		return false, errFinalized()
	}
	p.engine.Lock()
	if stay {
		p.deliver(nil)
	} else {
		p.engine.Flush()
		p.engine.Fence(finalContext)
		p.handOver()
	}
	p.finalizing = !stay
	stays, err = p.last.Conclude(isTeamContext, stay)
	p.finalizing, p.company.everybody = !stays, true
	p.engine.Unlock()
	if !stays {
		p.finalized.Store(true)
	}
	return stays, err
}

// Depart is Finalize for a process that has no world model open. It waits only for the processes
// with which it has shared a communicator.
func (p *Process) Depart() (err error) {
	e := p.engine
	if e.Lock(); p.company.everybody {
		e.Unlock()
		for stays := true; stays && err == nil; { // a rank that began the world model by itself comes twice
			stays, err = p.FinalizeWorld(false)
		}
		return err
	}
	e.Flush()
	p.handOver()
	p.finalizing = true
	var barriers []*p2p.Request // all at once, since their members made them in no common order
	for context, circle := range p.company.circles {
		team, r := p.collectives.NewTeam(context|collectiveLane, circle.Rank(p.id), circle.Size(), circle), new(p2p.Request)
		team.Start(r, &coll.Call{Kind: coll.Barrier, For: coll.Finalize})
		barriers = append(barriers, r)
	}
	for _, r := range barriers {
		e.Wait(r)
		err = cmp.Or(err, r.Status.Err)
	}
	e.Unlock()
	p.finalized.Store(true)
	return err
}

// handOver comes before the last barrier, so that to other jobs the end of any rank stands for the end of all.
func (p *Process) handOver() {
	if p.jobs.met.Load() {
		p.jobs.outside.HandOver()
	}
}

// keepCompany notes the members of a communicator that has been made without a parent.
func (p *Process) keepCompany(c *Comm) {
	members := slices.AppendSeq(slices.Collect(c.group.Members()), c.peers.Members())
	slices.Sort(members)
	circle := group.Of(slices.Compact(members)...).Intersection(p.world.group)
	if circle.Size() == 1 && p.world.Size() > 1 {
		return
	}
	meeting, leave := p.meetByName("the end of the process", circle, 0)
	leave()
	p.engine.Lock()
	defer p.engine.Unlock()
	if p.company.circles == nil {
		p.company.circles = map[uint64]*group.Group{}
	}
	p.company.circles[meeting.context] = circle
	p.company.everybody = p.company.everybody || circle.Size() == p.world.Size()
}
