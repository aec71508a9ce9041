package comm

import (
	"cmp"

	"github.com/highball-mpi/highball/internal/coll"
	"github.com/highball-mpi/highball/internal/datatype"
	"github.com/highball-mpi/highball/internal/group"
	"github.com/highball-mpi/highball/internal/mpierr"
)

// MaxStringTag is the most bytes in a string tag, MPI_MAX_STRINGTAG_LEN.
const MaxStringTag = 1024

// CreateIntercomm joins c's group to another, which makes the same call. The groups' leaders find
// each other in peer, where they leave the program's messages alone. Only the leader's peer,
// remoteLeader and tag count; if they are wrong, its whole group fails.
func (c *Comm) CreateIntercomm(localLeader int, peer *Comm, remoteLeader, tag int) (*Comm, error) {
	if err := cmp.Or(c.checkLive(), c.CheckIntra("MPI_Intercomm_create")); err != nil {
		return nil, err
	}
	if uint(localLeader) >= uint(c.reach) {
		return nil, c.noSuchRank(mpierr.Rank, "local leader", localLeader)
	}
	g := c.gathering(introducing)
	g.leader = localLeader
	meet := func() (news introduction, members []int32, err error) {
		if peer == nil {
			return news, nil, mpierr.New(mpierr.Comm, "the leader has no peer communicator")
		}
		if err := cmp.Or(peer.checkUsable(), checkTag(tag)); err != nil {
			return news, nil, err
		}
		if uint(remoteLeader) >= uint(peer.reach) {
			return news, nil, peer.noSuchRank(mpierr.Rank, "remote leader", remoteLeader)
		}
		return rendezvous{c.process, peer.context | leadersOffset, tag, peer.group, peer.peers}.introduce(g, peer.peers.Process(remoteLeader))
	}
	return g.join(c.ErrorHandler(), meet, func(data datatype.Buffer) error {
		return c.serve(&coll.Call{Kind: coll.Bcast, For: coll.IntercommCreate, Root: localLeader, Receive: data})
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
	r, leave := p.meetByName(name, local, fromGroupsOffset)
	defer leave()
	g := &gathering{rendezvous: r, group: local, leader: localLeader}
	meet := func() (news introduction, members []int32, err error) {
		if remote == nil {
			return news, nil, mpierr.New(mpierr.Group, "the leader has no remote group")
		}
		if err := remote.CheckRank(remoteLeader); err != nil {
			return news, nil, err
		}
		other := remote.Process(remoteLeader)
		leaders := group.Of(p.id).Union(group.Of(other))
		if p.precedes(other, p.id) {
			leaders = group.Of(other, p.id)
		}
		r, leave := p.meetByName(name, leaders, fromGroupsOffset)
		defer leave()
		return r.introduce(g, other)
	}
	c, err := g.join(handler, meet, func(data datatype.Buffer) error { return r.spread(local, localLeader, data) })
	if err == nil {
		p.addFinalizePeers(c)
	}
	return c, err
}

// CreateFromGroup is [Comm.CreateGroup] with no parent. The members of group give the same name,
// which tells apart calls that threads make at the same time. A non-member gets nil.
func (p *Process) CreateFromGroup(group *group.Group, name string, handler *ErrorHandler) (*Comm, error) {
	if err := p.checkStringTag(name); err != nil || !group.Has(p.id) {
		return nil, err
	}
	r, leave := p.meetByName(name, group, fromGroupOffset)
	defer leave()
	if err := r.muster(group); err != nil { // or the first would keep company with ranks that never come
		return nil, err
	}
	context, err := r.spreadContext(group)
	if err != nil {
		return nil, err
	}
	c := p.newComm(group, group.Rank(p.id), handler)
	c.open(context)
	p.addFinalizePeers(c)
	return c, nil
}

func (p *Process) checkStringTag(name string) error {
	switch {
	case p.finalized.Load():
		return errFinalized()
	case len(name) > MaxStringTag:
		return mpierr.New(mpierr.Arg, "the string tag has %d bytes, and may have at most %d", len(name), MaxStringTag)
	}
	return nil
}

// An introduction is what a leader tells the other leader of its group, and then its group of the
// other. The members' process ids follow, unless several jobs are involved: the groups then meet as
// strangers do.
type introduction struct {
	Context uint64
	Size    int32
	Failure int32 // the class of the leader's error

	SeveralJobs bool
}

// introduce has this process, the leader of g, trade groups with another leader.
func (r rendezvous) introduce(g *gathering, leader int) (news introduction, members []int32, err error) {
	local := g.group
	if local.Has(leader) {
		return news, nil, mpierr.New(mpierr.Rank, "the remote leader is rank %d of the local group, but the groups must be disjoint", local.Rank(leader))
	}
	both := []introduction{{Context: r.NewContext(), Size: int32(local.Size()), SeveralJobs: r.HasOutsiders(local) || r.IsRemote(leader)}, {}}
	if err := r.swap(leader, datatype.BytesOf(both[:1]), datatype.BytesOf(both[1:])); err != nil {
		return news, nil, err
	}
	if both[0].SeveralJobs || both[1].SeveralJobs {
		g.talk = r.talkTo(leader)
		return introduction{SeveralJobs: true}, nil, nil
	}
	ours := make([]int32, 0, local.Size())
	for process := range local.Members() {
		ours = append(ours, int32(process))
	}
	news, members = both[1], make([]int32, both[1].Size)
	news.Context = min(both[0].Context, both[1].Context)
	return news, members, r.swap(leader, datatype.BytesOf(ours), datatype.BytesOf(members))
}

func errOverlap(rank int) error {
	return mpierr.New(mpierr.Group, "rank %d of the remote group is in the local one too, but the groups must be disjoint", rank)
}

// join makes an intercommunicator from what the leader learns in meet, and passes on by announce.
func (g *gathering) join(handler *ErrorHandler,
	meet func() (introduction, []int32, error), announce func(datatype.Buffer) error,
) (*Comm, error) {
	p, local, leader := g.Process, g.group, g.leader
	news, leads := make([]introduction, 1), local.Process(leader) == p.id
	var members []int32
	var failure error
	if leads {
		if news[0], members, failure = meet(); failure != nil {
			news[0].Failure = int32(mpierr.ClassOf(failure))
		}
	}
	if err := cmp.Or(failure, announce(datatype.BytesOf(news))); err != nil {
		return nil, err
	}
	if class := mpierr.Class(news[0].Failure); class != 0 {
		return nil, mpierr.New(class, "the local leader, rank %d, failed to meet the remote one: see its error", leader)
	}
	if news[0].SeveralJobs {
		return g.meet(introducing, handler)
	}
	if !leads {
		members = make([]int32, news[0].Size)
	}
	if err := announce(datatype.BytesOf(members)); err != nil {
		return nil, err
	}
	var remote []int
	for rank, process := range members {
		if local.Has(int(process)) {
			return nil, errOverlap(rank)
		}
		remote = append(remote, int(process))
	}
	return p.NewIntercomm(local, group.Of(remote...).OwnedBy(local.Owner()), news[0].Context, handler), nil
}
