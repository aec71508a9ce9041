package coll

import (
	"slices"
	"sync/atomic"

	"github.com/highball-mpi/highball/internal/mpierr"
)

// A stamp identifies a member's call, and all that it called before. See [Rounds].
type stamp uint64

func (s stamp) signature() Signature { return Signature(s) }

// tagOf returns the tag of the call with a stamp, taking it to be near this member's own.
func (b *boards) tagOf(s stamp) int32 {
	const spare = 64 - (StampDigestShift - StampCallsShift)
	ahead := int64(uint64(s)>>StampCallsShift-b.Calls) << spare >> spare
	return int32((int64(b.Calls) + ahead) & sequenceMask)
}

// stampsOn returns the stamps of the calls that a board still shows.
func stampsOn(head *boardHead) (stamps []stamp) {
	for i := range head.posts {
		if s := atomic.LoadUint64(&head.posts[i].Stamp); s != 0 {
			stamps = append(stamps, stamp(s))
		}
	}
	return stamps
}

// recall is [Runner.recall] that also knows the calls on this member's board. The lock is held.
func (b *boards) recall(tag int32) side {
	ours := side{b.members[b.rank].rank, b.runner.recall(b.context, tag).signature}
	for _, s := range append(stampsOn(b.own), stamp(b.Stamp)) {
		if ours.signature == 0 && b.tagOf(s) == tag {
			ours.signature = s.signature()
		}
	}
	return ours
}

// errForeign explains why a member's post of this round is not the one that was expected.
func (b *boards) errForeign(member int) error {
	b.engine.Lock()
	defer b.engine.Unlock()
	return b.explain(member, stamp(b.posted(member).Stamp), stampsOn(b.members[member].head))
}

// audit compares this member's last call with those of the others, which have all left.
func (b *boards) audit() {
	j := &b.runner.journal
	for member := range b.size {
		if last := b.own.left[member].Load(); last != b.Stamp && last != leftRevoked && !b.engine.Revoked(b.context) && j.finding == nil {
			j.finding = b.explain(member, stamp(last), nil)
		}
	}
}

// explain names the first of a member's known calls that differs from this one's. latest is the
// stamp that gave it away. The lock is held.
func (b *boards) explain(member int, latest stamp, others []stamp) error {
	r, rank := b.runner, b.members[member].rank
	stamps := append(others, latest)
	slices.SortFunc(stamps, func(x, y stamp) int { return int(b.tagOf(x) - b.tagOf(y)) })
	for _, s := range stamps {
		if ours := b.recall(b.tagOf(s)); ours.signature != 0 && ours.signature != s.signature() {
			return r.errMismatch(b.context, b.tagOf(s), side{rank, s.signature()}, ours)
		}
	}
	tag, ownTag := b.tagOf(latest), b.tagOf(stamp(b.Stamp))
	theirs, ours := side{rank, latest.signature()}, b.recall(ownTag)
	if uint64(latest) == b.Stamp { // in another phase of the same call
		return r.errMismatch(b.context, tag, theirs, ours)
	}
	return mpierr.New(mpierr.NotSame, "ranks %d and %d have not made the same collective calls on %s: rank %d's %s is %s, and rank %d's %s is %s",
		rank, ours.rank, r.describe(b.context),
		rank, ordinal(int(tag)), theirs.signature.against(ours.signature), ours.rank, ordinal(int(ownTag)), ours.signature.against(theirs.signature))
}
