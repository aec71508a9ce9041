package coll

import (
	"slices"
	"sync/atomic"

	"github.com/highball-mpi/highball/internal/mpierr"
)

// A stamp identifies a member's call, and all that it called before.
//
//	| digest of the earlier stamps: 20 bits | number of the call: 12 bits | signature: 32 bits |
type stamp uint64

const (
	digestShift = 44
	callsShift  = 32
	callsBits   = digestShift - callsShift

	// leftRevoked stands for the last stamp of a member whose calls a revocation has cut short.
	leftRevoked = ^uint64(0)
)

func (s stamp) signature() Signature { return Signature(s) }

// enter counts a call.
func (g *nodeGroup) enter(s Signature) {
	const mixer = 0x1e3779b97f4a7c15
	g.calls++
	g.stamp = g.stamp*mixer>>digestShift<<digestShift | stamp(g.calls)%(1<<callsBits)<<callsShift | stamp(s)
}

// tagOf returns the tag of the call with a stamp, taking it to be near this member's own.
func (g *nodeGroup) tagOf(s stamp) int32 {
	const spare = 64 - callsBits
	ahead := int64(uint64(s)>>callsShift-g.calls) << spare >> spare
	return int32((int64(g.calls) + ahead) & sequenceMask)
}

// stamps returns those of the calls that a segment still shows.
func (s *segment) stamps() (stamps []stamp) {
	for i := range s.slots {
		if found := atomic.LoadUint64((*uint64)(&s.slots[i].stamp)); found != 0 {
			stamps = append(stamps, stamp(found))
		}
	}
	return stamps
}

// recall is [Runner.recall] that also knows the calls in this member's segment. The lock is held.
func (g *nodeGroup) recall(tag int32) side {
	ours := side{g.members[g.rank].rank, g.runner.recall(g.context, tag).signature}
	for _, s := range append(g.own.stamps(), g.stamp) {
		if ours.signature == 0 && g.tagOf(s) == tag {
			ours.signature = s.signature()
		}
	}
	return ours
}

// errOtherCall explains why m's slot of this round is not the one that was expected.
func (g *nodeGroup) errOtherCall(m *member) error {
	g.engine.Lock()
	defer g.engine.Unlock()
	return g.explain(m.rank, m.slot(g.round).stamp, m.segment.stamps())
}

// audit compares this member's last call with those of the others, which have all left.
func (g *nodeGroup) audit() {
	j := &g.runner.journal
	for _, m := range g.members {
		if last := g.own.left[m.index].Load(); stamp(last) != g.stamp && last != leftRevoked && !g.engine.Revoked(g.context) && j.finding == nil {
			j.finding = g.explain(m.rank, stamp(last), nil)
		}
	}
}

// explain names the first of a rank's known calls that differs from this one's. latest is the
// stamp that gave it away. The lock is held.
func (g *nodeGroup) explain(rank int, latest stamp, others []stamp) error {
	r, stamps := g.runner, append(others, latest)
	slices.SortFunc(stamps, func(x, y stamp) int { return int(g.tagOf(x) - g.tagOf(y)) })
	for _, s := range stamps {
		if ours := g.recall(g.tagOf(s)); ours.signature != 0 && ours.signature != s.signature() {
			return r.errMismatch(g.context, g.tagOf(s), side{rank, s.signature()}, ours)
		}
	}
	tag, ownTag := g.tagOf(latest), g.tagOf(g.stamp)
	theirs, ours := side{rank, latest.signature()}, g.recall(ownTag)
	if latest == g.stamp { // in another phase of the same call
		return r.errMismatch(g.context, tag, theirs, ours)
	}
	return mpierr.New(mpierr.NotSame, "ranks %d and %d have not made the same collective calls on %s: rank %d's %s is %s, and rank %d's %s is %s",
		rank, ours.rank, r.describe(g.context),
		rank, ordinal(int(tag)), theirs.signature.against(ours.signature), ours.rank, ordinal(int(ownTag)), ours.signature.against(theirs.signature))
}
