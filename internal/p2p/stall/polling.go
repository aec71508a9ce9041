package stall

import "time"

// lapseAfter is how far a polling loop may fall behind its pace before it counts as over.
const lapseAfter = 500 * time.Millisecond

// A pollingLoop is a run of polls that have found nothing.
type pollingLoop[R comparable] struct {
	idlePolls int
	timeAfter int           // the poll after which TimePolls is due
	toNote    int           // polls that have yet to say what they ask for
	since     time.Duration // 0 until the run has been timed
	loop      *Stall[R]     // nil until it has lasted

	// While loop is set.
	lastPoll, longestGap time.Duration

	earlierPolls uint64        // of the runs before
	lastTimed    time.Duration // in any run
}

// PolledInVain counts a poll that found nothing, and reports whether to call TimePolls.
func (l *pollingLoop[R]) PolledInVain() (due bool) {
	l.idlePolls++
	return l.idlePolls > l.timeAfter
}

// PollsToSpare returns how many more polls can find nothing before TimePolls or NotePoll is due.
func (l *pollingLoop[R]) PollsToSpare() int {
	if l.toNote > 0 {
		return 0
	}
	return l.timeAfter - l.idlePolls
}

// CountPolls counts some of those.
func (l *pollingLoop[R]) CountPolls(n int) {
	l.idlePolls = min(l.idlePolls+n, max(l.timeAfter, l.idlePolls))
}

// TimePolls returns how many polls in a row have found nothing. It is due at ever longer steps, which
// serves loops that spin and loops that sleep. Unless the caller yields at each, it skips those that would only
// slow a short wait down.
func (t *Tracker[R]) TimePolls(yields bool) int {
	const firstTimed, longestStep, pollsPerClock = 4, 64, 1024
	const spinning, quickly = 50 * time.Microsecond, time.Millisecond
	n, before := t.idlePolls, t.lastPoll
	next := n + min(n, longestStep)
	if t.loop != nil || n >= firstTimed && (n&(n-1) == 0 || n%pollsPerClock == 0) {
		last := t.lastTimed
		if t.timeLoop(); !yields && t.lastTimed-last < spinning {
			next = max(next, longestStep)
		}
	} else if !yields {
		next = max(next, firstTimed)
	}
	if t.loop != nil && t.lastPoll-before > quickly { // the gaps of a slow loop tell when it has lapsed
		next = n + 1
	}
	t.timeAfter = next - 1
	return n
}

func (t *Tracker[R]) timeLoop() {
	if t.reporter == nil {
		return
	}
	t.lastTimed = t.now()
	switch now := t.lastTimed; {
	case t.loop != nil:
		t.lastPoll, t.longestGap = now, max(t.longestGap, now-t.lastPoll)
	case t.since == 0:
		t.since = now
	case now-t.since >= reportAfter:
		t.loop, t.toNote = t.newStall(t.since), min(t.idlePolls/2, 64)
		t.loop.Polling = true
		t.lastPoll, t.longestGap = now, (now-t.since)/time.Duration(t.idlePolls)
	}
}

// EndPolling is for a poll that found something, and for a call that blocks.
func (l *pollingLoop[R]) EndPolling() {
	if l.idlePolls > 0 {
		l.earlierPolls += uint64(l.idlePolls)
		l.idlePolls, l.timeAfter, l.toNote, l.since, l.loop = 0, 0, 0, 0, nil
	}
}

// Polls returns the number of polls that have ever found nothing.
func (l *pollingLoop[R]) Polls() uint64 { return l.earlierPolls + uint64(l.idlePolls) }

// WantsNotes reports whether a poll that has found nothing should call NotePoll.
func (l *pollingLoop[R]) WantsNotes() bool { return l.toNote > 0 }

// NotePoll adds to what the loop is waiting for. Several polls are noted before it is reported, since
// a loop may ask for several things in turn.
func (t *Tracker[R]) NotePoll(describe func(*Stall[R])) {
	var poll Stall[R]
	describe(&poll)
	t.loop.merge(&poll)
	if t.toNote--; t.toNote == 0 {
		t.Report()
	}
}

// currentLoop returns the loop if it is fully described. It goes by the clock as well, because a
// program that gives up a loop tells nobody.
func (t *Tracker[R]) currentLoop() *Stall[R] {
	if t.loop != nil && t.now()-t.lastPoll > 2*t.longestGap+lapseAfter {
		t.EndPolling()
	}
	if t.WantsNotes() {
		return nil
	}
	return t.loop
}
