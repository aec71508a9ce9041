package p2p

import (
	"sync/atomic"
)

// A Task is work that goes on as its requests complete, such as a collective's schedule.
type Task struct {
	// Advance is called after a request of the task completes, unless it did so within the
	// call that started it. It runs under the lock, never within itself, and perhaps in the
	// background. It may start requests, and on a caller's thread it may unlock the engine
	// around user code.
	Advance func()

	// Unattended says that the task's owner may be outside MPI, and so may its peers.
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
	postponed []*Task // until a caller's thread makes a turn

	anyPostponed atomic.Bool // for those who do not hold the lock
}

func (e *Engine) schedule(t *Task) {
	switch {
	case t.running:
		t.again = true
	case !t.queued:
		t.queued = true
		e.tasks.ready = append(e.tasks.ready, t)
	}
}

// InAsyncProgress reports whether this is the background goroutine, which runs no user code.
func (e *Engine) InAsyncProgress() bool { return e.async }

// Postpone has t advanced again at the next turn on a caller's thread.
func (e *Engine) Postpone(t *Task) {
	if t.postponed {
		return
	}
	t.postponed = true
	e.tasks.postponed = append(e.tasks.postponed, t)
	e.news = true
	e.publishPostponed()
}

// NeedsCaller reports whether a task waits for a turn on a caller's thread. It needs no lock, so
// that a call which otherwise makes no turn can ask.
func (e *Engine) NeedsCaller() bool { return e.tasks.anyPostponed.Load() }

// RunPostponed is for a call that need not make a turn, and that a program may loop on until a peer
// acts: the peer may be waiting for a postponed task. It takes the lock itself, and only when one waits.
func (e *Engine) RunPostponed() {
	if e.NeedsCaller() {
		e.progressLocking()
	}
}

// progressLocking stands apart so that RunPostponed is inlined.
func (e *Engine) progressLocking() {
	e.Lock()
	e.Progress()
	e.Unlock()
}

func (e *Engine) publishPostponed() {
	e.tasks.anyPostponed.Store(len(e.tasks.postponed) > 0)
}

// runTasks keeps its place in the engine, since another thread may come in while a task has
// the lock released.
func (e *Engine) runTasks() (ran bool) {
	q := &e.tasks
	if !e.async && len(q.postponed) > 0 {
		for _, t := range q.postponed {
			t.postponed = false
			e.schedule(t)
		}
		clear(q.postponed)
		q.postponed = q.postponed[:0]
		e.publishPostponed()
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
			e.schedule(t)
		}
	}
	q.ready, q.next = q.ready[:0], 0
	return ran
}
