package coll

import "github.com/highball-mpi/highball/internal/datatype"

// In a rooted call between two groups, the root's own group passes these for [Call.Root], and the
// other group the root's rank. They have their values in the standard ABI.
const (
	IsRoot    = -4 // MPI_ROOT
	Bystander = -3 // MPI_PROC_NULL: no other argument counts
)

// The algorithms within a group leave these areas of scratch space alone.
const (
	outgoingSlot = 3
	incomingSlot = 4
)

// NewInterTeam returns the team of an intercommunicator, in which this process has the given rank
// in the local group. Both groups use one context. It has no node groups, no scans and no work in place.
func (r *Runner) NewInterTeam(context uint64, rank, size int, local Members, remoteSize int, remote Members) Team {
	t := r.NewTeam(context, rank, size, bothGroups{size, local, remote})
	t.roster.remoteSize = int32(remoteSize)
	return t
}

// bothGroups numbers the remote group after the local one.
type bothGroups struct {
	size          int
	local, remote Members
}

func (g bothGroups) Process(rank int) int {
	if rank < g.size {
		return g.local.Process(rank)
	}
	return g.remote.Process(rank - g.size)
}

func (t *Team) isInter() bool { return t.roster.remoteSize > 0 }

// source returns a rank's name in envelopes and errors. Two groups have the same ranks, so their
// members go by process id.
func (t *Team) source(rank int32) int32 {
	switch r := t.roster; {
	case !t.isInter():
		return rank
	case r.localName == r.remoteName:
		return int32(r.process(int(rank)))
	case rank < t.size:
		return r.localName + rank
	default:
		return r.remoteName + rank - t.size
	}
}

// NameByPlace has envelopes name the members of a new team by their index in both groups together. Processes
// of several jobs need that, since they do not agree on ids. first says whether the local group comes first.
func (t *Team) NameByPlace(first bool) {
	if first {
		t.roster.remoteName = t.size
	} else {
		t.roster.localName = t.roster.remoteSize
	}
}

// signature returns a call's signature, with MPI_ROOT replaced by the rank that the other group passes.
func (t *Team) signature(c *Call, f form) Signature {
	if c.Root == IsRoot {
		return (&Call{Kind: c.Kind, Op: c.Op, Root: int(t.rank)}).signature(f)
	}
	return c.signature(f)
}

// chooseAcross is chooseFlat for two groups.
func chooseAcross(c *Call) algorithm {
	switch {
	case c.For != 0:
		return asOneGroup
	case c.Root == Bystander:
		return standBy
	}
	return [...]algorithm{
		Barrier: barrierAcross, Bcast: bcastAcross,
		Gather: gatherAcross, Gatherv: gatherAcross,
		Scatter: scatterAcross, Scatterv: scatterAcross,
		Allgather: allgatherAcross, Allgatherv: allgathervAcross,
		Alltoall: alltoallAcross, Alltoallv: alltoallAcross, Alltoallw: alltoallAcross,
		Reduce: reduceAcross, Allreduce: allreduceAcross,
		ReduceScatterBlock: reduceScatterAcross, ReduceScatter: reduceScatterAcross,
	}[c.Kind]
}

func standBy(*view, *Call, int) bool { return false }

// asOneGroup serves the constructors of communicators, with a broadcast or an allgather over the
// ranks of both groups. Each group counts its own first. The two numberings are rotations of one
// ring, and these algorithms go only by distances round it.
func asOneGroup(local *view, c *Call, pass int) bool {
	v := *local
	v.size += local.remoteSize()
	switch {
	case c.Kind == Bcast:
		return bcastBinomial(&v, c, pass)
	case suitsBruckAllgather(c, v.size, v.chunk()):
		return allgatherBruck(&v, c, pass)
	}
	return allgatherRing(&v, c, pass)
}

// The view of an algorithm between two groups is that of the local one, whose rank 0 leads it.
// It reaches the other group through ranks past its size.

func (v *view) remoteSize() int     { return int(v.schedule.team.roster.remoteSize) }
func (v *view) remote(rank int) int { return v.size + rank }
func (v *view) leads() bool         { return v.rank == 0 }

// localPass takes one pass of a collective within the local group, by the algorithm that the group
// would use alone. Its root, if it has one, is the leader.
func (v *view) localPass(c Call, pass int) (more bool) {
	s := v.schedule
	s.phase = c // kept in the schedule, so that it does not escape to the heap
	more = s.team.chooseWithin(&s.phase)(v, &s.phase, pass)
	s.phase = Call{}
	return more
}

// locally takes all the passes of such a collective, which should be about a chunk at most.
func (v *view) locally(c Call) {
	for pass, more := 0, true; more; pass++ {
		more = v.localPass(c, pass)
		v.wait()
	}
}

// staged returns a regular buffer in an area, for a block of the given bytes from each local rank.
// Only the leader gets one.
func (v *view) staged(area, block int) (b datatype.Buffer) {
	if v.leads() {
		b = datatype.Bytes(v.scratch(area, v.size*block))
		b.Count = block
	}
	return b
}
