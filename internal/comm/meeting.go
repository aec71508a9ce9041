package comm

import (
	"cmp"
	"encoding/json"
	"slices"

	"github.com/highball-mpi/highball/internal/datatype"
	"github.com/highball-mpi/highball/internal/group"
	"github.com/highball-mpi/highball/internal/mpierr"
)

// Two groups that may hold processes of several jobs meet in rounds. In each, a group's leader
// gathers a note from its members, swaps that with the other leader, and spreads both notes.
//
// 1. They exchange cards. If two that have yet to talk share no site, they all open their networks,
// and exchange cards again.
// 2. They tell each other that they have read the cards, so nobody is ever called by a stranger.
// 3. Each ties itself to the jobs that are new to it, and all pass a barrier, so no job ends unnoticed.
//
// So every member of a communicator has the cards of all the others, however it came to be made.

// A Card introduces a process to those of other jobs.
type Card struct {
	Job        string
	Size, Rank int
	Title      string // the program and its host, for messages
	Site       string // equal for processes that can share memory
	Badge      uint64 // its name to a transport

	Network string `json:",omitempty"` // how to reach it from other sites
	Secret  string `json:",omitempty"` // and what to prove there
}

// A Purpose is the call that members gather for. It is the tag of their messages.
type Purpose int

// The purposes.
const (
	creating Purpose = iota
	introducing
	Spawning
	Accepting
	Connecting
	Joining
	disconnecting
)

func (p Purpose) String() string {
	return "MPI_" + [...]string{"Comm_create", "Intercomm_create", "Comm_spawn", "Comm_accept", "Comm_connect", "Comm_join", "Comm_disconnect"}[p]
}

// A Talk gives the other leader a message, and returns the one that it has given.
type Talk func(ours []byte) (theirs []byte, err error)

// A note is what a group says in one round.
type note struct {
	Cards   []Card       `json:",omitempty"` // in order of rank
	Context uint64       `json:",omitempty"`
	Class   mpierr.Class `json:",omitempty"` // of the first failure
	Failure string       `json:",omitempty"`
}

func (n *note) fail(err error) {
	if err != nil && n.Class == mpierr.Success {
		n.Class, n.Failure = mpierr.ClassOf(err), err.Error()
	}
}

func (n *note) err() error {
	if n.Class == mpierr.Success {
		return nil
	}
	return mpierr.New(n.Class, "%s", n.Failure)
}

func encode(v any) []byte {
	data, _ := json.Marshal(v) // plain data always can be
	return data
}

// A gathering is a group at a rendezvous.
type gathering struct {
	rendezvous
	group  *group.Group
	leader int

	// The leader has a talk, or opens one when its whole group has come.
	talk Talk
	open func() (Talk, error)
}

func (c *Comm) gathering(purpose Purpose) *gathering {
	all := c.everyone()
	return &gathering{rendezvous: rendezvous{c.process, c.context | createOffset, int(purpose), all, nil}, group: all}
}

func (c *Comm) checkGathering(purpose Purpose, root int) error {
	if err := cmp.Or(c.checkLive(), c.CheckIntra(purpose.String())); err != nil {
		return err
	}
	if uint(root) >= uint(c.reach) {
		return c.noSuchRank(mpierr.Root, "root", root)
	}
	return nil
}

// Meet returns an intercommunicator to another group, which calls it too. Only the root calls open,
// to reach that group's root. A failure anywhere is one for all members.
func (c *Comm) Meet(purpose Purpose, root int, open func() (Talk, error)) (*Comm, error) {
	if err := c.checkGathering(purpose, root); err != nil {
		return nil, err
	}
	g := c.gathering(purpose)
	g.leader, g.open = root, open
	return g.meet(purpose, c.ErrorHandler())
}

// Announce returns the root's data on every rank.
func (c *Comm) Announce(purpose Purpose, root int, data []byte) ([]byte, error) {
	if err := c.checkGathering(purpose, root); err != nil {
		return nil, err
	}
	g := c.gathering(purpose)
	g.leader = root
	return g.announce(data)
}

func (g *gathering) meet(purpose Purpose, handler *ErrorHandler) (*Comm, error) {
	ours, theirs, err := g.exchangeCards(false)
	if err == nil && lackNetwork(ours.Cards, theirs.Cards) {
		ours, theirs, err = g.exchangeCards(true)
	}
	if err != nil {
		return nil, err
	}
	remote, byJob := []int(nil), map[Job][]int{}
	for rank, card := range theirs.Cards {
		job := g.jobNamed(card.Job, card.Size)
		process := job.First + card.Rank
		if g.group.Has(process) {
			return nil, errOverlap(rank)
		}
		if remote = append(remote, process); g.IsRemote(process) {
			g.jobs.outside.Learn(job, process, card)
			byJob[job] = append(byJob[job], process)
		}
	}
	if _, _, err := g.confer(note{}); err != nil {
		return nil, err
	}
	c := g.NewIntercomm(g.group, group.Of(remote...), min(ours.Context, theirs.Context), handler)
	g.addFinalizePeers(c)
	for job, members := range byJob {
		g.jobs.outside.Tie(job, members[c.rank%len(members)])
	}
	if purpose == Accepting { // the two groups need one tag
		purpose = Connecting
	}
	last := c.gathering(purpose)
	last.context = c.context | connectOffset // a member that is through may revoke c at once
	if err := last.barrier(); err != nil {
		return nil, cmp.Or(err, c.Free())
	}
	return c, nil
}

