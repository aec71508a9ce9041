package diagnose

import (
	"fmt"
	"iter"
	"slices"
	"strconv"
	"strings"
)

// A cause is the one thing that a report leads with.
type cause struct {
	text   string
	ranks  []int // those that it is about, foremost first
	advice string
	ours   bool // the fault is the library's
}

const (
	adviseSending     = "a send may wait until its receive is posted; use MPI_Sendrecv, or post the receive first with MPI_Irecv"
	adviseReceiving   = "one of them must send first; use MPI_Sendrecv, or receive with MPI_Irecv and wait after sending"
	adviseCollectives = "every member of a communicator must call the same collectives, in the same order and with the same root"
	adviseCounting    = "check that each send has one receive: look for an early exit or a loop count that differs"
)

// A link is a rank's wait for one other.
type link struct {
	rank, peer int
	need       Need
}

// findCause tries the explanations from the most telling to the least.
func (r *report) findCause() cause {
	for _, find := range []func() (cause, bool){r.lostCause, r.mismatchCause, r.windowCause, r.partitionCause, r.finalizeCause, r.cycleCause} {
		if c, ok := find(); ok {
			return c
		}
	}
	if len(r.Stuck) == 0 {
		return cause{}
	}
	return cause{text: ranksThat(r.Stuck, "waits", "wait") + " for what no rank is doing"}
}

// lostCause looks for a wait that the library has lost track of: one that nothing serves, or one for
// a transfer on a link where nothing is in flight.
func (r *report) lostCause() (cause, bool) {
	for _, rank := range r.Stuck {
		for wait, need := range r.snapshot(rank).needs {
			if need.Kind == NeedLost || need.Kind == NeedTransfer && r.Kind == NoProgress && r.isStuck(need.Peer) {
				text := fmt.Sprintf("Highball has lost track of what rank %d waits for in %s, so nothing will complete it", rank, plain(wait.Call))
				return cause{text: text, ranks: []int{rank}, ours: true}, true
			}
		}
	}
	return cause{}, false
}

func (r *report) mismatchCause() (cause, bool) {
	for _, rank := range r.Stuck {
		for _, need := range r.snapshot(rank).needs {
			if m := r.callOf(need); m != nil && len(m.variants) > 1 {
				return cause{text: r.mismatch(m), ranks: []int{m.variants[0].ranks[0], m.variants[1].ranks[0]}, advice: adviseCollectives}, true
			}
		}
	}
	return cause{}, false
}

// finalizeCause looks for a rank that waits for one that has left for good.
func (r *report) finalizeCause() (cause, bool) {
	finalizers := map[*collectiveCall][]int{}
	for _, m := range r.collectiveCalls {
		finalizers[m] = slices.DeleteFunc(slices.Clone(m.missing), func(rank int) bool { return !r.finalizing(rank) })
	}
	tried := map[uint64]bool{} // for any source; if one receiver is not alone there, none is
	for _, rank := range r.Stuck {
		s := r.snapshot(rank)
		if s.Finalizing {
			continue
		}
		for _, need := range s.needs {
			switch m := r.callOf(need); {
			case len(finalizers[m]) > 0:
				gone := finalizers[m]
				return cause{text: fmt.Sprintf("%s in %s for %s, which %s without having entered it",
					ranksThat(m.inside, "waits", "wait"), m.name, rankList(gone), r.finalizeState(gone...)),
					ranks: []int{rank, gone[0]}, advice: adviseCollectives}, true
			case m != nil:
			case need.JobEnded:
				return cause{text: fmt.Sprintf("rank %d waits for another job, which has finalized", rank), ranks: []int{rank}, advice: adviseCounting}, true
			case r.finalizing(need.Peer):
				return cause{text: fmt.Sprintf("%s, because rank %d %s", describeLink(link{rank, need.Peer, need}, true), need.Peer, r.finalizeState(need.Peer)),
					ranks: []int{rank, need.Peer}, advice: adviseCounting}, true
			case need.Peer == AnyRank && !tried[need.Comm]:
				if tried[need.Comm] = true; !r.sendersFinalizing(s, need.Comm) {
					continue
				}
				return cause{text: fmt.Sprintf(r.spell("rank %d waits for a message from MPI_ANY_SOURCE, but every rank that could send it is in MPI_Finalize"), rank),
					ranks: []int{rank}, advice: adviseCounting}, true
			}
		}
	}
	return cause{}, false
}

// sendersFinalizing reports whether there are other senders on a communicator, and all are finalizing.
func (r *report) sendersFinalizing(s *Snapshot, comm uint64) (some bool) {
	for rank := range s.sendersOn(comm, r.Size).All() {
		if rank != s.Rank && !r.finalizing(rank) {
			return false
		}
		some = some || rank != s.Rank
	}
	return some
}

// describeLink says what a rank waits for, as a certainty or as a fact so far.
func describeLink(l link, certain bool) string {
	send, receive := "has not sent", "has not received"
	if certain {
		send, receive = "will never send", "will never receive"
	}
	if l.need.Kind == NeedReceive {
		return fmt.Sprintf("rank %d sends a message that rank %d %s", l.rank, l.peer, receive)
	}
	return fmt.Sprintf("rank %d waits for a message that rank %d %s", l.rank, l.peer, send)
}

