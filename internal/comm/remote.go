package comm

import (
	"cmp"

	"github.com/highball-mpi/highball/internal/coll"
	"github.com/highball-mpi/highball/internal/group"
)

// RemoteJobs is what communicators need of package dynamic, which deals with other jobs.
//
// A remote process has an id beyond the ranks of this job. That id means nothing to any other process,
// so whatever several jobs must agree on goes by a job's name and a rank in it.
type RemoteJobs interface {
	// Met reports whether any process has been given such an id.
	Met() bool
	// Locate returns the name of a process's job, which may be this one, and its rank there.
	Locate(process int) (job string, rank int)
	// Negotiate joins the participants to another group, whose root theirs reaches through open.
	// It ends in [Participants.Connect].
	Negotiate(all *Participants, open func() (Swap, error)) (*Comm, error)
	// HandOver waits until remote processes have all that was sent to them. The engine's lock is held.
	HandOver()
}

// A Swap gives the other group's root a value, and stores the one that it has given in theirs.
type Swap func(ours, theirs any) error

// SetRemoteJobs must come before the process meets another job.
func (p *Process) SetRemoteJobs(remote RemoteJobs) { p.remote = remote }

func (p *Process) metRemoteJob() bool { return p.remote != nil && p.remote.Met() }

// handOver comes before the last barrier. So once any rank has ended, other jobs have all that this job sent.
func (p *Process) handOver() {
	if p.metRemoteJob() {
		p.remote.HandOver()
	}
}

// precedes orders two processes in the same way everywhere.
func (p *Process) precedes(a, b int) bool {
	if !p.metRemoteJob() {
		return a < b
	}
	jobA, rankA := p.remote.Locate(a)
	jobB, rankB := p.remote.Locate(b)
	return jobA < jobB || jobA == jobB && rankA < rankB
}

// IsRemote reports whether a process belongs to another job.
func (p *Process) IsRemote(process int) bool { return process >= p.engine.Size() }

// HasRemote reports whether a group has a member of another job.
func (p *Process) HasRemote(g *group.Group) bool {
	return p.metRemoteJob() && g.FirstWhere(p.IsRemote) != Undefined
}

// JobNumber is the same for the members of one job, and differs from that of any other job in c.
func (c *Comm) JobNumber() int {
	if p := c.process; p.metRemoteJob() {
		return c.everyone().FirstWhere(p.world.group.Has)
	}
	return 0
}

// ConnectedTo reports whether the process shares a communicator with one of those that inJob picks out.
func (p *Process) ConnectedTo(inJob func(process int) bool) bool {
	p.registry.Lock()
	defer p.registry.Unlock()
	for _, c := range p.registry.comms {
		if !c.disconnecting.Load() && (c.group.FirstWhere(inJob) != Undefined || c.peers.FirstWhere(inJob) != Undefined) {
			return true
		}
	}
	return false
}

// Connect makes the intercommunicator to a remote group, as [Process.NewIntercomm] does. It returns
// once every member of both groups has done that and called connected.
func (all *Participants) Connect(remote *group.Group, context uint64, connected func()) (*Comm, error) {
	c := all.process.NewIntercomm(all.group, remote, context, all.handler)
	all.process.addFinalizePeers(c)
	connected()
	kind := all.kind
	if kind == coll.CommAccept { // both groups must name the same call
		kind = coll.CommConnect
	}
	// A member that is through may revoke c at once, which this context outlives.
	if err := c.allMembers(kind, connectOffset).barrier(); err != nil {
		return nil, cmp.Or(err, c.Free())
	}
	return c, nil
}
