package comm

import (
	"cmp"
	"slices"

	"github.com/highball-mpi/highball/internal/coll"
	"github.com/highball-mpi/highball/internal/group"
	"github.com/highball-mpi/highball/internal/mpierr"
)

// CreateIntercomm joins c's group to another, which makes the same call. The groups' leaders find
// each other in peer, where they leave the program's messages alone. Only the leader's peer,
// remoteLeader and tag count; if they are wrong, its whole group fails.
func (c *Comm) CreateIntercomm(localLeader int, peer *Comm, remoteLeader, tag int) (*Comm, error) {
	if err := cmp.Or(c.checkLive(), c.CheckIntra("MPI_Intercomm_create"), c.checkRank(mpierr.Rank, "local leader", localLeader)); err != nil {
		return nil, err
	}
	// For its group it is one of c's own collectives, so a rank that makes another is found out.
	all := &Participants{c.process, coll.IntercommCreate, c.group, c.rank, localLeader, c.ErrorHandler(), c.collectiveFor, coll.Call{}}
	return all.createIntercomm(func() (*Participants, error) {
		if peer == nil {
			return nil, mpierr.New(mpierr.Comm, "the leader has no peer communicator")
		}
		if err := cmp.Or(peer.CheckUsable(), checkTag(tag), peer.checkRank(mpierr.Rank, "remote leader", remoteLeader)); err != nil {
			return nil, err
		}
		pair, err := all.leadersWith(peer.peers.Process(remoteLeader))
		if err != nil {
			return nil, err
		}
		return c.process.participants(all.kind, peer.context|leadersOffset, tag, peer.everyone(), pair), nil
	})
}

// CreateIntercommFromGroups is CreateIntercomm with no communicator to start from. Both groups give
// the same name. Only the leader needs remote and remoteLeader. If a group is empty it returns nil.
func (p *Process) CreateIntercommFromGroups(local *group.Group, localLeader int, remote *group.Group, remoteLeader int, name string, handler *ErrorHandler) (*Comm, error) {
	if err := p.checkStringTag(name); err != nil || local.Size() == 0 || remote != nil && remote.Size() == 0 {
		return nil, err
	}
	if !local.Has(p.id) {
		return nil, mpierr.New(mpierr.Group, "this process is not a member of the local group")
	}
	if err := local.CheckRank(localLeader); err != nil {
		return nil, err
	}
	all, done := p.participantsByName(coll.IntercommCreateFromGroups, fromGroupsOffset, name, local)
	defer done()
	all.root, all.handler = localLeader, handler
	leadersDone := func() {}
	c, err := all.createIntercomm(func() (leaders *Participants, _ error) {
		if remote == nil {
			return nil, mpierr.New(mpierr.Group, "the leader has no remote group")
		}
		if err := remote.CheckRank(remoteLeader); err != nil {
			return nil, err
		}
		pair, err := all.leadersWith(remote.Process(remoteLeader))
		if err == nil {
			leaders, leadersDone = p.participantsByName(all.kind, fromGroupsOffset, name, pair)
		}
		return leaders, err
	})
	leadersDone()
	if err == nil {
		p.addFinalizePeers(c)
	}
	return c, err
}

// An introduction is what a leader tells the other leader of its own group, and then its group of the
// other. These are the indices of its words.
const (
	introFailure     = iota // the class of the leader's error
	introContext            // the least that a leader has proposed
	introSeveralJobs        // 1 if so: they agree on no process ids, and must negotiate
	introMembers            // the process ids, from here on
)

// leadersWith returns this process and the leader of another group, in an order that both agree on.
func (all *Participants) leadersWith(other int) (*group.Group, error) {
	p := all.process
	if rank := all.group.Rank(other); rank != Undefined {
		return nil, mpierr.New(mpierr.Rank, "the remote leader is rank %d of the local group, but the groups must be disjoint", rank)
	}
	if p.precedes(other, p.id) {
		return group.Of(other, p.id), nil
	}
	return group.Of(p.id, other), nil
}

// introduce has the leader of all trade introductions with the other of the leaders.
func (all *Participants) introduce(leaders *Participants) ([]int, error) {
	p := all.process
	ours := slices.AppendSeq([]int{introContext: int(p.NewContext()), introSeveralJobs: 0}, all.group.Members())
	if p.HasRemote(all.group) || p.HasRemote(leaders.group) {
		ours[introSeveralJobs] = 1
	}
	theirs, err := swapSlices(leaders, ours)
	if err != nil {
		return nil, err
	}
	theirs[introContext] = min(theirs[introContext], ours[introContext])
	theirs[introSeveralJobs] |= ours[introSeveralJobs]
	return theirs, nil
}

// createIntercomm joins the participants to another group. Only their root, the leader, calls findLeaders.
func (all *Participants) createIntercomm(findLeaders func() (*Participants, error)) (*Comm, error) {
	var leaders *Participants
	var theirs []int
	var failure error
	if all.IsRoot() {
		if leaders, failure = findLeaders(); failure == nil {
			theirs, failure = all.introduce(leaders)
		}
		if failure != nil {
			theirs = []int{introFailure: int(mpierr.ClassOf(failure))}
		}
	}
	theirs, err := bcastSlice(all, all.root, theirs)
	switch err := cmp.Or(failure, err); {
	case err != nil:
		return nil, err
	case theirs[introFailure] != 0:
		return nil, mpierr.New(mpierr.Class(theirs[introFailure]), "the local leader, rank %d, failed to meet the remote one: see its error", all.root)
	case theirs[introSeveralJobs] != 0:
		return all.process.remote.Negotiate(all, func() (Swap, error) { return leaders.swap, nil })
	}
	remote, err := all.RemoteGroup(theirs[introMembers:])
	if err != nil {
		return nil, err
	}
	return all.process.NewIntercomm(all.group, remote, uint64(theirs[introContext]), all.handler), nil
}

// RemoteGroup returns the other group of the participants' intercommunicator, unless the two overlap.
func (all *Participants) RemoteGroup(processes []int) (*group.Group, error) {
	if rank := slices.IndexFunc(processes, all.group.Has); rank >= 0 {
		return nil, mpierr.New(mpierr.Group, "rank %d of the remote group is in the local one too, but the groups must be disjoint", rank)
	}
	return group.Of(processes...).OwnedBy(all.group.Owner()), nil
}
