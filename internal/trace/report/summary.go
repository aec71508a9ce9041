package report

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"
	"text/tabwriter"
	"time"

	"github.com/highball-mpi/highball/internal/trace"
)

// How long the tables may grow.
const (
	maxRankRows  = 16
	extremeRows  = 5
	maxCallRows  = 6
	maxBlameRows = 5
	maxRailRows  = 16
	maxRailCells = 5
)

// Summary says where a job's time and bytes went, in about a page whatever its size.
func Summary(job []Rank) string {
	var ranks []int
	var inside, ran time.Duration
	for id := range job {
		if r := &job[id]; r.recorded() {
			ranks, inside, ran = append(ranks, id), inside+r.Inside, ran+r.End-r.Start
		}
	}
	if len(ranks) == 0 {
		return ""
	}
	var text strings.Builder
	t := table{tabwriter.NewWriter(&text, 0, 0, 2, ' ', tabwriter.AlignRight)}
	fmt.Fprintf(&text, "Summary of %s: %s of the time was spent in MPI.\n", nameRanks(ranks), percent(inside, ran))
	rails := railsOf(job)
	for _, section := range []func(){
		func() { t.ranks(job, ranks, rails) }, func() { t.rails(rails) }, func() { t.calls(job) }, func() { t.culprits(job, ran) },
	} {
		text.WriteString("\n")
		section()
		_ = t.Flush() // into memory
	}
	return strings.ReplaceAll(text.String(), "\n\n\n", "\n\n")
}

type table struct{ *tabwriter.Writer }

func (t table) line(text string) { _, _ = fmt.Fprintln(t, text) }

func (t table) row(cells ...any) {
	for _, cell := range cells {
		_, _ = fmt.Fprint(t, printable(fmt.Sprint(cell)), "\t")
	}
	t.line("")
}

// ranks shows them all, or else the extremes and the median by time in MPI.
func (t table) ranks(job []Rank, ranks []int, rails []rail) {
	rails = rails[:min(len(rails), maxRailCells)]
	head := []any{"rank", "host", "run", "in MPI", "share", "waiting", "most for"}
	for _, r := range rails {
		head = append(head, r.name)
	}
	rows := func(ranks []int) {
		for _, id := range ranks {
			r := &job[id]
			cells := []any{id, r.Host, duration(r.End - r.Start), duration(r.Inside), percent(r.Inside, r.End-r.Start), duration(r.waited()), "-"}
			if len(r.Waits) > 0 {
				cells[len(cells)-1] = fmt.Sprint("rank ", largestFirst(r.Waits)[0])
			}
			for _, rail := range rails {
				cells = append(cells, size(r.Sent[rail.name]))
			}
			t.row(cells...)
		}
	}
	if len(ranks) <= maxRankRows {
		t.row(head...)
		rows(ranks)
		return
	}
	t.line(fmt.Sprintf("The %d ranks with the least time in MPI, the median, and the %[1]d with the most:", extremeRows))
	t.row(head...)
	slices.SortStableFunc(ranks, func(a, b int) int { return cmp.Compare(job[a].Inside, job[b].Inside) })
	rows(ranks[:extremeRows])
	gap := slices.Repeat([]any{"..."}, len(head))
	t.row(gap...)
	rows(ranks[len(ranks)/2:][:1])
	t.row(gap...)
	rows(ranks[len(ranks)-extremeRows:])
}

type rail struct {
	name           string
	sent, most     uint64
	users, busiest int
}

// railsOf returns the busiest first.
func railsOf(job []Rank) (rails []rail) {
	byName := map[string]rail{}
	for id := range job {
		for name, sent := range job[id].Sent {
			r := byName[name]
			if r.name, r.sent, r.users = name, r.sent+sent, r.users+1; sent > r.most {
				r.most, r.busiest = sent, id
			}
			byName[name] = r
		}
	}
	return slices.SortedFunc(maps.Values(byName), func(a, b rail) int { return cmp.Or(cmp.Compare(b.sent, a.sent), cmp.Compare(a.name, b.name)) })
}

func (t table) rails(rails []rail) {
	if len(rails) > 0 {
		t.row("rail", "sent", "by ranks", "most by")
	}
	for _, r := range rails[:min(len(rails), maxRailRows)] {
		t.row(r.name, size(r.sent), r.users, fmt.Sprintf("rank %d (%s)", r.busiest, size(r.most)))
	}
	if len(rails) > maxRailRows {
		t.line(fmt.Sprintf("  and %d rails that carried less", len(rails)-maxRailRows))
	}
}

func (t table) calls(job []Rank) {
	times, totals := map[string]time.Duration{}, map[string]trace.Totals{}
	for id := range job {
		for _, site := range job[id].Sites {
			if sum := totals[site.Name]; site.Calls > 0 {
				totals[site.Name] = trace.Totals{Calls: sum.Calls + site.Calls, Bytes: sum.Bytes + site.Bytes}
				times[site.Name] += site.Time
			}
		}
	}
	t.row("function", "time", "calls", "buffers")
	for _, name := range largestFirst(times)[:min(len(times), maxCallRows)] {
		t.row(name, duration(times[name]), totals[name].Calls, size(uint64(totals[name].Bytes)))
	}
}

func (t table) culprits(job []Rank, ran time.Duration) {
	var waited time.Duration
	for id := range job {
		waited += job[id].waited()
	}
	// A rank is named if it compares with the worst, and all those together matter.
	all, caused := blame(job), map[int]time.Duration{}
	worst, together := slices.Max(all), time.Duration(0)
	for id, lost := range all {
		if lost > worst/5 {
			caused[id], together = lost, together+lost
		}
	}
	if together <= max(waited/10, ran/100) {
		t.line("No rank stands out as keeping the others waiting.")
		return
	}
	t.line(fmt.Sprintf("Who kept the others waiting, of %s in all:", duration(waited)))
	for _, id := range largestFirst(caused)[:min(len(caused), maxBlameRows)] {
		t.row(fmt.Sprintf("rank %d on %s", id, job[id].Host), duration(caused[id]), percent(caused[id], waited))
	}
	if len(caused) > maxBlameRows {
		t.line("  and " + nameRanks(slices.Sorted(slices.Values(largestFirst(caused)[maxBlameRows:]))))
	}
}

func largestFirst[K cmp.Ordered](values map[K]time.Duration) []K {
	return slices.SortedFunc(maps.Keys(values), func(a, b K) int { return cmp.Or(cmp.Compare(values[b], values[a]), cmp.Compare(a, b)) })
}
