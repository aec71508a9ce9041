package coll

import (
	"cmp"

	"github.com/highball-mpi/highball/internal/datatype"
	"github.com/highball-mpi/highball/internal/reduce"
)

// A view is all that an algorithm knows of the world: some ranks, numbered from zero, and the
// steps that it can take among them. Steps happen in the order in which they are taken.
type view struct {
	rank, size int
	teamRanks  rankList // by rank in the view; empty if the view is the whole team
	grain      int      // if not 0, it stands in for the runner's chunk
	standIn    standIn
	schedule   *schedule
}

// A standIn overrides one entry of teamRanks.
type standIn struct{ rank, teamRank int }

// among returns the view of some of the team's ranks, of which this one is at own.
func (v *view) among(ranks rankList, own int) view {
	return view{rank: own, size: ranks.count, teamRanks: ranks, grain: v.grain, standIn: standIn{0, ranks.at(0)}, schedule: v.schedule}
}

func (v *view) teamRank(rank int) int {
	switch {
	case v.teamRanks.count == 0:
		return rank
	case rank == v.standIn.rank:
		return v.standIn.teamRank
	}
	return v.teamRanks.at(rank)
}

// ahead and behind return the rank at a distance of up to size round the ring.
func (v *view) ahead(distance int) int  { return v.wrap(v.rank + distance) }
func (v *view) behind(distance int) int { return v.wrap(v.rank + v.size - distance) }

// wrap is rank modulo size, for a rank below twice the size, without the cost of dividing.
func (v *view) wrap(rank int) int {
	if rank >= v.size {
		return rank - v.size
	}
	return rank
}

// chunk is the number of bytes that one transfer through scratch space should hold.
func (v *view) chunk() int { return cmp.Or(v.grain, v.schedule.runner.chunk) }

// send starts sending b, which must not change before the next wait.
// With openLimit transfers open, it first waits for the oldest.
func (v *view) send(to int, b datatype.Buffer) {
	s := v.schedule
	if s.recording() {
		s.record(step{action: sendStep, peer: v.teamRank(to), src: b})
		return
	}
	s.waitDownTo(s.room())
	s.postSend(v.teamRank(to), b)
}

// receive starts receiving into b, which holds the data after the next wait.
// With openLimit transfers open, it first waits for the oldest.
func (v *view) receive(from int, b datatype.Buffer) {
	s := v.schedule
	if s.recording() {
		s.record(step{action: receiveStep, peer: v.teamRank(from), dst: b})
		return
	}
	s.waitDownTo(s.room())
	s.postReceive(v.teamRank(from), b)
}

// wait waits for every open transfer.
func (v *view) wait() {
	s := v.schedule
	if s.recording() {
		s.record(step{action: waitStep})
		return
	}
	s.waitDownTo(0)
}

// exchange sends, receives and waits. The send goes first, since a peer is waiting for it.
func (v *view) exchange(to int, out datatype.Buffer, from int, in datatype.Buffer) {
	v.send(to, out)
	v.receive(from, in)
	v.wait()
}

// copy is a message from this rank to itself. It does nothing if the data is already in place.
func (v *view) copy(dst, src datatype.Buffer) {
	if dst == src {
		return
	}
	s := v.schedule
	if src.Size() > dst.Size() {
		s.fail(errTruncated(src.Size(), dst.Size()))
	}
	if s.recording() {
		s.record(step{action: copyStep, dst: dst, src: src})
		return
	}
	datatype.Copy(dst, src)
}

// pack fills dst from the packed form of src, starting at offset.
func (v *view) pack(dst []byte, src datatype.Buffer, offset int) {
	if s := v.schedule; s.recording() {
		s.record(step{action: packStep, dst: datatype.Bytes(dst), src: src, offset: offset})
		return
	}
	src.Pack(dst, offset)
}

// unpack stores src in the packed form of dst, starting at offset.
func (v *view) unpack(dst datatype.Buffer, src []byte, offset int) {
	if s := v.schedule; s.recording() {
		s.record(step{action: unpackStep, dst: dst, src: datatype.Bytes(src), offset: offset})
		return
	}
	dst.Unpack(src, offset)
}

// combine sets dst, which may be either operand, to left op right.
func (v *view) combine(op *reduce.Op, dst, left, right datatype.Buffer) {
	switch s := v.schedule; {
	case dst.Size() == 0:
	case s.recording():
		s.record(step{action: combineStep, op: op, dst: dst, src: left, rightSource: right})
	default:
		s.apply(op, dst, left, right)
	}
}

// merge combines this rank's operand with a peer's, which it may overwrite, in rank order.
// Two ranks that merge each other's operands therefore get the same bits.
func (v *view) merge(op *reduce.Op, dst, mine, theirs datatype.Buffer, peer int) {
	switch {
	case peer < v.rank:
		v.combine(op, dst, theirs, mine)
	case op.User() && dst == mine:
		// A user's function writes to its right operand. Swapping the two would not do even if it
		// is commutative, as a maximum is, for it may still tell -0 from +0 by their order.
		v.combine(op, theirs, mine, theirs)
		v.copy(dst, theirs)
	default:
		v.combine(op, dst, mine, theirs)
	}
}
