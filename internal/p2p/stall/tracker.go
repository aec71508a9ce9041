package stall

import (
	"slices"
	"time"

	"github.com/highball-mpi/highball/internal/transport"
)

// How long a wait lasts before it is reported. One that lacks only credit may need the monitor's
// help to go on, so it can't wait long.
const (
	reportAfter  = 400 * time.Millisecond
	starvedAfter = 5 * time.Millisecond
	repeatAfter  = time.Second
)

// A Reporter is told of stalls.
type Reporter interface {
	// Caller returns whatever identifies the program's call on this thread.
	Caller() any

	// Stalled says that a wait has lasted or, if inquired, that all waits have been described as Inquire asked.
	Stalled(inquired bool)
}

// A Tracker times the waits and the polling of one engine. It does nothing until Start.
type Tracker[R comparable] struct {
	pollingLoop[R]

	reporter Reporter
	now      func() time.Duration

	blocked   int         // waits that have been checked, and have not ended
	described []*Stall[R] // those of them that have described themselves
	inquiring bool
	serial    uint64

	reportTook time.Duration // the last report, which grows with the open requests
}

// A Timer is the state of one blocked call, on its own stack. The zero value has not been checked yet.
type Timer[R comparable] struct {
	stall    *Stall[R]
	started  bool
	since    time.Duration
	due      time.Duration // of the next report
	reported bool
	progress uint64 // at that report
}

// Start must come before the first wait, if at all.
func (t *Tracker[R]) Start(reporter Reporter, now func() time.Duration) {
	t.reporter, t.now = reporter, now
}

// Check is for a wait that is about to give up the lock, and now and then for one that traffic keeps
// busy. It returns the time until it should be called again, or transport.Forever. progress is a
// count that changes whenever the engine has done anything; starved says that a send lacks only credit.
func (t *Tracker[R]) Check(w *Timer[R], now time.Duration, progress uint64, starved bool, describe func(*Stall[R])) time.Duration {
	if t.reporter == nil {
		return transport.Forever
	}
	if !w.started {
		t.blocked++
		w.started, w.since, w.due = true, now, now+reportAfter
	}
	if starved && !w.reported { // A peer that is making a report keeps this one waiting, which must not cause reports without end.
		w.due = min(w.due, w.since+starvedAfter+4*t.reportTook)
	}
	if w.stall == nil && (t.inquiring || now >= w.due) {
		w.stall = t.newStall(w.since)
		describe(w.stall)
		t.described = append(t.described, w.stall)
	}
	t.answerInquiry()
	switch {
	case w.reported && w.progress == progress: // only progress can change what the wait depends on
	case now < w.due:
		return w.due - now
	default:
		t.Report()
		// With millions of open requests a report takes seconds, and must leave time for the work.
		w.reported, w.progress, w.due = true, progress, now+max(repeatAfter, 10*t.reportTook)
	}
	return transport.Forever
}

// End is for a wait that is over, whether or not it was checked.
func (t *Tracker[R]) End(w *Timer[R]) {
	if w.started {
		t.blocked--
		t.described = slices.DeleteFunc(t.described, func(s *Stall[R]) bool { return s == w.stall })
		t.answerInquiry()
	}
}

func (t *Tracker[R]) newStall(since time.Duration) *Stall[R] {
	t.serial++
	return &Stall[R]{Serial: t.serial, Since: since, Caller: t.reporter.Caller()}
}

// Report calls the reporter now.
func (t *Tracker[R]) Report() { t.report(false) }

func (t *Tracker[R]) report(inquired bool) {
	if t.reporter != nil {
		began := t.now()
		t.reporter.Stalled(inquired)
		t.reportTook = t.now() - began
	}
}

// Inquire has every blocked call describe itself at its next Check, and then calls the reporter.
func (t *Tracker[R]) Inquire() {
	t.inquiring = true
	t.answerInquiry()
}

// Inquiring reports whether some blocked call has yet to describe itself for Inquire.
func (t *Tracker[R]) Inquiring() bool { return t.inquiring }

func (t *Tracker[R]) answerInquiry() {
	if t.inquiring && len(t.described) == t.blocked {
		t.inquiring = false
		t.report(true)
	}
}

// Stalls returns the waits that have described themselves, and whether those are all that are
// blocked. A polling loop comes last.
func (t *Tracker[R]) Stalls() (stalls []*Stall[R], all bool) {
	stalls = slices.Clip(t.described)
	if loop := t.currentLoop(); loop != nil {
		stalls = append(stalls, loop)
	}
	return stalls, len(t.described) == t.blocked
}
