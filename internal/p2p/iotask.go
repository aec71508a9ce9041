package p2p

import (
	"runtime"

	"github.com/highball-mpi/highball/internal/cpu"
)

// ioTasks counts the goroutines that work for the program outside the engine, as on a file.
// One that is not resting may send at any moment, so its process is not stuck.
type ioTasks struct{ open, resting int }

// running reports whether any has work. A waiter then sleeps at once: a bound rank has one CPU for both.
func (e ioTasks) running() bool { return e.open > e.resting }

// yieldToIOTasks is for a caller that polls, and so would keep the CPU and the lock from them.
func (e *Engine) yieldToIOTasks() {
	if e.ioTasks.running() {
		e.Unlock()
		runtime.Gosched()
		cpu.Yield()
		e.Lock()
	}
}

// BeginIOTask notes that such a goroutine has started. Flush waits for its EndErrand.
func (e *Engine) BeginIOTask() { e.ioTasks.open++ }

// EndIOTask notes that it has ended.
func (e *Engine) EndIOTask() {
	e.ioTasks.open--
	e.reconsider()
}

// RestIOTask notes that it can do nothing until a request completes.
func (e *Engine) RestIOTask() {
	e.ioTasks.resting++
	e.reconsider()
}

// ResumeIOTask undoes RestErrand.
func (e *Engine) ResumeIOTask() { e.ioTasks.resting-- }

// reconsider has the waits that last describe themselves again.
func (e *Engine) reconsider() {
	e.turns++
	e.news = true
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
