package comm

import (
	"encoding/binary"
	"sync/atomic"

	"github.com/highball-mpi/highball/internal/coll"
	"github.com/highball-mpi/highball/internal/datatype"
	"github.com/highball-mpi/highball/internal/p2p"
)

// DupFor returns a duplicate for the library's own use on behalf of some object, which the
// program's call of the given kind makes. Errors and reports call it by noun and name.
func (c *Comm) DupFor(kind coll.Kind, noun, name string) (*Comm, error) {
	dup, id, call := c.planDup()
	call.For, dup.noun = kind, noun
	if err := c.serve(call); err != nil {
		return nil, err
	}
	dup.SetName(name)
	dup.openDup(c, binary.LittleEndian.Uint64(id))
	dup.topology = nil
	return dup, nil
}

// Noun returns what DupFor was told that the communicator stands for, or nothing.
func (c *Comm) Noun() string { return c.noun }

// An Errand is work that mixes messages with calls that block in the kernel. It is written once,
// as straight-line code, and runs either on the caller's thread or in a Queue.
//
// On a queue's goroutine it never makes a turn of progress, which might run user code. It rests
// until the program's next call, or a peer's nudge, has completed what it waits for.
type Errand struct {
	comm *Comm

	// The rest is for an errand in a queue.
	op       *operation
	work     func(*Errand) Status
	task     p2p.Task
	resting  bool
	begun    atomic.Bool // set by whoever is to run it
	attended bool        // it runs on a thread that waits for it
	wake     chan struct{}
}

// Errand returns an errand for the calling thread.
func (c *Comm) Errand() *Errand { return &Errand{comm: c} }

// A Transfer is an errand's send or receive.
type Transfer struct{ request p2p.Request }

func (e *Errand) newTransfer() *Transfer {
	t := new(Transfer)
	if e.op != nil {
		t.request.Task = &e.task
	}
	return t
}

// Send starts a send.
func (e *Errand) Send(data []byte, dest, tag int) *Transfer {
	c, t := e.comm, e.newTransfer()
	c.process.engine.Lock()
	c.process.engine.Send(&t.request, c.peers.Process(dest), c.envelope(c.rank, tag), datatype.Bytes(data), p2p.Standard)
	c.process.engine.Unlock()
	return t
}

// Receive starts a receive.
func (e *Errand) Receive(room []byte, source, tag int) *Transfer {
	c, t := e.comm, e.newTransfer()
	c.process.engine.Lock()
	c.process.engine.Receive(&t.request, c.sender(source), c.envelope(source, tag), datatype.Bytes(room))
	c.process.engine.Unlock()
	return t
}

// Wait completes a transfer, and returns the bytes that it received.
func (e *Errand) Wait(t *Transfer) (int, error) {
	engine := e.comm.process.engine
	engine.Lock()
	e.await(&t.request)
	engine.Unlock()
	return t.request.Status.Size, t.request.Status.Err
}

// Serve performs a collective on behalf of call.For.
func (e *Errand) Serve(call *coll.Call) error {
	c := e.comm
	if e.op == nil {
		return c.serve(call)
	}
	r := new(p2p.Request)
	c.process.engine.Lock()
	c.team.Start(r, call)
	r.Task = &e.task
	e.await(r)
	c.process.engine.Unlock()
	return r.Status.Err
}

// await needs the lock.
func (e *Errand) await(r *p2p.Request) {
	engine := e.comm.process.engine
	if e.op == nil {
		engine.Wait(r)
		return
	}
	if e.attended && !r.Done() {
		engine.RestIOTask() // the thread's own wait tells whether it is stuck
		engine.WaitFor(r.Done, e.describe)
		engine.ResumeIOTask()
	}
	for !r.Done() {
		e.resting = true
		engine.RestIOTask()
		engine.Unlock()
		<-e.wake
		engine.Lock()
	}
}

func (e *Errand) describe(s *p2p.Stall) { s.Requests = append(s.Requests, &e.op.Request) }

func (e *Errand) rouse() {
	if e.resting {
		e.resting = false
		e.comm.process.engine.ResumeIOTask()
		e.wake <- struct{}{}
	}
}

// A Queue runs errands in order, on a goroutine that lives while there are any. A thread that
// waits for the first before that has begun runs it itself, which saves two changes of thread.
type Queue struct {
	comm    *Comm
	errands []*Errand // the engine's lock guards them
}

// NewQueue returns an empty queue, whose errands talk on c.
func (c *Comm) NewQueue() *Queue { return &Queue{comm: c} }

// Start adds an errand. Its request completes with the status that work returns.
func (q *Queue) Start(work func(*Errand) Status) Request {
	p := q.comm.process
	p.engine.Lock()
	defer p.engine.Unlock()
	e := &Errand{comm: q.comm, op: p.newOperation(q.comm), work: work, wake: make(chan struct{}, 1)}
	e.task = p2p.Task{Advance: e.rouse, Unattended: true, For: &e.op.Request}
	e.op.SetCancellable(true) // so cancelling is allowed, and has no effect
	e.op.Task = &p2p.Task{TakeOver: func() { q.takeOver(e) }}
	p.engine.Begin(&e.op.Request)
	if last := len(q.errands) - 1; last >= 0 {
		// For a report: whatever holds up that errand holds up this one.
		q.errands[last].op.Task.For = &e.op.Request
	} else {
		p.engine.BeginIOTask()
		go q.run(e)
	}
	q.errands = append(q.errands, e)
	return e.op.handle()
}

// run does nothing if a thread has taken the first errand over. The process may have finalized
// since, so it must find that out without the lock.
func (q *Queue) run(first *Errand) {
	if first.begun.Swap(true) {
		return
	}
	engine := q.comm.process.engine
	engine.Lock()
	for q.runFirst(); len(q.errands) > 0 && !q.errands[0].begun.Swap(true); {
		q.runFirst()
	}
	engine.Unlock()
}

// takeOver needs the lock.
func (q *Queue) takeOver(e *Errand) {
	if e != q.errands[0] || e.begun.Swap(true) {
		return
	}
	e.attended = true
	q.runFirst()
	if len(q.errands) > 0 {
		go q.run(q.errands[0])
	}
}

// runFirst needs the lock, and gives it up meanwhile.
func (q *Queue) runFirst() {
	engine, e := q.comm.process.engine, q.errands[0]
	engine.Unlock()
	status := e.work(e)
	engine.Lock()
	e.op.Task = nil
	e.op.finish(status)
	q.errands[0] = nil
	if q.errands = q.errands[1:]; len(q.errands) == 0 {
		engine.EndIOTask()
	}
}

// Idle reports whether the queue is empty.
func (q *Queue) Idle() bool {
	engine := q.comm.process.engine
	engine.Lock()
	defer engine.Unlock()
	return len(q.errands) == 0
}

// Drain waits until the queue is empty.
func (q *Queue) Drain() {
	engine := q.comm.process.engine
	engine.Lock()
	for len(q.errands) > 0 {
		first := q.errands[0]
		q.takeOver(first)
		engine.WaitFor(func() bool { return len(q.errands) == 0 || q.errands[0] != first }, first.describe)
	}
	engine.Unlock()
}
