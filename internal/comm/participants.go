package comm

import (
	"cmp"
	"encoding/json"
	"fmt"

	"github.com/highball-mpi/highball/internal/coll"
	"github.com/highball-mpi/highball/internal/datatype"
	"github.com/highball-mpi/highball/internal/group"
	"github.com/highball-mpi/highball/internal/mpierr"
	"github.com/highball-mpi/highball/internal/reduce"
)

// Participants are the processes that call one constructor. They have no communicator of their own yet,
// so they make their collectives in a context that is set aside for constructors, under a tag.
type Participants struct {
	process    *Process
	kind       coll.Kind
	group      *group.Group
	rank, root int
	handler    *ErrorHandler // for the new communicator
	perform    func(*coll.Call) error
	call       coll.Call // the current one, which would otherwise be allocated
}

// participants returns members, of which this process is one. Messages name their senders by rank in
// parent, so that different sets of its members may use one context and tag.
func (p *Process) participants(kind coll.Kind, context uint64, tag int, parent, members *group.Group) *Participants {
	team := p.collectives.NewTeam(context, parent.Rank(p.id), parent.Size(), parent)
	subgroup := coll.Subgroup{Rank: members.Rank(p.id), Tag: tag}
	if members != parent {
		for process := range members.Members() {
			subgroup.Ranks = append(subgroup.Ranks, parent.Rank(process))
		}
	}
	return &Participants{process: p, kind: kind, group: members, rank: subgroup.Rank, perform: func(call *coll.Call) error {
		p.engine.Lock()
		err := team.RunAmong(subgroup, call)
		p.engine.Unlock()
		return err
	}}
}

// allMembers returns the members of c, of both groups if there are two, in its context at an offset.
func (c *Comm) allMembers(kind coll.Kind, offset uint64) *Participants {
	all := c.everyone()
	return c.process.participants(kind, c.context|offset, int(kind), all, all)
}

// Participants returns the ranks of an intracommunicator, which all make the call of the given kind.
func (c *Comm) Participants(kind coll.Kind, root int) (*Participants, error) {
	if err := cmp.Or(c.checkLive(), c.CheckIntra(kind.Name()), c.checkRank(mpierr.Root, "root", root)); err != nil {
		return nil, err
	}
	all := c.allMembers(kind, createOffset)
	all.root, all.handler = root, c.ErrorHandler()
	return all, nil
}

// participantsByName returns the members, which all give the same string tag and have no parent
// communicator. Until done is called, reports know them as a communicator of that name.
func (p *Process) participantsByName(kind coll.Kind, offset uint64, name string, members *group.Group) (all *Participants, done func()) {
	context, tag := p.hashContext(name, members)
	standIn := p.newComm(members, members.Rank(p.id), nil)
	standIn.context = context
	standIn.SetName(name)
	p.registry.add(standIn)
	return p.participants(kind, context|offset, tag, members, members), func() { p.registry.remove(standIn) }
}

// Group returns the participants in order of rank.
func (all *Participants) Group() *group.Group { return all.group }

// IsRoot reports whether this process is the root of Bcast and Gather.
func (all *Participants) IsRoot() bool { return all.rank == all.root }

func (all *Participants) run(call coll.Call) error {
	all.call = call
	all.call.For = all.kind
	return all.perform(&all.call)
}

// barrier takes all its steps whatever fails, so a job that has ended holds nobody up.
func (all *Participants) barrier() error { return all.run(coll.Call{Kind: coll.Barrier}) }

// bcastSlice returns the root's values, which hold no pointers, on every participant.
func bcastSlice[T any](all *Participants, root int, values []T) ([]T, error) {
	length := len(values)
	if err := all.run(coll.Call{Kind: coll.Bcast, Root: root, Receive: bytesOf(&length)}); err != nil {
		return nil, err
	}
	if all.rank != root {
		values = make([]T, length)
	}
	return values, all.run(coll.Call{Kind: coll.Bcast, Root: root, Receive: datatype.BytesOf(values)})
}

// swapSlices is for two leaders that are the only participants.
func swapSlices[T any](leaders *Participants, ours []T) (theirs []T, err error) {
	var both [2][]T
	for root := 0; root < 2 && err == nil; root++ {
		both[root], err = bcastSlice(leaders, root, ours)
	}
	return both[1-leaders.rank], err
}

func encode(value any) []byte {
	data, _ := json.Marshal(value) // plain data always can be
	return data
}

// swap is the [Swap] of two such leaders.
func (all *Participants) swap(ours, theirs any) error {
	data, err := swapSlices(all, encode(ours))
	return cmp.Or(err, json.Unmarshal(data, theirs))
}

// Bcast copies the root's value, which is a pointer, to the others. Like Gather, it sends JSON.
func (all *Participants) Bcast(value any) error {
	data, err := bcastSlice(all, all.root, encode(value))
	return cmp.Or(err, json.Unmarshal(data, value))
}

// Gather fills the root's slice, to which values points, with each participant's own.
func (all *Participants) Gather(own, values any) error {
	data := encode(own)
	// Each block is an element of an array, padded to the longest so that they can go up a tree.
	length := []int{len(data) + 1}
	if err := all.run(coll.Call{Kind: coll.Allreduce, Op: reduce.Max, InPlace: true, Receive: wordsOf(length, 1)}); err != nil {
		return err
	}
	call := coll.Call{Kind: coll.Gather, Root: all.root, Send: datatype.Bytes(fmt.Appendf(nil, "%s%*s", data, length[0]-len(data), ","))}
	if !all.IsRoot() {
		return all.run(call)
	}
	array := make([]byte, 1+length[0]*all.group.Size())
	call.Receive = datatype.Bytes(array[1:][:length[0]])
	err := all.run(call)
	array[0], array[len(array)-1] = '[', ']'
	return cmp.Or(err, json.Unmarshal(array, values))
}
