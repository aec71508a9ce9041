package comm

import (
	"cmp"
	"slices"

	"github.com/highball-mpi/highball/internal/coll"
	"github.com/highball-mpi/highball/internal/datatype"
	"github.com/highball-mpi/highball/internal/group"
	"github.com/highball-mpi/highball/internal/mpierr"
	"github.com/highball-mpi/highball/internal/p2p"
	"github.com/highball-mpi/highball/internal/reduce"
)

func (c *Comm) child(g *group.Group, rank int, context uint64) *Comm {
	child := c.process.newComm(g, rank, c.ErrorHandler())
	child.open(context)
	return child
}

// newDup returns a duplicate that is not open yet, and the call that will give it its context.
func (c *Comm) newDup() (*Comm, coll.Call) {
	dup := c.process.newComm(c.group, c.rank, c.ErrorHandler())
	dup.peers = c.peers
	root := 0
	if !c.goesFirst() {
		root = c.group.Size()
	}
	return dup, coll.Call{Kind: coll.Bcast, For: coll.CommDup, Root: root, Receive: c.process.proposeContext(&dup.context, c.rank == root)}
}

// Dup returns a communicator with the same groups and a context of its own.
func (c *Comm) Dup() (*Comm, error) {
	dup, call := c.newDup()
	return c.finishDup(dup, c.collectiveFor(&call))
}

// finishDup opens a duplicate, unless its call has failed.
func (c *Comm) finishDup(dup *Comm, err error) (*Comm, error) {
	if err != nil {
		return nil, err
	}
	dup.openDup(c, dup.context)
	return dup, nil
}

// Idup starts a Dup. The new communicator may be used once the request is complete.
func (c *Comm) Idup() (*Comm, Request, error) {
	if err := c.CheckUsable(); err != nil {
		return nil, Request{}, err
	}
	p := c.process
	dup, call := c.newDup()
	p.engine.Lock()
	defer p.engine.Unlock()

	op := p.newOperation(c)
	p.engine.Begin(&op.Request)
	bcast := new(p2p.Request)
	finish := func() {
		if dup.failed = bcast.Status.Err != nil; !dup.failed && !dup.freed {
			dup.openDup(c, dup.context)
		}
		op.finish(Status{Source: AnySource, Tag: AnyTag, Err: bcast.Status.Err})
	}
	if c.team.Start(bcast, &call); bcast.Done() {
		finish()
	} else {
		bcast.Task = &p2p.Task{Advance: finish, For: &op.Request}
	}
	return dup, op.handle(), nil
}

// Abandon frees the result of an Idup, whether or not its request is complete.
func (c *Comm) Abandon() error {
	c.process.engine.Lock()
	opened := c.reach > 0
	c.freed = !opened
	c.process.engine.Unlock()
	if opened {
		return c.Free()
	}
	return nil
}

// AllgatherFor returns the value of every member, the local group's first, on behalf of the program's
// call of the given kind. T holds no pointer.
func AllgatherFor[T any](c *Comm, kind coll.Kind, own T) ([]T, error) {
	members := c.Size()
	if c.IsInter() {
		members += c.peers.Size()
	}
	all := make([]T, members)
	all[c.rank] = own
	return all, c.collectiveFor(&coll.Call{Kind: coll.Allgather, For: kind, InPlace: true, Receive: datatype.BytesOf(all[:1])})
}

// A splitEntry is what each rank tells all others in a Split.
type splitEntry struct {
	Color, Key int
	Context    uint64 // the id of the new communicator, should this rank lead it
}

// gatherSplit returns the entries of the local group, and of the remote one if there is one.
func (c *Comm) gatherSplit(kind coll.Kind, color, key int) (local, remote []splitEntry, err error) {
	all, err := AllgatherFor(c, kind, splitEntry{color, key, c.process.NewContext()})
	return all[:c.Size()], all[c.Size():], err
}

// withColor returns the members of a group that gave a color, in order, and the first one's context.
func withColor(parent *group.Group, entries []splitEntry, color int) (g *group.Group, context uint64) {
	ranks := make([]int, 0, 64) // on the stack
	for rank, e := range entries {
		if e.Color == color {
			ranks = append(ranks, rank)
		}
	}
	slices.SortStableFunc(ranks, func(a, b int) int { return cmp.Compare(entries[a].Key, entries[b].Key) })
	if len(ranks) > 0 {
		context = entries[ranks[0]].Context
	}
	if len(ranks) == parent.Size() && slices.IsSorted(ranks) {
		return parent, context
	}
	g, _ = parent.Include(ranks) // they are valid and distinct
	return g, context
}

