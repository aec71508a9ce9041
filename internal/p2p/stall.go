package p2p

import (
	"slices"
	"time"

	"github.com/highball-mpi/highball/internal/transport"
)

// A wait that ends soon costs nothing here. One that lasts, or that the witness asks about,
// describes itself on its own thread, where its caller can be found.

// A Witness is told of waits that last. Its methods are called under the lock.
type Witness interface {
	// Caller returns whatever identifies the program's call on this thread.
	Caller() any

	// Stalled says that a wait has lasted, or that all waits have been described as Inquire asked.
	Stalled(inquired bool)
}

// A Stall is a call that is blocked, or a loop that polls in vain. It ends when any one of the
// things that it lists has happened, and all of Also are complete.
type Stall struct {
	Requests []*Request
	Probes   []Probe
	Also     []*Request // may be only some of them

	// Needs, if not nil, returns things that end it once they have all happened.
	Needs func() []Pending

	// Open says that something else may end it: a deadline, or another thread.
	Open bool

	word     *watch
	allSends bool
	polling  bool
	serial   uint64
	since    time.Duration
	caller   any
}

// A Probe is a wait for a message to arrive.
type Probe struct {
	From int // a process, or AnySource
	Envelope
}

type stalls struct {
	witness   Witness
	described []*Stall
	waiters   int // blocked calls, described or not
	inquiring bool
	serial    uint64
	turns     uint64 // that made progress

	inspectionTook time.Duration // the last one, which grows with the open requests

	pollingSince time.Duration // 0 until a run of idle polls has been timed
	polled       *Stall        // what that run is for
	pollsToNote  int
	polls        uint64
	lastPoll     time.Duration // while polled is set
	longestPause time.Duration // between two of its polls
}

// How long a wait lasts before the witness hears of it. One that lacks only credit may need the
// monitor's help to go on, so it can't wait long.
const (
	stallAfter   = 400 * time.Millisecond
	starvedAfter = 5 * time.Millisecond
	remindAfter  = time.Second
)

// lapseAfter is how far a polling loop may fall behind its pace before it counts as over.
const lapseAfter = 500 * time.Millisecond

// A vigil is one blocked call's progress towards being a Stall.
type vigil struct {
	deadline time.Duration // at which the wait ends by itself, or 0
	stall    *Stall
	begun    bool
	since    time.Duration
	due      time.Duration // of the next word to the witness
	told     bool
	turns    uint64 // at that word
}

// SetWitness must be called before the first wait, if at all.
func (e *Engine) SetWitness(w Witness) { e.witness = w }

// Inquire has every blocked call describe itself, and then calls the witness.
func (e *Engine) Inquire() {
	e.inquiring, e.news = true, true
	for _, p := range e.parked {
		e.rouse(p)
	}
	e.parked = e.parked[:0]
	if e.waiters == 0 {
		e.answerInquiry()
	}
}

func (e *Engine) answerInquiry() {
	if e.inquiring && len(e.described) == e.waiters {
		e.inquiring = false
		e.witness.Stalled(true)
	}
}

// keepVigil does what is due for a blocked call, and returns the time until more may be.
func (e *Engine) keepVigil(v *vigil, now time.Duration, describe func(*Stall)) time.Duration {
	next := e.tellWitness(v, now, describe)
	if v.deadline != 0 {
		next = sooner(next, max(v.deadline-now, 0))
	}
	return next
}

func (e *Engine) tellWitness(v *vigil, now time.Duration, describe func(*Stall)) time.Duration {
	if e.witness == nil {
		return transport.Forever
	}
	if !v.begun {
		v.begun, v.since, v.due = true, now, now+stallAfter
		if e.starving > 0 && v.deadline == 0 { // A peer that is being inspected makes this one wait, which must not feed on itself.
			v.due = now + min(starvedAfter+4*e.inspectionTook, stallAfter)
		}
	}
	if v.stall == nil && (e.inquiring || now >= v.due) {
		v.stall = e.newStall(v.since)
		describe(v.stall)
		e.described = append(e.described, v.stall)
	}
	e.answerInquiry()
	// Progress that did not end the wait may have changed what it depends on.
	if v.told && v.turns == e.turns {
		return transport.Forever
	}
	if now >= v.due {
		e.witness.Stalled(false)
		// With millions of open requests an inspection takes seconds, and must leave time for the work.
		v.told, v.turns, v.due = true, e.turns, now+max(remindAfter, 10*e.inspectionTook)
		return transport.Forever
	}
	return v.due - now
}

func (e *Engine) newStall(since time.Duration) *Stall {
	e.serial++
	return &Stall{serial: e.serial, since: since, caller: e.witness.Caller()}
}

func (e *Engine) endVigil(v *vigil) {
	e.waiters--
	if v.stall != nil {
		i := slices.Index(e.described, v.stall)
		e.described = slices.Delete(e.described, i, i+1)
	}
	if e.inquiring {
		e.answerInquiry()
	}
}

// timePolling is called for each poll that found nothing.
func (e *Engine) timePolling() {
	if e.polls++; e.polled != nil {
		now := e.transport.Now()
		e.lastPoll, e.longestPause = now, max(e.longestPause, now-e.lastPoll)
		return
	}
	// The clock is read at ever longer steps, which serves loops that spin and loops that sleep.
	if n := e.idlePolls; e.witness == nil || n < 4 || n&(n-1) != 0 && n%1024 != 0 {
		return
	}
	now := e.transport.Now()
	if e.pollingSince == 0 {
		e.pollingSince = now
	} else if now-e.pollingSince >= stallAfter {
		e.polled = e.newStall(e.pollingSince)
		e.polled.polling, e.pollsToNote = true, min(e.idlePolls/2, 64)
		e.lastPoll, e.longestPause = now, (now-e.pollingSince)/time.Duration(e.idlePolls)
	}
}

// forgetLapsedPolling is needed because a program that gives up a loop tells nobody.
func (e *Engine) forgetLapsedPolling() {
	if e.polled != nil && e.transport.Now()-e.lastPoll > 2*e.longestPause+lapseAfter {
		e.endPolling()
	}
}

func (e *Engine) endPolling() { e.idlePolls, e.pollingSince, e.polled, e.pollsToNote = 0, 0, nil, 0 }

// PollingInVain reports whether a caller whose Progress brought it nothing should NotePoll.
func (e *Engine) PollingInVain() bool { return e.pollsToNote > 0 }

// NotePoll adds to what a polling loop is waiting for. Several polls are noted, since a loop may
// ask for several things in turn.
func (e *Engine) NotePoll(describe func(*Stall)) {
	var one Stall
	describe(&one)
	s := e.polled
	for _, r := range one.Requests {
		if !slices.Contains(s.Requests[:min(len(s.Requests), 64)], r) && len(s.Requests) < 1024 {
			s.Requests = append(s.Requests, r)
		}
	}
	if one.Needs != nil {
		s.Needs = one.Needs
	}
	for _, p := range one.Probes {
		if !slices.Contains(s.Probes, p) {
			s.Probes = append(s.Probes, p)
		}
	}
	if e.pollsToNote--; e.pollsToNote == 0 {
		e.witness.Stalled(false)
	}
}