// awaitedBy yields the ranks that could meet a need; for a collective, those that it waits for.
func (r *report) awaitedBy(s *Snapshot, need Need) iter.Seq[int] {
	if m := r.callOf(need); m != nil {
		return slices.Values(m.blamed())
	}
	if need.Peer == AnyRank {
		return s.sendersOn(need.Comm, r.Size).All()
	}
	return slices.Values([]int{need.Peer})
}

// nextLink returns a stuck rank that this one waits for; itself only if there is no other.
func (r *report) nextLink(rank int) (next link, ok bool) {
	s := r.snapshot(rank)
	for _, need := range s.needs {
		for peer := range r.awaitedBy(s, need) {
			if r.isStuck(peer) && !r.finalizing(peer) {
				if next, ok = (link{rank, peer, need}), true; peer != rank {
					return next, true
				}
			}
		}
	}
	return next, ok
}

// findCycle follows the waits until they come round.
func (r *report) findCycle() []link {
	first := slices.IndexFunc(r.Stuck, func(rank int) bool { return !r.finalizing(rank) })
	if first < 0 {
		return nil
	}
	var trail []link
	for rank, seen := r.Stuck[first], map[int]int{}; ; rank = trail[len(trail)-1].peer {
		if at, again := seen[rank]; again {
			return trail[at:]
		}
		next, ok := r.nextLink(rank)
		if !ok {
			return nil
		}
		seen[rank], trail = len(trail), append(trail, next)
	}
}

func (r *report) cycleCause() (cause, bool) {
	cycle := r.findCycle()
	if cycle == nil {
		return cause{}, false
	}
	// A rank in a collective is more often the victim, so start with one that isn't.
	start := max(0, slices.IndexFunc(cycle, func(l link) bool { return l.need.Collective == nil }))
	cycle = slices.Concat(cycle[start:], cycle[:start])
	var c cause
	var sends, receives int
	for _, l := range cycle {
		switch c.ranks = append(c.ranks, l.rank); {
		case l.need.Collective != nil:
		case l.need.Kind == NeedReceive:
			sends++
		default:
			receives++
		}
	}
	verb := "wait for each other"
	switch len(cycle) {
	case sends:
		verb, c.advice = "each send before they receive", adviseSending
	case receives:
		verb, c.advice = "each receive before they send", adviseReceiving
	}
	if sends+receives == 0 {
		c.advice = adviseCollectives
	}
	switch first, last := cycle[0], cycle[len(cycle)-1]; {
	case len(cycle) == 1 && sends == 1:
		c.text = fmt.Sprintf("rank %d sends to itself, with no receive posted", first.rank)
	case len(cycle) == 1:
		c.text, c.advice = fmt.Sprintf("rank %d waits for a message that only it could send", first.rank), ""
	case receives == len(cycle) && !slices.ContainsFunc(cycle, func(l link) bool { return l.need.Peer != AnyRank }):
		c.text = fmt.Sprintf(r.spell("rank %d waits for a message from MPI_ANY_SOURCE, but every rank that could send it is waiting too"), first.rank)
	case len(cycle) > 2:
		c.text = fmt.Sprintf("%s %s, in a cycle: %s", rankList(sortedSet(slices.Clone(c.ranks))), verb, arrows(c.ranks))
	case sends == 2:
		c.text = fmt.Sprintf("rank %d and rank %d each send to the other before receiving", first.rank, last.rank)
	case receives == 2:
		c.text = fmt.Sprintf("rank %d and rank %d each wait for a message from the other", first.rank, last.rank)
	case sends+receives == 0:
		a, b := r.callOf(first.need), r.callOf(last.need)
		if c.text = fmt.Sprintf("all of %s are in %s, but it does not finish", rankList(a.inside), a.name); a != b {
			c.text = fmt.Sprintf("rank %d waits in %s on %s for rank %d, which waits for it in %s on %s",
				first.rank, a.name, r.commName(a.comm), last.rank, b.name, r.commName(b.comm))
		}
	default:
		c.text = fmt.Sprintf("%s, because rank %d %s", describeLink(first, r.Fatal()), last.rank, r.whyNotHelping(last))
	}
	return c, true
}

// whyNotHelping says why the other rank of a cycle of two does not help.
func (r *report) whyNotHelping(l link) string {
	if m := r.callOf(l.need); m != nil {
		return "waits for it in " + m.name
	}
	if l.need.Kind == NeedReceive {
		return "is sending it one that does not match"
	}
	return "waits for one that does not match"
}

// arrows draws a cycle: 0 -> 1 -> 2 -> 0.
func arrows(ranks []int) string {
	const longest = 8
	var steps []string
	for i, rank := range ranks {
		if len(ranks) <= longest || i < 3 || i == len(ranks)-1 {
			steps = append(steps, strconv.Itoa(rank))
		} else if i == 3 {
			steps = append(steps, "...")
		}
	}
	return strings.Join(append(steps, steps[0]), " -> ")
}
