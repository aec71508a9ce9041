package p2p

import "sync/atomic"

// A Task is work that goes on as its requests complete, such as a collective's schedule.
type Task struct {
	// Advance is called after a request of the task completes, unless it did so within the
	// call that started it. It runs under the lock, never within itself, and perhaps in asynchronous
	// progress. It may start requests, and on a caller's thread it may unlock the engine
	// around user code.
	Advance func()

	// Unattended says that the program may compute while the task runs, here and on its peers, so those may need wakes.
	Unattended bool

	// For is the request that the task will complete, if any.
	For *Request

	// TakeOver, if not nil, is called under the lock by a thread that is about to wait for the
	// task's request alone. That thread may then do the work itself.
	TakeOver func()

	// OnFree, if not nil, is called when the program frees the task's request, to Free its parts.
	OnFree func()

	queued, running, again, postponed bool
}

type taskQueue struct {
	ready     []*Task
	running   int
	next      int     // the first of ready that has not run
	postponed []*Task // until a caller's thread makes progress

	anyPostponed atomic.Bool // for those who do not hold the lock
}

func (q *taskQueue) schedule(t *Task) {
	switch {
	case t.running:
		t.again = true
	case !t.queued:
		t.queued = true
		q.ready = append(q.ready, t)
	}
}

// run keeps its place in the queue itself, since another thread may come in while a task has
// the lock released.
func (q *taskQueue) run(async bool) (ran bool) {
	if !async && len(q.postponed) > 0 {
		for _, t := range q.postponed {
			t.postponed = false
			q.schedule(t)
		}
		clear(q.postponed)
		q.postponed = q.postponed[:0]
		q.anyPostponed.Store(false)
	}
	for q.next < len(q.ready) {
		t := q.ready[q.next]
		q.ready[q.next] = nil
		q.next++
		t.queued, t.running = false, true
		q.running++
		t.Advance()
		q.running--
		t.running, ran = false, true
		if t.again {
			t.again = false
			q.schedule(t)
		}
	}
	q.ready, q.next = q.ready[:0], 0
	return ran
}

// Postpone has t advanced again when a caller's thread next makes progress.
func (e *Engine) Postpone(t *Task) {
	if q := &e.tasks; !t.postponed {
		t.postponed, q.postponed, e.changed = true, append(q.postponed, t), true
		q.anyPostponed.Store(true)
	}
}

// NeedsCaller reports whether a task is postponed. It needs no lock, so that a call which otherwise
// makes no progress can ask.
func (e *Engine) NeedsCaller() bool { return e.tasks.anyPostponed.Load() }

// RunPostponed is for a call that need not make progress, and that a program may loop on until a peer
// acts: the peer may be waiting for a postponed task. It takes the lock itself, and only if there is one.
func (e *Engine) RunPostponed() {
	if e.NeedsCaller() {
		lockAndProgress(e)
	}
}

// lockAndProgress stands apart so that RunPostponed is inlined.
func lockAndProgress(e *Engine) {
	e.Lock()
	e.Progress()
	e.Unlock()
}

// OnArrival has t advanced whenever a message in this context finds no receive; nil ends that.
func (e *Engine) OnArrival(context uint64, t *Task) {
	if t == nil {
		delete(e.onArrival, context)
		return
	}
	if e.onArrival == nil {
		e.onArrival = map[uint64]*Task{}
	}
	e.onArrival[context] = t
}
