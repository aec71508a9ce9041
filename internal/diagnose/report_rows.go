package diagnose

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"
)

const (
	mostRows        = 12 // that name their peers; as many more may follow that don't
	mostNeedsInARow = 2
	fewestByOffset  = 3 // ranks in a row that gives peers as offsets
)

// An activity is what one thread of a rank is doing, said in three ways, each more likely than the
// last to fit other ranks too.
type activity struct {
	exact    string // from rank 4
	relative string // from rank+1
	call     string
	site     string
	wraps    bool // an offset passes an end of the job
	wait     *Wait
}

// A row is a group of ranks that are doing the same.
type row struct {
	ranks      []int
	text, site string
	call       string
	least      time.Duration // that any has waited
	waits      []*Wait
	waiters    []int // the rank of each of the waits
	wraps      bool
}

func (r *report) activitiesOf(s *Snapshot) (all []activity) {
	simply := func(text, site string) activity { return activity{exact: text, relative: text, call: text, site: site} }
	if len(s.Waits) == 0 {
		if s.Finalizing {
			return []activity{simply(r.spell("MPI_Finalize"), "")}
		}
		return []activity{simply("running, not waiting in MPI", "")}
	}
	for i := range s.Waits {
		w := &s.Waits[i]
		a := simply(cmp.Or(plain(w.Call), "a call"), plain(w.Site))
		if a.wait = w; s.Finalizing {
			a.exact = cmp.Or(plain(w.Call), r.spell("MPI_Finalize"))
			a.relative = a.exact
		} else {
			needs, more := r.shownNeeds(w)
			a.exact, a.relative = r.describe(s, w, needs, more, false), r.describe(s, w, needs, more, true)
			a.wraps = slices.ContainsFunc(needs, func(n Need) bool {
				return n.Collective == nil && n.Peer != AnyRank && s.Rank+r.offset(s.Rank, n.Peer) != n.Peer
			})
		}
		all = append(all, a)
	}
	return all
}

// shownNeeds returns the first needs of a wait, with one for each collective, and counts the rest.
func (r *report) shownNeeds(w *Wait) (shown []Need, more int) {
	var last *collectiveCall
	for _, needs := range w.Alternatives {
		for _, need := range needs {
			m := r.callOf(need)
			switch {
			case m != nil && m == last:
			case need.Partitioned && slices.ContainsFunc(shown, need.sameChannel):
			case len(shown) < mostNeedsInARow:
				shown = append(shown, need)
			default:
				more++
			}
			last = m
		}
	}
	return shown, more
}

func (r *report) describe(s *Snapshot, w *Wait, needs []Need, more int, relative bool) string {
	text := cmp.Or(plain(w.Call), "a call")
	if w.Polling {
		text += ", polling"
	}
	joint := " and"
	if len(w.Alternatives) > 1 && !strings.HasSuffix(strings.ToLower(w.Call), "all") {
		joint = " or"
	}
	noun := completes(w.Call) || w.Polling || len(needs) > 1
	for i, need := range needs {
		if i > 0 {
			text += "," + joint
		} else if noun {
			text += " for"
		}
		part := r.describeNeed(s, need, noun, relative)
		if i+1 < len(needs) && needs[i+1].Comm == need.Comm { // the next says it for both
			part = strings.TrimSuffix(part, ", on "+r.commName(need.Comm))
		}
		text += part
	}
	if more > 0 {
		text += fmt.Sprintf(",%s %d more", joint, more)
	}
	if w.Remote != "" {
		if len(needs) > 0 {
			text += "," + joint
		}
		text += " for " + plain(w.Remote)
	}
	return text
}

// describeNeed goes on from the name of a call. With noun, the call doesn't tell what kind of need it is.
func (r *report) describeNeed(s *Snapshot, need Need, noun, relative bool) (text string) {
	lead := " for"
	if noun {
		lead = ""
	}
	if need.internal() {
		if need.Kind == NeedLost {
			return lead + " a request that nothing serves"
		}
		return lead + " data on its way to or from " + r.peerName(need.Peer)
	}
	on := r.commName(need.Comm)
	if c := need.Collective; c != nil {
		if noun {
			text = " " + cmp.Or(plain(c.Name), "a collective")
		}
		if c.Root >= 0 {
			text += fmt.Sprintf(" with root %d", c.Root)
		}
		if text += " on " + on; r.callOf(need) != nil {
			text += r.callOf(need).waiting
		}
		return text
	}
	if need.onWindow() {
		return lead + " " + r.describeWindowNeed(need) + ", on " + on
	}
	if need.Partitioned {
		return lead + " " + r.describePartitioned(need) + ", on " + on
	}
	peer := r.peerName(need.Peer)
	if need.Peer != AnyRank {
		if need.JobEnded {
			peer = "a job that has ended"
		} else if need.Peer == s.Rank {
			peer = "itself"
		} else if relative {
			peer = fmt.Sprintf("rank%+d", r.offset(s.Rank, need.Peer))
		} else if own := s.sendersOn(need.Comm, r.Size).indexOf(need.Peer); own >= 0 && own != need.Peer && !s.Comms[need.Comm].Partial {
			peer += fmt.Sprintf(" (%d in the communicator)", own)
		}
	}
	kind, direction := " a message", " from "
	if need.Kind == NeedReceive {
		kind, direction = " a send", " of "+byteSize(need.Size)+" to "
	}
	if noun {
		text = kind
	}
	text += direction + peer + ", " + r.tagName(need.Tag) + ", on " + on
	if need.Starved {
		text += ", out of credit"
	}
	return text
}

