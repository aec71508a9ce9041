package stall

import (
	"slices"
	"testing"
	"time"

	"github.com/highball-mpi/highball/internal/transport"
)

// A bench is a tracker whose requests are names, with a clock that the test moves.
type bench struct {
	Tracker[string]
	clock   time.Duration
	reports []bool // whether each was inquired
}

func newBench() *bench {
	b := &bench{clock: time.Hour}
	b.Start(b, func() time.Duration { return b.clock })
	return b
}

func (b *bench) Caller() any           { return nil }
func (b *bench) Stalled(inquired bool) { b.reports = append(b.reports, inquired) }

func waitsFor(name string) func(*Stall[string]) {
	return func(s *Stall[string]) { s.Requests = append(s.Requests, name) }
}

func (b *bench) expect(t *testing.T, reports []bool, requests ...string) {
	t.Helper()
	var got []string
	stalls, _ := b.Stalls()
	for _, s := range stalls {
		got = append(got, s.Requests...)
	}
	if !slices.Equal(b.reports, reports) || !slices.Equal(got, requests) {
		t.Fatalf("reports %v with %q, want %v with %q", b.reports, got, reports, requests)
	}
}

func TestAWaitIsReportedWhenDueAndAgainOnlyAfterProgress(t *testing.T) {
	for starved, due := range map[bool]time.Duration{false: reportAfter, true: starvedAfter} {
		b, w := newBench(), new(Timer[string])
		check := func(after time.Duration, progress uint64, want time.Duration) {
			t.Helper()
			if b.clock += after; b.Check(w, b.clock, progress, starved, waitsFor("a")) != want {
				t.Fatalf("the next check is not in %v", want)
			}
		}
		check(0, 0, due)
		check(due-1, 0, 1)
		b.expect(t, nil)
		check(1, 0, transport.Forever)
		check(0, 1, repeatAfter)
		check(time.Minute, 0, transport.Forever)
		b.expect(t, []bool{false}, "a")
		check(0, 1, transport.Forever)
		b.End(w)
		b.expect(t, []bool{false, false})
	}
}

func TestAnInquiryIsAnsweredOnceEveryWaitIsDescribedOrOver(t *testing.T) {
	b, first, second := newBench(), new(Timer[string]), new(Timer[string])
	b.Check(first, b.clock, 0, false, waitsFor("a"))
	b.Check(second, b.clock, 0, false, waitsFor("b"))
	b.Inquire()
	b.Check(first, b.clock, 0, false, waitsFor("a"))
	b.End(new(Timer[string])) // a short wait, which was never checked
	b.expect(t, nil, "a")
	b.End(second)
	b.expect(t, []bool{true}, "a")
}

func TestAPollingLoopIsReportedOnceAndLapses(t *testing.T) {
	b := newBench()
	for i := range 2000 {
		b.clock += time.Millisecond
		if b.PolledInVain() {
			b.TimePolls(false)
		}
		if b.WantsNotes() {
			b.NotePoll(waitsFor([]string{"a", "b"}[i%2]))
		}
	}
	b.expect(t, []bool{false}, "b", "a")
	b.clock += time.Second
	b.expect(t, []bool{false})
}
