package comm

import "github.com/highball-mpi/highball/internal/p2p"

// A Completion is a way to ask after an Array. All and Some complete nothing if that is invalid. They
// report failed operations by an error of class InStatus, which wraps the first
// failure, and leave each one's error in its status.
type Completion uint8

// The ways.
const (
	Waiting Completion = iota // blocks
	Testing                   // does what Waiting would, if that would not block
	Peeking                   // says what Testing would, but leaves the requests as they are
)

// WaitAll blocks until every request is complete. report may be nil.
func WaitAll(requests []Request, report Reporter) error {
	_, err := Waiting.All(ArrayOf(requests), report)
	return err
}

// WaitAny blocks until one request is complete.
func WaitAny(requests []Request) (int, Status, error) {
	index, status, _, err := Waiting.Any(ArrayOf(requests))
	return index, status, err
}

// All completes every request or none, and reports which. report may be nil.
func (how Completion) All(a Array, report Reporter) (done bool, err error) {
	p := a.process()
	if p == nil {
		for i := 0; report != nil && i < a.length; i++ {
			report(i, emptyStatus(), true)
		}
		return true, nil
	}
	e := p.engine
	if how == Waiting {
		e.LockToPoll()
	} else if e.MayBeQuiet() && a.survey(p)&hasPending != 0 && e.Quiet() {
		return false, nil
	} else {
		e.Lock()
		p.pollAmong(a.length)
	}
	switch s := a.survey(p); {
	case s == invalid:
		e.Unlock()
		return false, a.whyInvalid(p)
	case s&hasPending != 0 && how != Waiting:
		e.NotePoll(func(s *p2p.Stall) { a.describeAll(s, p, 0) })
		e.UnlockQuiet()
		return false, nil
	}
	i := 0
	if how != Peeking {
		i = a.retireSucceeded(p, 0, report)
	}
	if i < a.length {
		err = a.collectAll(p, i, how != Peeking, report)
	}
	e.Unlock()
	return true, err
}

// pollAmong makes progress for a call on so many requests.
func (p *Process) pollAmong(requests int) {
	if !p.finalized.Load() {
		p.engine.ProgressAmong(requests)
	}
}

// collectAll waits for each request in turn, from index i on; waiting for one makes progress on all.
func (a Array) collectAll(p *Process, i int, retire bool, report Reporter) (err error) {
	for i < a.length {
		if r := a.at(i); r.pending() {
			later := i + 1
			p.engine.WaitAmong(&r.op.Request, func(s *p2p.Stall) { a.describeLater(s, later) })
		} else {
			i, err = i+1, a.collectAndReport(i, r, retire, report, err)
		}
		if retire {
			i = a.retireSucceeded(p, i, report)
		}
	}
	return err
}

// collectAndReport returns the call's error, given what that has been so far.
func (a Array) collectAndReport(i int, r Request, retire bool, report Reporter, err error) error {
	idle := r.idle()
	status := a.collect(i, r, retire)
	if report != nil {
		report(i, status, idle)
	}
	if status.Err != nil && err == nil {
		return inStatus(i, status.Err)
	}
	return err
}

// Any completes one request, and returns its index. That is Undefined, with the empty status, if none is
// active, which counts as done. Complete requests take turns, starting with the first, which
// is what programs expect from other libraries.
func (how Completion) Any(a Array) (index int, status Status, done bool, err error) {
	p := a.process()
	if p == nil || how != Waiting && a.seemsInVain(p) {
		return Undefined, emptyStatus(), p == nil, nil
	}
	p.engine.LockToPoll()
	// The whole scan begins with progress, so a request that is complete at every call keeps no other from becoming so.
	var r Request
	if p.finalized.Load() || p.cursor.wholeScanIsDue(a) {
		p.pollAmong(a.length)
	} else if r, index = p.cursor.find(a, p); r.op == nil {
		if p.pollAmong(a.length); a.length <= shortArray {
			r, index = p.cursor.find(a, p)
		}
	}
	for s := survey(0); r.op == nil; {
		if r, index, s = p.cursor.choose(a, p); r.op == nil {
			if s = how.await(a, p, s); s&hasComplete == 0 {
				return Undefined, emptyStatus(), s == 0, a.giveUp(p, s)
			}
		}
	}
	p.cursor.pass(a, p, index)
	status = a.collect(index, r, how != Peeking)
	p.engine.Unlock()
	return index, status, true, status.Err
}

// Some completes all the requests that it can, and at least one if Waiting. It reports them, and returns their
// number, or Undefined if none is active. report must not be nil.
func (how Completion) Some(a Array, report Reporter) (count int, err error) {
	p := a.process()
	if p == nil {
		return Undefined, nil
	}
	if how != Waiting && a.seemsInVain(p) {
		return 0, nil
	}
	p.engine.Lock()
	p.pollAmong(a.length)
	if s := how.await(a, p, a.survey(p)); s == hasPending {
		return 0, a.giveUp(p, s)
	} else if s&hasComplete == 0 {
		return Undefined, a.giveUp(p, s)
	}
	// A handle that is in the array twice is invalid by its second place, which then fails as a stale request.
	for _, i, _ := a.scan(p, 0, hasComplete); i < a.length; _, i, _ = a.scan(p, i, hasComplete) {
		from := i
		if how != Peeking {
			i = a.retireSucceeded(p, i, report)
		}
		if i == from {
			i, err = i+1, a.collectAndReport(i, a.at(i), how != Peeking, report, err)
		}
		count += i - from
	}
	p.engine.Unlock()
	return count, err
}

// seemsInVain reports whether a test for any of the requests would find none. It needs no lock.
func (a Array) seemsInVain(p *Process) bool {
	return p.engine.MayBeQuiet() && a.survey(p) == hasPending && p.engine.Quiet()
}

// await takes the survey after a pass of progress. If all active requests are pending and the call is Waiting,
// it blocks until that changes. It returns the survey then.
func (how Completion) await(a Array, p *Process, s survey) survey {
	e := p.engine
	if s == hasPending && how != Waiting {
		e.NotePoll(a.describeAny)
		return s
	}
	for s == hasPending {
		seen := e.Completions()
		err := e.WaitFor(func() bool { // it looks at the array only when the engine has completed something
			if now := e.Completions(); now != seen {
				seen, s = now, a.survey(p)
			}
			return s != hasPending
		}, a.describeAny)
		if err != nil { // all that are left need peers that have failed
			r, _, _ := a.scan(p, 0, hasPending)
			e.Wait(&r.op.Request)
			s = a.survey(p)
		}
		e.ProgressWhileBusy(a.length)
	}
	return s
}

// giveUp releases the lock for a call that has found nothing to complete, and returns its error.
func (a Array) giveUp(p *Process, s survey) error {
	if s == invalid {
		p.engine.Unlock()
		return a.whyInvalid(p)
	}
	p.engine.UnlockQuiet()
	return nil
}
