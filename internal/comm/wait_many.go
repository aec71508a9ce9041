package comm

import (
	"math"
	"slices"

	"github.com/highball-mpi/highball/internal/p2p"
)

// A Completion is a way to ask after an array of requests. In its methods statuses is nil, or as long as
// requests. All and Some report failed operations by an error of class InStatus, which wraps the first
// failure, and leave each one's error in its status.
type Completion uint8

// The ways.
const (
	Waiting Completion = iota // blocks
	Testing                   // does what Waiting would, if that would not block
	Peeking                   // says what Testing would, but leaves the requests as they are
)

// WaitAll blocks until every request is complete.
func WaitAll(requests []Request, statuses []Status) error {
	_, err := Waiting.All(requests, statuses)
	return err
}

// WaitAny blocks until one request is complete.
func WaitAny(requests []Request) (int, Status, error) {
	if len(requests) == 1 && !requests[0].idle() { // a caller that has used Narrow mostly has one
		status, err := requests[0].Wait()
		return 0, status, err
	}
	index, status, _, err := Waiting.Any(requests)
	return index, status, err
}

// All completes every request or none, and reports which.
func (how Completion) All(requests []Request, statuses []Status) (bool, error) {
	p, err := processOf(requests)
	if p == nil {
		for i := 0; i < len(statuses) && err == nil; i++ {
			statuses[i] = emptyStatus()
		}
		return err == nil, err
	}
	if how == Waiting {
		p.engine.LockToPoll()
	} else if p.engine.MayBeQuiet() && anySeemsPending(requests) && p.engine.Quiet() {
		return false, nil
	} else if p.engine.Lock(); !p.pollAll(requests) {
		p.engine.UnlockQuiet()
		return false, nil
	}
	if how == Peeking {
		err = p.collectAll(requests, statuses, 0, false)
	} else if retired := p.retireSucceeded(requests, statuses); retired < len(requests) {
		err = p.collectAll(requests, statuses, retired, true)
	}
	p.engine.Unlock()
	return true, err
}

func anySeemsPending(requests []Request) bool {
	for i := range requests {
		if requests[i].seemsPending() {
			return true
		}
	}
	return false
}

// stillPending reports whether a test for any of the requests, which are not all null, would find none. It needs no lock.
func (p *Process) stillPending(requests []Request) bool {
	for i := range requests {
		if r := &requests[i]; r.op != nil && !r.seemsPending() {
			return false
		}
	}
	return p.engine.Quiet()
}

// pollAll makes progress, and reports whether no request is pending.
func (p *Process) pollAll(requests []Request) bool {
	p.engine.ProgressAmong(len(requests))
	for i := range requests {
		if requests[i].pending() {
			p.engine.NotePoll(func(s *p2p.Stall) { describeAll(s, requests) })
			return false
		}
	}
	return true
}

// collectAll waits for each request in turn, from the first on; waiting for one makes progress on all.
func (p *Process) collectAll(requests []Request, statuses []Status, first int, retire bool) (err error) {
	for i := first; i < len(requests); {
		r := &requests[i]
		if r.pending() {
			later := requests[i+1:]
			p.engine.WaitAmong(&r.op.Request, func(s *p2p.Stall) { p.describeLater(s, later) })
		}
		status := r.collect(retire)
		if statuses != nil {
			statuses[i] = status
		}
		if status.Err != nil && err == nil {
			err = inStatus(i, status.Err)
		}
		if i++; retire && i < len(requests) {
			i += p.retireSucceeded(requests[i:], statuses[min(i, len(statuses)):])
		}
	}
	return err
}

// Any completes one request, and returns its index. That is Undefined, with the empty status, if none is
// active, which counts as done. Complete requests take turns, starting with the first, which
// is what programs expect from other libraries.
func (how Completion) Any(requests []Request) (index int, status Status, done bool, err error) {
	p, err := processOf(requests)
	if err != nil {
		return Undefined, emptyStatus(), false, err
	}
	return how.AnyOf(p, requests)
}

// AnyOf is Any for a caller that knows the requests' process, which is nil if all are null.
func (how Completion) AnyOf(p *Process, requests []Request) (index int, status Status, done bool, err error) {
	if p == nil {
		return Undefined, emptyStatus(), true, nil
	}
	if how != Waiting && p.engine.MayBeQuiet() && p.stillPending(requests) {
		return Undefined, emptyStatus(), false, nil
	}
	p.engine.Lock()
	if index = p.seekComplete(requests, how == Waiting, true); index < 0 {
		p.engine.UnlockQuiet()
		return Undefined, emptyStatus(), index == Undefined, nil
	}
	if index < len(requests)-1 || requests[index].op.shared {
		index = p.longestPassed(requests, index)
	} else { // no other is complete
		requests[index].op.passes = 0
	}
	if len(requests) >= p2p.LongArray {
		p.cursor.next, p.cursor.barren = index+1, 0
	}
	status = requests[index].collect(how != Peeking)
	p.engine.Unlock()
	return index, status, true, status.Err
}

