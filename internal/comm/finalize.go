package comm

import (
	"cmp"
	"slices"

	"github.com/highball-mpi/highball/internal/coll"
	"github.com/highball-mpi/highball/internal/group"
	"github.com/highball-mpi/highball/internal/p2p"
)

// finalizePeers are the processes of the job with which this one has shared a communicator. A process
// that uses only sessions can wait for no others at its exit, since the rest may never start MPI.
type finalizePeers struct {
	everybody bool
	groups    map[uint64]*group.Group // by a context that their members have all derived from the group
}

// Finalize delivers buffered sends and those whose requests were freed, and then waits for
// every other rank to do the same. Afterwards all communication is refused. If ranks have
// disagreed about a collective, and no call has noticed, it fails on all of them.
func (p *Process) Finalize() error {
	_, err := p.FinalizeWorld(false)
	return err
}

// FinalizeWorld is Finalize, unless some rank asks to stay for the sake of its sessions. Then it
// ends only the world model, all ranks stay, and each calls FinalizeAtExit later.
func (p *Process) FinalizeWorld(stay bool) (stays bool, err error) {
	if p.finalized.Load() {
		return false, errFinalized()
	}
	p.engine.Lock()
	if stay {
		p.deliver(nil)
	} else {
		p.engine.Flush()
		p.engine.FlushSigned(finalContext)
		p.handOver()
	}
	p.finalizing = !stay
	stays, err = p.last.Conclude(isTeamContext, stay)
	p.finalizing, p.finalizePeers.everybody = !stays, true
	p.engine.Unlock()
	if !stays {
		p.finalized.Store(true)
	}
	return stays, err
}

// FinalizeAtExit is Finalize for a process that has no world model open. It waits only for the processes
// with which it has shared a communicator.
func (p *Process) FinalizeAtExit() (err error) {
	e := p.engine
	if e.Lock(); p.finalizePeers.everybody {
		e.Unlock()
		for stays := true; stays && err == nil; { // another rank may first be in MPI_Finalize, and stay
			stays, err = p.FinalizeWorld(false)
		}
		return err
	}
	e.Flush()
	p.handOver()
	p.finalizing = true
	var barriers []*p2p.Request // all at once, since the members have no common order for them
	for context, peers := range p.finalizePeers.groups {
		team, r := p.collectives.NewTeam(context|collectiveOffset, peers.Rank(p.id), peers.Size(), peers), new(p2p.Request)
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

// addFinalizePeers is for a communicator that has been made without a parent.
func (p *Process) addFinalizePeers(c *Comm) {
	members := slices.AppendSeq(slices.Collect(c.group.Members()), c.peers.Members())
	slices.Sort(members)
	peers := group.Of(slices.Compact(members)...).Intersection(p.world.group)
	if peers.Size() == 1 && p.world.Size() > 1 {
		return
	}
	context, _ := p.hashContext("the end of the process", peers)
	p.engine.Lock()
	defer p.engine.Unlock()
	p.finalizePeers.groups[context] = peers
	p.finalizePeers.everybody = p.finalizePeers.everybody || peers.Size() == p.world.Size()
}
