package diagnose

import (
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"
	"text/tabwriter"
	"unicode/utf16"
)

// A report is a finding as users are told of it: the cause in one sentence, a row for each group
// of alike ranks, then hints. Making one takes time in proportion to the size of the snapshots.
type report struct {
	*Finding
	ranks           []int // those with a snapshot, in order
	comms           map[uint64]*namedComm
	collectiveCalls map[callKey]*collectiveCall
	activities      map[int][]activity
	cause           cause
	heldUpBy        []int             // in an Overview
	names           *strings.Replacer // into the program's language
}

func newReport(f *Finding) *report {
	resolved := *f
	resolved.Snapshots = withHolders(f.Snapshots)
	r := &report{Finding: &resolved, ranks: slices.Sorted(maps.Keys(f.Snapshots)), activities: map[int][]activity{}}
	if f.Kind != Overview {
		r.keepStuckNeeds()
	}
	r.chooseLanguage()
	r.nameComms()
	r.findCollectiveCalls()
	for _, rank := range r.ranks {
		r.activities[rank] = r.activitiesOf(r.Snapshots[rank])
	}
	r.cause = r.findCause()
	if f.Kind == Overview {
		r.heldUpBy = r.holders()
	}
	return r
}

// keepStuckNeeds leaves out the messages that a stuck rank waits for too, but may well get.
func (r *report) keepStuckNeeds() {
	pruned := *r.Finding
	pruned.Snapshots = map[int]*Snapshot{}
	anyFree := map[side]bool{}
	for rank, whole := range r.Snapshots {
		mayBeMet := func(need Need) bool {
			if need.Peer != AnyRank {
				return need.Collective == nil && !r.isStuck(need.Peer)
			}
			senders := whole.sendersOn(need.Comm, r.Size)
			key := side{need.Comm, senders[0]}
			if _, known := anyFree[key]; !known {
				anyFree[key] = slices.ContainsFunc(slices.Collect(senders.All()), func(rank int) bool { return !r.isStuck(rank) })
			}
			return anyFree[key]
		}
		s := *whole
		s.Waits = slices.Clone(s.Waits)
		for i := range s.Waits {
			alternatives := slices.Clone(s.Waits[i].Alternatives)
			for k, needs := range alternatives {
				if stuck := slices.DeleteFunc(slices.Clone(needs), mayBeMet); len(stuck) > 0 {
					alternatives[k] = stuck
				}
			}
			s.Waits[i].Alternatives = alternatives
		}
		pruned.Snapshots[rank] = &s
	}
	r.Finding = &pruned
}

// Text returns the report that users read, in whole lines. With details it leaves out no row, and
// adds each rank's queues, credits and rails.
func (f *Finding) Text(details bool) string {
	r := newReport(f)
	var text strings.Builder
	fmt.Fprintf(&text, "highball: %s\n", r.headline())
	if f.Kind == Buffering {
		return text.String()
	}
	var table strings.Builder
	columns := tabwriter.NewWriter(&table, 0, 0, 2, ' ', tabwriter.DiscardEmptyColumns)
	for _, row := range r.rows(details) {
		_, _ = fmt.Fprintf(columns, "  %s\v%s\v%s\v%s\n", rankList(row.ranks), row.text, row.site, r.waited(row))
	}
	_ = columns.Flush() // a builder takes everything
	for line := range strings.Lines(table.String()) {
		text.WriteString(strings.TrimRight(line, " \n") + "\n")
	}
	for _, hint := range r.hints() {
		fmt.Fprintf(&text, "hint: %s\n", hint)
	}
	for _, line := range r.closing() {
		text.WriteString(line + "\n")
	}
	if details {
		r.writeDetails(&text)
	}
	return text.String()
}

// JSON returns the finding, with the report's first sentence and hints, as one line.
func (f *Finding) JSON() []byte {
	r := newReport(f)
	encoded, _ := json.Marshal(struct { // it holds only numbers and strings
		Summary  string   `json:"summary"`
		Hints    []string `json:"hints,omitempty"`
		HeldUpBy []int    `json:"held_up_by,omitempty"`
		*Finding
	}{r.headline(), r.hints(), r.heldUpBy, f})

	// JSON lets through some characters that a terminal acts on.
	safe := make([]byte, 0, len(encoded)+1)
	for _, c := range string(encoded) {
		if strconv.IsPrint(c) {
			safe = append(safe, string(c)...)
			continue
		}
		for _, unit := range utf16.AppendRune(nil, c) {
			safe = fmt.Appendf(safe, `\u%04x`, unit)
		}
	}
	return append(safe, '\n')
}

