package p2p

import (
	"slices"
	"time"
)

// parkedThreads are the blocked calls that leave progress to the driver.
type parkedThreads struct{ waiting, spare []*parkedThread }

type parkedThread struct {
	request *Request // nil if any change may end its wait
	resumed bool
	resume  chan struct{}
	timer   *time.Timer
}

func (ts *parkedThreads) add(r *Request) (t *parkedThread) {
	if last := len(ts.spare) - 1; last >= 0 {
		t, ts.spare = ts.spare[last], ts.spare[:last]
	} else {
		t = &parkedThread{resume: make(chan struct{}, 1), timer: time.NewTimer(time.Hour)}
		t.timer.Stop()
	}
	t.request, ts.waiting = r, append(ts.waiting, t)
	return t
}

// wait is called without the lock. A negative timeout means none.
func (t *parkedThread) wait(timeout time.Duration) {
	if timeout >= 0 {
		t.timer.Reset(timeout)
		defer t.timer.Stop()
	}
	select {
	case <-t.resume:
	case <-t.timer.C:
	}
}

// remove follows wait, and reports whether nobody had resumed the thread.
func (ts *parkedThreads) remove(t *parkedThread) (timedOut bool) {
	if timedOut = !t.resumed; timedOut {
		ts.waiting = slices.DeleteFunc(ts.waiting, func(other *parkedThread) bool { return other == t })
	} else if len(t.resume) > 0 { // just as its time was up
		<-t.resume
	}
	t.request, t.resumed, ts.spare = nil, false, append(ts.spare, t)
	return timedOut
}

// resumeReady resumes the threads whose waits may be over, or all, and returns their number.
func (ts *parkedThreads) resumeReady(all bool) int {
	before := len(ts.waiting)
	ts.waiting = slices.DeleteFunc(ts.waiting, func(t *parkedThread) bool {
		ready := all || t.request == nil || t.request.waitIsOver()
		if ready {
			t.signal()
		}
		return ready
	})
	return before - len(ts.waiting)
}

// resumeOne reports whether there was one.
func (ts *parkedThreads) resumeOne() bool {
	last := len(ts.waiting) - 1
	if last >= 0 {
		ts.waiting[last].signal()
		ts.waiting = ts.waiting[:last]
	}
	return last >= 0
}

func (t *parkedThread) signal() {
	t.resumed = true
	t.resume <- struct{}{}
}
