package iotask

import (
	"github.com/highball-mpi/highball/internal/comm"
	"github.com/highball-mpi/highball/internal/p2p"
)

// A Queue runs tasks in order, on a goroutine that lives while there are any. A thread that
// waits for the first before that has begun runs it itself, which saves two context switches.
type Queue struct {
	comm   *comm.Comm
	engine *p2p.Engine
	tasks  []*Task // the engine's lock guards them
}

// NewQueue returns an empty queue, whose tasks talk on c.
func NewQueue(c *comm.Comm) *Queue { return &Queue{comm: c, engine: c.Engine()} }

// Start adds a task. Its request completes with the status that work returns.
func (q *Queue) Start(work func(*Task) comm.Status) comm.Request {
	q.engine.Lock()
	defer q.engine.Unlock()
	handle, request := q.comm.BeginRequest()
	t := &Task{comm: q.comm, engine: q.engine, request: request, work: work, wakeUp: make(chan struct{}, 1)}
	t.onDone = p2p.Task{Advance: t.wake, Unattended: true, For: request}
	request.SetCancellable(true) // so cancelling is allowed, and has no effect
	request.Task = &p2p.Task{TakeOver: func() { q.takeOver(t) }}
	if last := len(q.tasks) - 1; last >= 0 {
		// For a report: whatever holds up that task holds up this one.
		q.tasks[last].request.Task.For = request
	} else {
		q.engine.NoteWorker(p2p.WorkerStarts)
		go q.run(t)
	}
	q.tasks = append(q.tasks, t)
	return handle
}

// run does nothing if a thread has taken the first task over. The process may have finalized
// since, so it must find that out without the lock.
func (q *Queue) run(first *Task) {
	if first.started.Swap(true) {
		return
	}
	q.engine.Lock()
	for q.runFirst(); len(q.tasks) > 0 && !q.tasks[0].started.Swap(true); {
		q.runFirst()
	}
	q.engine.Unlock()
}

// takeOver needs the lock.
func (q *Queue) takeOver(t *Task) {
	if t != q.tasks[0] || t.started.Swap(true) {
		return
	}
	t.takenOver = true
	q.runFirst()
	if len(q.tasks) > 0 {
		go q.run(q.tasks[0])
	}
}

// runFirst needs the lock, and gives it up meanwhile.
func (q *Queue) runFirst() {
	t := q.tasks[0]
	q.engine.Unlock()
	status := t.work(t)
	q.engine.Lock()
	t.request.Task, t.request.Status = nil, status
	q.engine.Complete(t.request)
	q.tasks[0] = nil
	if q.tasks = q.tasks[1:]; len(q.tasks) == 0 {
		q.engine.NoteWorker(p2p.WorkerEnds)
	}
}

// Idle reports whether the queue is empty.
func (q *Queue) Idle() bool {
	q.engine.Lock()
	defer q.engine.Unlock()
	return len(q.tasks) == 0
}

// Drain waits until the queue is empty.
func (q *Queue) Drain() {
	q.engine.Lock()
	for len(q.tasks) > 0 {
		first := q.tasks[0]
		q.takeOver(first)
		_ = q.engine.WaitFor(func() bool { return len(q.tasks) == 0 || q.tasks[0] != first }, first.describe) // it names no peer
	}
	q.engine.Unlock()
}
