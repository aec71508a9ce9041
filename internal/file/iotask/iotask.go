// Package iotask runs I/O tasks: work that mixes messages with calls that block in the kernel.
//
// A task is written once, as straight-line code. A blocking call runs it [Inline], and a non-blocking
// one starts it in a [Queue]. On a queue's goroutine a task never makes progress, since that might
// run the program's own code. It sleeps until the program's next call, or asynchronous progress,
// has completed what it waits for.
package iotask

import (
	"sync/atomic"

	"github.com/highball-mpi/highball/internal/coll"
	"github.com/highball-mpi/highball/internal/comm"
	"github.com/highball-mpi/highball/internal/datatype"
	"github.com/highball-mpi/highball/internal/p2p"
)

// A Task is how the work sends, receives and waits, on a private intracommunicator.
type Task struct {
	comm   *comm.Comm
	engine *p2p.Engine

	// The rest is for a task in a queue. The engine's lock guards it.
	request   *p2p.Request // the program's, which the task completes
	work      func(*Task) comm.Status
	onDone    p2p.Task    // of each transfer: it wakes the goroutine
	started   atomic.Bool // set by whoever is to run it
	takenOver bool        // it runs on a thread that waits for it
	asleep    bool
	wakeUp    chan struct{}
}

// Inline returns a task for the calling thread.
func Inline(c *comm.Comm) *Task { return &Task{comm: c, engine: c.Engine()} }

func (t *Task) newTransfer() *p2p.Request {
	if t.request == nil {
		return new(p2p.Request)
	}
	return &p2p.Request{Task: &t.onDone}
}

// Send starts a send.
func (t *Task) Send(data datatype.Buffer, dest, tag int) *p2p.Request {
	r := t.newTransfer()
	t.engine.Lock()
	t.comm.StartSend(r, data, dest, tag)
	t.engine.Unlock()
	return r
}

// Receive starts a receive.
func (t *Task) Receive(room datatype.Buffer, source, tag int) *p2p.Request {
	r := t.newTransfer()
	t.engine.Lock()
	t.comm.StartReceive(r, room, source, tag)
	t.engine.Unlock()
	return r
}

// Wait completes a send or a receive, and returns the bytes that it received.
func (t *Task) Wait(r *p2p.Request) (int, error) {
	t.engine.Lock()
	t.wait(r)
	t.engine.Unlock()
	return r.Status.Size, r.Status.Err
}

// Collective performs a collective on behalf of call.For.
func (t *Task) Collective(call *coll.Call) error {
	if t.request == nil {
		return t.comm.Collective(call)
	}
	r := new(p2p.Request)
	t.engine.Lock()
	t.comm.StartCollective(r, call)
	r.Task = &t.onDone
	t.wait(r)
	t.engine.Unlock()
	return r.Status.Err
}

// wait needs the lock.
func (t *Task) wait(r *p2p.Request) {
	e := t.engine
	if t.request == nil {
		e.Wait(r)
		return
	}
	if t.takenOver && !r.Done() {
		e.NoteWorker(p2p.WorkerBlocks)    // the thread's own wait tells whether it is stuck
		_ = e.WaitFor(r.Done, t.describe) // if a peer fails, r completes with the error
		e.NoteWorker(p2p.WorkerResumes)
	}
	for !r.Done() {
		t.asleep = true
		e.NoteWorker(p2p.WorkerBlocks)
		e.Unlock()
		<-t.wakeUp
		e.Lock()
	}
}

func (t *Task) describe(s *p2p.Stall) { s.Requests = append(s.Requests, t.request) }

func (t *Task) wake() {
	if t.asleep {
		t.asleep = false
		t.engine.NoteWorker(p2p.WorkerResumes)
		t.wakeUp <- struct{}{}
	}
}