func (g *gathering) exchangeCards(network bool) (ours, theirs note, err error) {
	card, err := g.jobs.outside.Card(network)
	own := note{Cards: []Card{card}, Context: sharedContext()}
	own.fail(err)
	return g.confer(own)
}

// lackNetwork reports whether some pair from two jobs has no site in common, nor both a network.
func lackNetwork(ours, theirs []Card) bool {
	type kind struct {
		job, site string
		networked bool
	}
	kinds := func(cards []Card) map[kind]bool {
		set := map[kind]bool{}
		for _, c := range cards {
			set[kind{c.Job, c.Site, c.Network != ""}] = true
		}
		return set
	}
	others := kinds(theirs)
	for a := range kinds(ours) {
		for b := range others {
			if a.job != b.job && a.site != b.site && (!a.networked || !b.networked) {
				return true
			}
		}
	}
	return false
}

// confer is one round.
func (g *gathering) confer(own note) (ours, theirs note, err error) {
	var both [2]note
	if both[0], err = g.gather(own); err != nil {
		return ours, theirs, err
	}
	var data []byte
	if g.group.Process(g.leader) == g.id {
		both[0].fail(g.swapNotes(&both[0], &both[1]))
		data = encode(both)
	}
	if data, err = g.announce(data); err == nil {
		err = json.Unmarshal(data, &both)
	}
	if both[1].Failure != "" {
		both[1].Failure = "in the other group: " + both[1].Failure
	}
	return both[0], both[1], cmp.Or(err, both[0].err(), both[1].err())
}

func (g *gathering) swapNotes(ours, theirs *note) (err error) {
	if g.talk == nil {
		if ours.Class != mpierr.Success { // nobody else need hear of it
			return nil
		}
		if g.talk, err = g.open(); err != nil {
			return err
		}
	}
	answer, err := g.talk(encode(ours))
	if err != nil {
		return err
	}
	return json.Unmarshal(answer, theirs)
}

// gather joins the members' notes, up a binomial tree. Only the leader's result is whole.
func (g *gathering) gather(n note) (note, error) {
	size := g.group.Size()
	position := (g.group.Rank(g.id) - g.leader + size) % size
	at := func(position int) int { return g.group.Process((position + g.leader) % size) }
	for span := 1; span < size; span *= 2 {
		if position&span != 0 {
			return n, g.sendBytes(at(position-span), encode(n))
		}
		if position+span < size {
			var part note
			data, err := g.receiveBytes(at(position + span))
			if err = cmp.Or(err, json.Unmarshal(data, &part)); err != nil {
				return n, err
			}
			n.Cards = append(n.Cards, part.Cards...)
			n.fail(part.err())
		}
	}
	if len(n.Cards) == size { // they are in order from the leader
		n.Cards = slices.Concat(n.Cards[size-g.leader:], n.Cards[:size-g.leader])
	}
	return n, nil
}

func (g *gathering) announce(data []byte) ([]byte, error) {
	length := []int{len(data)}
	if err := g.spread(g.group, g.leader, datatype.BytesOf(length)); err != nil {
		return nil, err
	}
	if g.group.Process(g.leader) != g.id {
		data = make([]byte, length[0])
	}
	return data, g.spread(g.group, g.leader, datatype.Bytes(data))
}

// barrier goes through all its steps whatever fails, so a job that ends holds nobody up.
func (g *gathering) barrier() (err error) {
	size, rank, nothing := g.group.Size(), g.group.Rank(g.id), datatype.Bytes(nil)
	for span := 1; span < size; span *= 2 {
		err = cmp.Or(err, g.pass(g.group.Process((rank+span)%size), nothing, g.group.Process((rank-span+size)%size), nothing))
	}
	return err
}

// talkTo is the Talk of two leaders that can send each other messages already.
func (r rendezvous) talkTo(leader int) Talk {
	return func(ours []byte) ([]byte, error) {
		lengths := []int{len(ours), 0}
		if err := r.swap(leader, datatype.BytesOf(lengths[:1]), datatype.BytesOf(lengths[1:])); err != nil {
			return nil, err
		}
		theirs := make([]byte, lengths[1])
		return theirs, r.swap(leader, datatype.Bytes(ours), datatype.Bytes(theirs))
	}
}
