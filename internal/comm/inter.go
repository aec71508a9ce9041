package comm

import (
	"github.com/highball-mpi/highball/internal/coll"
	"github.com/highball-mpi/highball/internal/group"
	"github.com/highball-mpi/highball/internal/mpierr"
)

// Root is what the root of a collective on an intercommunicator passes for the root: MPI_ROOT.
// The rest of its group pass ProcNull.
const Root = coll.IsRoot

// NewIntercomm returns this process's end of an intercommunicator, without communicating. The
// groups must be disjoint and not empty, with this process in local. All members of both must pass
// the same context, which one of them has had from [Process.NewContext].
func (p *Process) NewIntercomm(local, remote *group.Group, context uint64, handler *ErrorHandler) *Comm {
	c := p.newComm(local, local.Rank(p.id), handler)
	c.peers, c.context, c.reach = remote, context, remote.Size()
	c.team = p.collectives.NewInterTeam(context|collectiveOffset, c.rank, local.Size(), local, remote.Size(), remote)
	if p.HasRemote(local) || p.HasRemote(remote) {
		c.team.NameByPlace(c.goesFirst())
	}
	p.registry.add(c)
	return c
}

// IsInter reports whether c joins two groups.
func (c *Comm) IsInter() bool { return c.peers != c.group }

// IsRoot reports whether this rank is the root of a collective to which it passes root.
func (c *Comm) IsRoot(root int) bool {
	if c.IsInter() {
		return root == Root
	}
	return root == c.rank
}

// RemoteGroup returns the other group of an intercommunicator, or else nil.
func (c *Comm) RemoteGroup() *group.Group {
	if !c.IsInter() {
		return nil
	}
	return c.peers
}

// Senders returns the processes that sources, destinations and the blocks of a collective stand
// for: the remote group if there is one.
func (c *Comm) Senders() *group.Group { return c.peers }

// CheckIntra refuses an intercommunicator on behalf of the named call.
func (c *Comm) CheckIntra(call string) error {
	if c.IsInter() {
		return mpierr.New(mpierr.Comm, "%s is not defined on an intercommunicator; merge its groups first", call)
	}
	return nil
}

// CheckInter refuses an intracommunicator.
func (c *Comm) CheckInter() error {
	if !c.IsInter() {
		return mpierr.New(mpierr.Comm, "%s is not an intercommunicator", c.describe())
	}
	return nil
}

// goesFirst breaks ties between the two groups, and holds in exactly one. It holds in an
// intracommunicator too.
func (c *Comm) goesFirst() bool { return !c.process.precedes(c.peers.Process(0), c.group.Process(0)) }

// Merge returns an intracommunicator of both groups, in which one that passes high comes after one
// that does not.
func (c *Comm) Merge(high bool) (*Comm, error) {
	if err := c.CheckInter(); err != nil {
		return nil, err
	}
	key := 0
	if high {
		key = 1
	}
	local, remote, err := c.gatherSplit(coll.IntercommMerge, 0, key)
	if err != nil {
		return nil, err
	}
	for _, entries := range [][]splitEntry{local, remote} {
		for rank, e := range entries {
			if e.Key != entries[0].Key {
				return nil, mpierr.New(mpierr.NotSame, "ranks 0 and %d of one group pass different values for high", rank)
			}
		}
	}
	if ours, theirs := local[0].Key, remote[0].Key; ours < theirs || ours == theirs && c.goesFirst() {
		return c.child(c.group.Union(c.peers), c.rank, local[0].Context), nil
	}
	return c.child(c.peers.Union(c.group), c.peers.Size()+c.rank, remote[0].Context), nil
}

// checkCallAcross is checkCall for an intercommunicator.
func (c *Comm) checkCallAcross(call *coll.Call) error {
	switch call.Kind {
	case coll.Scan:
		return c.CheckIntra("MPI_Scan")
	case coll.Exscan:
		return c.CheckIntra("MPI_Exscan")
	case coll.Bcast, coll.Gather, coll.Gatherv, coll.Scatter, coll.Scatterv, coll.Reduce:
		if call.Root == ProcNull {
			return nil
		}
		if call.Root != Root && uint(call.Root) >= uint(c.reach) {
			return c.noSuchRank(mpierr.Root, "root", call.Root)
		}
	}
	if call.InPlace && call.Root != Root { // a root has no block of its own, wherever it says that is
		return mpierr.New(mpierr.Buffer, "a collective on an intercommunicator cannot work in place")
	}
	return c.checkBuffers(call, call.Root == Root)
}

// everyone returns all members, of both groups if there are two, in an order that they agree on.
func (c *Comm) everyone() *group.Group {
	switch {
	case !c.IsInter():
		return c.group
	case c.goesFirst():
		return c.group.Union(c.peers)
	}
	return c.peers.Union(c.group)
}
