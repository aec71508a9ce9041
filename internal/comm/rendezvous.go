package comm

import (
	"cmp"
	"encoding/binary"
	"hash/fnv"

	"github.com/highball-mpi/highball/internal/datatype"
	"github.com/highball-mpi/highball/internal/group"
	"github.com/highball-mpi/highball/internal/p2p"
)

// A rendezvous is where processes talk before they have a communicator: a lane of some context,
// and a tag. Messages name their senders by rank in a group that all know, or else in a second one.
type rendezvous struct {
	*Process
	context uint64
	tag     int

	names, otherNames *group.Group
}

func (r rendezvous) envelope(sender int) p2p.Envelope {
	name := r.names.Rank(sender)
	if name == Undefined {
		name = r.otherNames.Rank(sender)
	}
	return p2p.Envelope{Context: r.context, Source: int32(name), Tag: int32(r.tag)}
}

func (r rendezvous) send(to int, data datatype.Buffer) error {
	return r.complete(func(q *p2p.Request) { r.engine.Send(q, to, r.envelope(r.id), data, p2p.Standard) })
}

func (r rendezvous) receive(from int, room datatype.Buffer) error {
	return r.complete(func(q *p2p.Request) { r.engine.Receive(q, from, r.envelope(from), room) })
}

func (r rendezvous) complete(start func(*p2p.Request)) error {
	var request p2p.Request
	r.engine.Lock()
	start(&request)
	r.engine.Wait(&request)
	r.engine.Unlock()
	return request.Status.Err
}

func (r rendezvous) sendBytes(to int, data []byte) error {
	return cmp.Or(r.send(to, datatype.BytesOf([]int{len(data)})), r.send(to, datatype.Bytes(data)))
}

func (r rendezvous) receiveBytes(from int) ([]byte, error) {
	length := make([]int, 1)
	if err := r.receive(from, datatype.BytesOf(length)); err != nil {
		return nil, err
	}
	data := make([]byte, length[0])
	return data, r.receive(from, datatype.Bytes(data))
}

// spread passes data from one rank of group to the others, down a binomial tree.
func (r rendezvous) spread(group *group.Group, root int, data datatype.Buffer) (err error) {
	position := (group.Rank(r.id) - root + group.Size()) % group.Size()
	at := func(position int) int { return group.Process((position + root) % group.Size()) }
	span := 1 // of the subtree under position
	for span < group.Size() && position&span == 0 {
		span *= 2
	}
	if position != 0 {
		err = r.receive(at(position-span), data)
	}
	for span /= 2; span > 0 && err == nil; span /= 2 {
		if child := position + span; child < group.Size() {
			err = r.send(at(child), data)
		}
	}
	return err
}

// muster returns on rank 0 of group only once every member has called it. It goes up spread's tree.
func (r rendezvous) muster(group *group.Group) (err error) {
	rank, nothing, span := group.Rank(r.id), datatype.Bytes(nil), 1
	for ; span < group.Size() && rank&span == 0 && err == nil; span *= 2 {
		if rank+span < group.Size() {
			err = r.receive(group.Process(rank+span), nothing)
		}
	}
	if rank == 0 || err != nil {
		return err
	}
	return r.send(group.Process(rank-span), nothing)
}

// spreadContext has rank 0 of group make an id, and returns it on every member.
func (r rendezvous) spreadContext(group *group.Group) (uint64, error) {
	id := r.proposeContext(group.Process(0) == r.id)
	err := r.spread(group, 0, datatype.Bytes(id))
	return binary.LittleEndian.Uint64(id), err
}

// swap trades data with one process.
func (r rendezvous) swap(peer int, ours, theirs datatype.Buffer) error {
	return r.pass(peer, ours, peer, theirs)
}

// pass sends to one process while it receives from another.
func (r rendezvous) pass(to int, ours datatype.Buffer, from int, theirs datatype.Buffer) error {
	e := r.engine
	e.Lock()
	var in, out p2p.Request
	e.Receive(&in, from, r.envelope(from), theirs)
	e.Send(&out, to, r.envelope(r.id), ours, p2p.Standard)
	e.Wait(&in)
	e.Wait(&out)
	e.Unlock()
	return cmp.Or(in.Status.Err, out.Status.Err)
}

// meetByName returns the rendezvous of the processes that give the same string tag and members.
// Its context and tag are 67 bits of their hash. Until leave is called, reports know it as a
// communicator that has the string tag for its name.
func (p *Process) meetByName(name string, members *group.Group, lane uint64) (r rendezvous, leave func()) {
	text, severalJobs := binary.AppendUvarint(nil, uint64(members.Size())), p.HasOutsiders(members)
	for process := range members.Members() {
		job := p.jobOf(process)
		if text = binary.AppendUvarint(text, uint64(process-job.First)); severalJobs {
			text = append(text, job.Name...)
		}
	}
	hash := fnv.New128a()
	hash.Write(append(text, name...))
	sum := hash.Sum(nil)
	high, low := binary.BigEndian.Uint64(sum), binary.BigEndian.Uint64(sum[8:])

	sign := p.newComm(members, members.Rank(p.id), nil)
	sign.context = contextID(noLeader, (high^low>>31)&(1<<counterBits-1))
	sign.SetName(name)
	p.registry.add(sign)
	return rendezvous{p, sign.context | lane, int(low & MaxTag), members, nil}, func() { p.registry.remove(sign) }
}