func (r *report) headline() string {
	switch r.Kind {
	case Deadlock:
		if r.cause.ours {
			return "internal error: " + r.cause.text
		}
		return "deadlock: " + r.cause.text
	case OutOfBudget:
		sender, need, _ := r.starvedSend()
		return fmt.Sprintf("deadlock: rank %d sends more than rank %d can hold before receiving: its budget has reached unexpected_cap (%s)",
			sender, need.Peer, byteSize(r.snapshot(need.Peer).BudgetCap))
	case NoProgress:
		return fmt.Sprintf("no progress for %s: %s", duration(r.Stood), r.cause.text)
	case Undelivered:
		return fmt.Sprintf("no progress for %s: %s", duration(r.Stood), r.undelivered())
	case Buffering:
		return r.bufferingNote()
	}
	return r.overview()
}

// closing says what becomes of the job.
func (r *report) closing() []string {
	const ours = "This is a fault in Highball, not in your program. Please report it, with this message."
	switch {
	case r.Kind == Deadlock && r.cause.ours:
		return []string{ours}
	case r.Kind == NoProgress && r.cause.ours:
		return []string{ours, "The job goes on; `highball why` shows how it stands."}
	case r.Kind == NoProgress:
		return []string{"That they are stuck can't be proved: " + r.doubt() + ".", "The job goes on; `highball why` shows how it stands."}
	case r.Kind == Undelivered:
		return append(r.stalledLinks(),
			"This is a fault in Highball or in the network, not in your program. The job goes on.",
			"If the network is sound, please report it, with the output of `highball why --details`.")
	}
	return nil
}

// doubt says what stands between a stall and its proof.
func (r *report) doubt() string {
	var reasons []string
	polling := r.ranksWhere(func(s *Snapshot) bool {
		return slices.ContainsFunc(s.Waits, func(w Wait) bool { return w.Polling })
	})
	if len(polling) > 0 {
		reasons = append(reasons, rankList(polling)+" may stop polling and do something else")
	}
	if threaded := r.ranksWhere(func(s *Snapshot) bool { return !s.Solitary && !s.Finalizing }); len(threaded) > 0 {
		caller := "thread"
		if waits := r.Snapshots[threaded[0]].Waits; len(waits) > 0 && waits[0].inGo() {
			caller = "goroutine"
		}
		reason := fmt.Sprintf("another %s of %s may yet call MPI", caller, rankList(threaded))
		if caller == "goroutine" {
			reason += " (mpi.DeclareOneCaller rules that out)"
		} else if r.Snapshots[threaded[0]].OneCaller {
			reason += ", in a session of its own"
		}
		reasons = append(reasons, reason)
	}
	if reasons == nil {
		return "a wait may yet end by itself"
	}
	return strings.Join(reasons, ", and ")
}

// starvedSend returns the first send that lacks only credit, preferring one to a rank that is short
// of budget in the way that the finding is about.
func (r *report) starvedSend() (sender int, need Need, wait Wait) {
	found := false
	for _, rank := range r.ranks {
		for w, n := range r.Snapshots[rank].starvedSends {
			receiver := r.Snapshots[n.Peer]
			if receiver != nil && (receiver.Budget >= receiver.BudgetCap) == (r.Kind == OutOfBudget) {
				return rank, n, *w
			}
			if !found {
				sender, need, wait, found = rank, n, *w, true
			}
		}
	}
	return sender, need, wait
}

func (r *report) bufferingNote() string {
	note := func(reason string, receiver *Snapshot, budget int) string {
		return fmt.Sprintf("note: %s, so rank %d will hold more than %s of unreceived messages "+
			"(up to unexpected_cap, %s); post the receives earlier to save that memory",
			reason, receiver.Rank, byteSize(budget), byteSize(receiver.BudgetCap))
	}
	if receiver := r.Overdrawn(); receiver != nil {
		return note("the program relies on buffering", receiver, receiver.FirstBudget)
	}
	sender, need, wait := r.starvedSend()
	place := plain(wait.Call)
	if wait.Site != "" {
		place += " at " + plain(wait.Site)
	}
	receiver := r.snapshot(need.Peer)
	return note(fmt.Sprintf("rank %d relies on buffering in %s", sender, place), receiver, receiver.Budget)
}

// snapshot returns an empty one for a rank that gave none.
func (r *report) snapshot(rank int) *Snapshot {
	if s := r.Snapshots[rank]; s != nil {
		return s
	}
	return &Snapshot{Rank: rank}
}

func (r *report) ranksWhere(holds func(*Snapshot) bool) []int {
	return slices.DeleteFunc(slices.Clone(r.ranks), func(rank int) bool { return !holds(r.Snapshots[rank]) })
}

func (r *report) finalizing(rank int) bool {
	s := r.Snapshots[rank]
	return s != nil && s.Finalizing
}

func (r *report) isStuck(rank int) bool { return inSortedSet(r.Stuck, rank) }