// offset is the shorter way round from a rank to its peer.
func (r *report) offset(rank, peer int) int {
	switch d := peer - rank; {
	case 2*d > r.Size:
		return d - r.Size
	case 2*d <= -r.Size:
		return d + r.Size
	default:
		return d
	}
}

// rows groups all the ranks of the job, those that the cause names first.
func (r *report) rows(all bool) []*row {
	type key struct{ text, site string }
	exact, relative := map[key]int{}, map[key]int{}
	for _, activities := range r.activities {
		for _, a := range activities {
			exact[key{a.exact, a.site}]++
			relative[key{a.relative, a.site}]++
		}
	}
	var rows []*row
	index := map[key]*row{}
	for _, rank := range r.ranks {
		for _, a := range r.activities[rank] {
			k, wraps := key{a.exact, a.site}, false
			if byOffset := (key{a.relative, a.site}); relative[byOffset] >= max(fewestByOffset, exact[k]+1) {
				k, wraps = byOffset, a.wraps
			}
			if index[k] == nil {
				index[k] = &row{text: k.text, site: k.site, call: a.call, least: Never}
				rows = append(rows, index[k])
			}
			index[k].add(rank, a.wait, wraps)
		}
	}
	for _, row := range rows {
		if row.wraps {
			row.text += fmt.Sprintf(" (ranks mod %d)", r.Size)
		}
	}
	rows = append(rows, r.silentRows()...)
	r.sortRows(rows)
	if all || len(rows) <= mostRows+1 {
		return rows
	}
	return append(rows[:mostRows:mostRows], condense(rows[mostRows:])...)
}

func (w *row) add(rank int, wait *Wait, wraps bool) {
	if len(w.ranks) == 0 || w.ranks[len(w.ranks)-1] != rank {
		w.ranks = append(w.ranks, rank)
	}
	if w.wraps = w.wraps || wraps; wait != nil {
		w.waits, w.waiters, w.least = append(w.waits, wait), append(w.waiters, rank), min(w.least, wait.Waited)
	}
}

func (r *report) sortRows(rows []*row) {
	leaders := slices.Concat(r.cause.ranks, r.heldUpBy)
	place := map[int]int{}
	for i, rank := range slices.Backward(leaders) {
		place[rank] = i - len(leaders)
	}
	weight := map[*row]int{}
	for _, row := range rows {
		for _, rank := range row.ranks {
			weight[row] = min(weight[row], place[rank])
		}
		if first := row.ranks[0]; weight[row] == 0 && (r.finalizing(first) || r.Snapshots[first] == nil && r.Kind != Overview) {
			weight[row] = 1
		}
	}
	slices.SortStableFunc(rows, func(a, b *row) int { return weight[a] - weight[b] })
}

// condense joins the rows that are in the same call at the same line, and in the end all that are left.
func condense(rows []*row) (fewer []*row) {
	index := map[[2]string]*row{}
	for _, next := range rows {
		key, text := [2]string{next.call, next.site}, next.call+", with various arguments"
		if index[key] == nil && len(fewer) >= mostRows {
			key, text = [2]string{}, "in other calls, which `highball why --details` lists"
		}
		joined := index[key]
		if joined == nil {
			if index[key], fewer = next, append(fewer, next); key == [2]string{} {
				next.text, next.site = text, ""
			}
			continue
		}
		joined.text, joined.least = text, min(joined.least, next.least)
		joined.ranks = append(joined.ranks, next.ranks...)
		joined.waits, joined.waiters = append(joined.waits, next.waits...), append(joined.waiters, next.waiters...)
	}
	for _, row := range fewer {
		row.ranks = sortedSet(row.ranks)
	}
	return fewer
}

// silentRows has the ranks of which there is no snapshot.
func (r *report) silentRows() (rows []*row) {
	index := map[string]*row{}
	for rank := range r.Size {
		if r.Snapshots[rank] != nil {
			continue
		}
		text := "not known to be stuck"
		if r.Kind == Overview {
			text = r.absence(rank)
		}
		if index[text] == nil {
			index[text] = &row{text: text, call: text, least: Never}
			rows = append(rows, index[text])
		}
		index[text].add(rank, nil, false)
	}
	for _, row := range rows {
		if a := r.Absent[row.ranks[0]]; a.PID != 0 {
			where := process(a.PID, a.Host)
			if len(row.ranks) > 1 {
				where = fmt.Sprintf("rank %d is %s", row.ranks[0], where)
			}
			row.text += " (" + where + ")"
		}
	}
	return rows
}

func (r *report) absence(rank int) string { return cmp.Or(plain(r.Absent[rank].State), "unresponsive") }

func process(pid int, host string) string {
	if host == "" {
		return fmt.Sprintf("pid %d", pid)
	}
	return fmt.Sprintf("pid %d on %s", pid, plain(host))
}

// waited tells a passing wait from a lasting one, where the report itself doesn't.
func (r *report) waited(w *row) string {
	if r.Kind != Overview || w.least == Never {
		return ""
	}
	return "for " + duration(w.least)
}
