package mpi

import (
	"github.com/highball-mpi/highball/internal/coll"
	"github.com/highball-mpi/highball/internal/comm"
	"github.com/highball-mpi/highball/internal/mpierr"
)

// Root is what the root of a collective on an intercommunicator passes for the root. The rest of
// its group pass ProcNull, and the other group passes its rank.
const Root = comm.Root

// Intercomm joins c's ranks to those of another communicator, which make the same call, in an
// intercommunicator. There, every source, destination and root is a rank of the other group, and
// collectives move data from each group to the other.
//
// The groups meet through their leaders: rank leader of c, and rank remoteLeader of peer, a
// communicator that holds both. Only the leaders need peer, remoteLeader and tag. The tag is no
// concern of other messages.
func (c *Comm) Intercomm(leader int, peer *Comm, remoteLeader, tag int) (*Comm, error) {
	defer record().end()
	var through *comm.Comm
	if peer != nil {
		through = peer.core
	}
	return newComm(c.core.CreateIntercomm(leader, through, remoteLeader, tag))
}

// IntercommOfGroups returns an intercommunicator between two disjoint groups, or nil if one is
// empty. Only their members call it, all with the same name, and each passes its own group as
// local. c may be any communicator of the calling process.
func (c *Comm) IntercommOfGroups(local, remote Group, name string) (*Comm, error) {
	defer record().end()
	return newComm(c.core.Process().CreateIntercommFromGroups(local.members(), 0, remote.members(), 0, name, c.core.ErrorHandler()))
}

// Merge returns an ordinary communicator of both groups of an intercommunicator. A group that
// passes high gets the ranks after one that does not. It is collective.
func (c *Comm) Merge(high bool) (*Comm, error) {
	defer record().end()
	return newComm(c.core.Merge(high))
}

// IsInter reports whether c is an intercommunicator. Rank, Size and Group then describe this
// process's own group.
func (c *Comm) IsInter() bool { return c.core.IsInter() }

// RemoteGroup returns the other group of an intercommunicator, and else the empty group.
func (c *Comm) RemoteGroup() Group { return Group{c.core.RemoteGroup()} }

// RemoteSize returns the size of RemoteGroup.
func (c *Comm) RemoteSize() int { return c.RemoteGroup().Size() }

// IsRoot reports whether this rank is the root of a collective to which it passes root.
func (c *Comm) IsRoot(root int) bool { return c.core.IsRoot(root) }

// peers is how many blocks a buffer has, if it has one for each rank.
func (c *Comm) peers() int { return c.core.Senders().Size() }

// describeBlocks is for an intercommunicator, where a rank's own block says nothing of the others'.
// It cuts a slice into a block for each remote rank, and puts their length in count.
func describeBlocks(c *Comm, count *int, name string, length int) error {
	if *count = length / c.peers(); length%c.peers() != 0 {
		return mpierr.New(mpierr.Count, "%s has %d elements, which %d remote ranks cannot share equally", name, length, c.peers())
	}
	return nil
}

// localCounts returns every count that the ranks of this process's own group pass.
func localCounts(c *Comm, count int) ([]int, error) {
	counts := make([]int, c.peers())
	if err := Allgather(c, []int{count}, counts); err != nil || !c.IsInter() {
		return counts, err
	}
	// Each group now has the other's, and its first rank sends them back.
	if c.Rank() != 0 {
		counts = nil
	}
	own, lengths := make([]int, c.Size()), make([]int, c.peers())
	lengths[0] = len(own)
	call := coll.Call{Kind: coll.Allgatherv}
	return own, c.run(&call, describeGatherv(c, &call, counts, own, lengths))
}
