package coll

import (
	"cmp"
	"fmt"
	"unsafe"

	"github.com/highball-mpi/highball/internal/datatype"
	"github.com/highball-mpi/highball/internal/mpierr"
	"github.com/highball-mpi/highball/internal/p2p"
	"github.com/highball-mpi/highball/internal/reduce"
)

const (
	journalLength = 256
	// maxReview bounds the work that unreceived messages add to one call in journalLength.
	maxReview = 1024
)

// A journal remembers a process's latest calls that used messages, on whatever team, so that a
// stray message can be set against this rank's own call.
type journal struct {
	entries [journalLength]entry
	count   uint
	finding error // the first mismatch that no call could return
}

type entry struct {
	context uint64
	callID
	rank int32
}

func (r *Runner) note(context uint64, rank int32, id callID) {
	j := &r.journal
	j.entries[j.count%journalLength] = entry{context, id, rank}
	if j.count++; j.count%(journalLength/2) == 0 {
		r.review()
	}
}

// recall returns this rank's side of a call, whose signature is zero if it is not remembered.
func (r *Runner) recall(context uint64, tag int32) side {
	j := &r.journal
	for age := range min(j.count, journalLength) {
		if e := &j.entries[(j.count-1-age)%journalLength]; e.context == context && e.tag == tag {
			return side{int(e.rank), e.signature}
		}
	}
	return side{rank: -1}
}

// review looks for unreceived messages of mismatched calls, while the journal still has those calls.
func (r *Runner) review() {
	if cost := r.engine.View().UnreceivedCost(); cost == 0 || cost > maxReview || r.journal.finding != nil {
		return
	}
	// Messages that are merely early are many when a root runs ahead. This spares them the search.
	var tags [journalLength]int32
	for i := range r.journal.entries {
		tag := r.journal.entries[i].tag
		tags[tag%journalLength] = tag
	}
	for env, signature := range r.engine.View().Unreceived {
		if tags[env.Tag%journalLength] != env.Tag {
			continue
		}
		theirs, ours := side{int(env.Source), Signature(signature)}, r.recall(env.Context, env.Tag)
		if ours.signature != 0 && ours.signature.withForm(blocking) != theirs.signature.withForm(blocking) {
			r.journal.finding = r.errMismatch(env.Context, env.Tag, theirs, ours)
			return
		}
	}
}

// Conclude is the last call of a job, on a team of all its processes that is used for nothing else.
// It is a barrier, and then fails on every rank if any finds that a collective was mismatched.
// Whatever this rank sent for earlier collectives must have arrived. isTeam picks out their contexts.
//
// If any rank asks to stay, it is only a barrier, and says so on all: there will be another.
func (t *Team) Conclude(isTeam func(context uint64) bool, stay bool) (stays bool, err error) {
	votes := []byte{1}
	if !stay {
		votes[0] = 0
		for _, b := range t.runner.nodeGroups {
			b.leave()
		}
	}
	err = t.Run(&Call{Kind: Allreduce, For: Finalize, InPlace: true, Op: reduce.Max, Receive: datatype.Bytes(votes)})
	if err != nil || votes[0] != 0 {
		return err == nil, err
	}
	return false, t.shareFinding(isTeam)
}

func (t *Team) shareFinding(isTeam func(context uint64) bool) error {
	r := t.runner
	finding := r.audit(func(context uint64) bool { return context != t.context && isTeam(context) })

	// The lowest rank with a finding tells the others. Its rank and the text's length share a word.
	const nobody = 1 << 62
	finder, text := int64(nobody), []byte(nil)
	if finding != nil {
		text = []byte(finding.Error())
		finder = int64(t.rank)<<32 | int64(len(text))
	}
	word := datatype.At(unsafe.Pointer(&finder), 1, datatype.Int64)
	err := t.Run(&Call{Kind: Allreduce, For: Finalize, InPlace: true, Op: reduce.Min, Receive: word})
	if err != nil || finder == nobody {
		return err
	}
	root := int(finder >> 32)
	if root != int(t.rank) {
		text = make([]byte, uint32(finder))
	}
	err = t.Run(&Call{Kind: Bcast, For: Finalize, Root: root, Receive: datatype.Bytes(text)})
	return cmp.Or(err, error(mpierr.New(mpierr.NotSame, "%s", text)))
}

