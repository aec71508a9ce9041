package dynamic

import (
	"cmp"

	"github.com/highball-mpi/highball/internal/comm"
	"github.com/highball-mpi/highball/internal/mpierr"
)

// Two groups that may hold processes of several jobs negotiate in rounds. In each, a group's root
// gathers a message from its members, swaps that with the other root, and broadcasts both.
//
//  1. They exchange cards. If two of different jobs can share no memory, all open their networks, and
//     exchange cards again.
//  2. They confirm that they have stored the cards, so that no process is contacted by one that it does
//     not know, and agree on a context.
//  3. Each starts to watch the jobs that are new to it, and all pass a barrier, so no job ends unnoticed.
//
// So every member of a communicator has the cards of all the others, however it came to be made.

// A card introduces a process to those of other jobs.
type card struct {
	Job        string
	Size, Rank int
	Title      string // the program and its host, for messages
	Site       string // equal for processes that can share memory
	GlobalID   uint64 // its name to a transport

	Network string `json:",omitempty"` // how to reach it from other sites
	Secret  string `json:",omitempty"` // and what to prove there
}

// A message is what a process, or a whole group, says in one round.
type message struct {
	Cards   []card       `json:",omitempty"` // in order of rank
	Context uint64       `json:",omitempty"`
	Class   mpierr.Class `json:",omitempty"` // of the first failure
	Failure string       `json:",omitempty"`
}

func (m *message) fail(err error) {
	if err != nil && m.Class == mpierr.Success {
		m.Class, m.Failure = mpierr.ClassOf(err), err.Error()
	}
}

func (m *message) err(where string) error {
	if m.Class == mpierr.Success {
		return nil
	}
	return mpierr.New(m.Class, "%s%s", where, m.Failure)
}

// Negotiate returns an intercommunicator to another group, which calls it too. Only the root calls
// open, once its whole group has come, to reach that group's root. A failure anywhere is one for all.
func (m *Manager) Negotiate(all *comm.Participants, open func() (comm.Swap, error)) (*comm.Comm, error) {
	n := negotiation{all: all, open: open}
	ours, theirs, err := n.round(m.ownCard(false))
	if err == nil && lackNetwork(ours.Cards, theirs.Cards) {
		ours, theirs, err = n.round(m.ownCard(true))
	}
	if err != nil {
		return nil, err
	}
	var processes []int
	byJob := map[job][]int{}
	for _, c := range theirs.Cards {
		j, process := m.add(c)
		if processes = append(processes, process); m.Process.IsRemote(process) {
			byJob[j] = append(byJob[j], process)
		}
	}
	remote, err := all.RemoteGroup(processes)
	if err != nil {
		return nil, err
	}
	if ours, theirs, err = n.round(message{Context: m.Process.NewContext()}); err != nil {
		return nil, err
	}
	return all.Connect(remote, min(ours.Context, theirs.Context), func() {
		rank := all.Group().Rank(m.Process.ID())
		for j, members := range byJob {
			m.startWatch(j, members[rank%len(members)])
		}
	})
}

// lackNetwork reports whether some pair from two jobs has no site in common, nor both a network.
func lackNetwork(ours, theirs []card) bool {
	type kind struct {
		job, site string
		networked bool
	}
	kinds := func(cards []card) map[kind]bool {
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

// A negotiation is one group's side of the rounds.
type negotiation struct {
	all  *comm.Participants
	open func() (comm.Swap, error)
	swap comm.Swap // the root's, once it is open
}

func (n *negotiation) round(own message) (ours, theirs message, err error) {
	var members []message
	var both [2]message
	if err := n.all.Gather(own, &members); err != nil {
		return ours, theirs, err
	}
	if n.all.IsRoot() {
		both[0].Context = own.Context
		for _, member := range members {
			both[0].Cards = append(both[0].Cards, member.Cards...)
			both[0].fail(member.err(""))
		}
		both[0].fail(n.swapWithOtherRoot(both[0], &both[1]))
	}
	err = n.all.Bcast(&both)
	return both[0], both[1], cmp.Or(err, both[0].err(""), both[1].err("in the other group: "))
}

func (n *negotiation) swapWithOtherRoot(ours message, theirs *message) (err error) {
	if n.swap == nil {
		if ours.Class != mpierr.Success { // no other group waits for this one yet
			return nil
		}
		if n.swap, err = n.open(); err != nil {
			return err
		}
	}
	return n.swap(ours, theirs)
}