// Split returns the communicator of the ranks that gave the same color, ordered by key and
// then by their rank in c. For the color Undefined it returns nil, and so it does for a color that
// only one group of an intercommunicator gave.
func (c *Comm) Split(color, key int) (*Comm, error) { return c.SplitFor(coll.CommSplit, color, key) }

// SplitFor is Split on behalf of the program's call of the given kind.
func (c *Comm) SplitFor(kind coll.Kind, color, key int) (*Comm, error) {
	if color < 0 && color != Undefined {
		return nil, mpierr.New(mpierr.Arg, "color %d is negative", color)
	}
	ours, theirs, err := c.gatherSplit(kind, color, key)
	if err != nil || color == Undefined {
		return nil, err
	}
	local, context := withColor(c.group, ours, color)
	if !c.IsInter() {
		return c.child(local, local.Rank(c.process.id), context), nil
	}
	remote, theirContext := withColor(c.peers, theirs, color)
	if remote.Size() == 0 {
		return nil, nil
	}
	return c.process.NewIntercomm(local, remote, min(context, theirContext), c.ErrorHandler()), nil
}

// Create returns the communicator of g, or nil if this process is not in it. Every rank
// of c calls it, and they may pass disjoint groups. In an intercommunicator each side passes one
// part of its own group, and all get nil if either is empty.
func (c *Comm) Create(g *group.Group) (*Comm, error) {
	if !c.IsInter() {
		return c.create(coll.CommCreate, g, createOffset, int(coll.CommCreate))
	}
	if err := c.checkSubgroup(g); err != nil {
		return nil, err
	}
	if rank := g.Rank(c.process.id); rank != Undefined {
		return c.SplitFor(coll.CommCreate, 0, rank)
	}
	return c.SplitFor(coll.CommCreate, Undefined, 0)
}

// CreateGroup is like Create, but only the members of g need call it. The tag tells apart
// calls that threads make at the same time; it is no concern of other messages.
func (c *Comm) CreateGroup(g *group.Group, tag int) (*Comm, error) {
	if err := c.CheckIntra("MPI_Comm_create_group"); err != nil {
		return nil, err
	}
	return c.create(coll.CommCreateGroup, g, createGroupOffset, tag)
}

func (c *Comm) checkSubgroup(g *group.Group) error {
	for rank := range g.Size() {
		if !c.group.Has(g.Process(rank)) {
			return mpierr.New(mpierr.Group, "rank %d of the group is not a member of %s", rank, c.describe())
		}
	}
	return nil
}

func (c *Comm) create(kind coll.Kind, g *group.Group, offset uint64, tag int) (*Comm, error) {
	if err := cmp.Or(c.checkLive(), checkTag(tag), c.checkSubgroup(g)); err != nil {
		return nil, err
	}
	rank := g.Rank(c.process.id)
	if rank == Undefined {
		return nil, nil
	}
	var id uint64
	members := c.process.participants(kind, c.context|offset, tag, c.group, g)
	if err := members.run(coll.Call{Kind: coll.Bcast, Receive: c.process.proposeContext(&id, rank == 0)}); err != nil {
		return nil, err
	}
	return c.child(g, rank, id), nil
}

// CreateFromGroup is [Comm.CreateGroup] with no parent. The members of g give the same name,
// which tells apart calls that threads make at the same time. A non-member gets nil.
func (p *Process) CreateFromGroup(g *group.Group, name string, handler *ErrorHandler) (*Comm, error) {
	if err := p.checkStringTag(name); err != nil || !g.Has(p.id) {
		return nil, err
	}
	members, done := p.participantsByName(coll.CommCreateFromGroup, fromGroupOffset, name, g)
	defer done()
	// A broadcast would let the first go on, and then wait at its exit for ranks that never start MPI.
	var id uint64
	if err := members.run(coll.Call{Kind: coll.Allreduce, Op: reduce.BitOr, InPlace: true, Receive: p.proposeContext(&id, members.IsRoot())}); err != nil {
		return nil, err
	}
	c := p.newComm(g, members.rank, handler)
	c.open(id)
	p.addFinalizePeers(c)
	return c, nil
}

// MaxStringTag is the most bytes in a string tag, MPI_MAX_STRINGTAG_LEN.
const MaxStringTag = 1024

func (p *Process) checkStringTag(name string) error {
	switch {
	case p.finalized.Load():
		return errFinalized()
	case len(name) > MaxStringTag:
		return mpierr.New(mpierr.Arg, "the string tag has %d bytes, and may have at most %d", len(name), MaxStringTag)
	}
	return nil
}