// longestPassed returns the complete request that has been passed over most often, and of several
// such the first. None before first is complete.
func (p *Process) longestPassed(requests []Request, first int) int {
	chosen, most, sent := first, -1, p.sent
	var sawSent *operation // once it has been counted
	for i, r := range requests[first:] {
		op := r.op
		if op == nil || op == sawSent || r.id == op.id && (!op.active || !op.Done()) {
			continue
		}
		if op == sent {
			sawSent = op
		}
		if int(op.passes) > most {
			chosen, most = first+i, int(op.passes)
		}
		if op.passes < math.MaxUint16 {
			op.passes++
		}
	}
	if requests[chosen].op.passes = 0; requests[chosen].op == p.sent { // these share one count, so take any
		for chosen = p.scanStart(len(requests)); requests[chosen].op != p.sent; {
			chosen = (chosen + 1) % len(requests)
		}
	}
	return chosen
}

// scanStart returns where a search among n requests begins. Steps of the golden ratio visit
// every index evenly, also for a caller who alternates between arrays, with whom a cursor
// could fall into step.
func (p *Process) scanStart(n int) int {
	p.scans += 0x9e3779b9
	return int(uint64(p.scans) * uint64(n) >> 32)
}

// seekComplete is findComplete after a pass of progress or, if block is set, after as many
// as it takes. If one is enough, it may find that with no pass, but only so many times in a row: a request
// that is complete at every call must not keep the others from ever becoming so.
func (p *Process) seekComplete(requests []Request, block, one bool) int {
	const mostWithoutProgress = 16
	e := p.engine
	if p.seeks++; one && p.seeks%mostWithoutProgress != 0 && !e.NeedsCaller() {
		if index := findComplete(requests); index >= 0 {
			return index
		}
	}
	e.ProgressAmong(len(requests))
	index := findComplete(requests)
	describe := func(s *p2p.Stall) { describeAny(s, requests) }
	if index == allPending && !block {
		p.engine.NotePoll(describe)
	}
	for index == allPending && block {
		if p.awaitChange(requests, describe) != nil { // all that are left need peers that have failed
			e.Wait(&requests[slices.IndexFunc(requests, func(r Request) bool { return r.pending() })].op.Request)
		}
		e.ProgressWhileBusy(len(requests))
		index = findComplete(requests)
	}
	return index
}

// awaitChange blocks until a request is complete, or none can become so. It looks at them only
// when the engine has completed something.
func (p *Process) awaitChange(requests []Request, describe func(*p2p.Stall)) error {
	seen, changed := p.engine.Completions(), false
	return p.engine.WaitFor(func() bool {
		if now := p.engine.Completions(); now != seen {
			seen, changed = now, findComplete(requests) != allPending
		}
		return changed
	}, describe)
}

const allPending = -1

// findComplete returns the index of the first complete request; allPending if all the active
// ones are pending; Undefined if none is active.
func findComplete(requests []Request) int {
	result := Undefined
	for i := range requests {
		if r := &requests[i]; r.pending() {
			result = allPending
		} else if !r.idle() {
			return i
		}
	}
	return result
}

// Some completes all the requests that it can, and at least one if Waiting. It returns their number, or
// Undefined if none is active, and fills that many indices and statuses.
func (how Completion) Some(requests []Request, indices []int, statuses []Status) (int, error) {
	p, err := processOf(requests)
	if err != nil {
		return Undefined, err
	}
	return how.SomeOf(p, requests, indices, statuses)
}

// SomeOf is to Some as AnyOf is to Any.
func (how Completion) SomeOf(p *Process, requests []Request, indices []int, statuses []Status) (count int, err error) {
	if p == nil {
		return Undefined, nil
	}
	if how != Waiting && p.engine.MayBeQuiet() && p.stillPending(requests) {
		return 0, nil
	}
	p.engine.Lock()
	switch p.seekComplete(requests, how == Waiting, false) {
	case allPending:
		p.engine.UnlockQuiet()
		return 0, nil
	case Undefined:
		count = Undefined
	default:
		count, err = collectSome(requests, indices, statuses, how != Peeking)
	}
	p.engine.Unlock()
	return count, err
}

func collectSome(requests []Request, indices []int, statuses []Status, retire bool) (count int, err error) {
	for i := range requests {
		r := &requests[i]
		if r.idle() || r.pending() {
			continue
		}
		status := r.collect(retire)
		if status.Err != nil && err == nil {
			err = inStatus(i, status.Err)
		}
		indices[count] = i
		if statuses != nil {
			statuses[count] = status
		}
		count++
	}
	return count, err
}