// audit finds what is left over once all ranks have made their last calls.
func (r *Runner) audit(isTeam func(context uint64) bool) error {
	var first *p2p.Envelope
	var signature Signature
	for env, l := range r.engine.View().Unreceived {
		if isTeam(env.Context) && (first == nil ||
			cmp.Or(cmp.Compare(env.Context, first.Context), cmp.Compare(env.Tag, first.Tag), cmp.Compare(env.Source, first.Source)) < 0) {
			first, signature = &env, Signature(l)
		}
	}
	all := append(r.arena.leaving[:len(r.arena.leaving):len(r.arena.leaving)], r.nodeGroups...)
	if first != nil && r.journal.finding == nil {
		ours := r.recall(first.Context, first.Tag)
		for _, b := range all {
			if b.context == first.Context && ours.signature == 0 {
				ours = b.recall(first.Tag)
			}
		}
		return r.errMismatch(first.Context, first.Tag, side{int(first.Source), signature}, ours)
	}
	for _, b := range all {
		b.audit()
	}
	return r.journal.finding
}

// A side is what one rank of a team called. Its signature is zero if that is not known, and then its
// rank may be -1 for this process.
type side struct {
	rank      int
	signature Signature
}

func (r *Runner) errMismatch(context uint64, tag int32, theirs, ours side) error {
	series := map[int32]string{nonBlockingTag: "non-blocking ", persistentTag: "persistent "}[tag&^sequenceMask]
	where := fmt.Sprintf("the %s %scollective on %s", ordinal(int(tag&sequenceMask)), series, r.describe(context))
	if theirs.signature == 0 || ours.signature != 0 && theirs.rank < ours.rank {
		theirs, ours = ours, theirs // so that both ranks say the same
	}
	a, b := theirs.signature.against(ours.signature), ours.signature.against(theirs.signature)
	switch {
	case ours.signature == 0 && ours.rank < 0:
		return mpierr.New(mpierr.NotSame, "rank %d called %s, and rank %d of the job made no call to match: %s", theirs.rank, a, r.engine.Self(), where)
	case ours.signature == 0:
		return mpierr.New(mpierr.NotSame, "rank %d called %s, and rank %d made no call to match: %s", theirs.rank, a, ours.rank, where)
	case a == b:
		return mpierr.New(mpierr.NotSame, "ranks %d and %d called %s with counts that differ, or one did not complete it: %s", ours.rank, theirs.rank, a, where)
	}
	return mpierr.New(mpierr.NotSame, "rank %d called %s where rank %d called %s: %s", theirs.rank, a, ours.rank, b, where)
}

func (r *Runner) describe(context uint64) string {
	if r.Describe == nil {
		return "the communicator"
	}
	return r.Describe(context)
}

func ordinal(n int) string {
	suffix := "th"
	if last := n % 10; last >= 1 && last <= 3 && n%100/10 != 1 {
		suffix = [...]string{"st", "nd", "rd"}[last-1]
	}
	return fmt.Sprint(n, suffix)
}

func checkFit(size, room int) error {
	if size > room {
		return errTruncated(size, room)
	}
	return nil
}

func errTruncated(size, room int) error {
	return mpierr.New(mpierr.Truncate, "message truncated: a block of %d bytes does not fit the %d bytes given for it", size, room)
}

func errShort(rank, size, due int) error {
	return mpierr.New(mpierr.Truncate, "the ranks' counts differ: rank %d sent %d bytes where %d were due", rank, size, due)
}

func errUnequal(rank, theirs, ours int) error {
	return mpierr.New(mpierr.Truncate, "the ranks' counts differ: rank %d gave %d bytes, and this rank %d", rank, theirs, ours)
}
