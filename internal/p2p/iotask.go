package p2p

import (
	"runtime"

	"github.com/highball-mpi/highball/internal/cpu"
)

// errands counts the goroutines that work for the program outside the engine, as on a file.
// One that is not resting may send at any moment, so its process is not stuck.
type errands struct{ open, resting int }

// running reports whether any has work. A waiter then sleeps at once: a bound rank has one CPU for both.
func (e errands) running() bool { return e.open > e.resting }

// yieldToErrands is for a caller that polls, and so would keep the CPU and the lock from them.
func (e *Engine) yieldToErrands() {
	if e.errands.running() {
		e.Unlock()
		runtime.Gosched()
		cpu.Yield()
		e.Lock()
	}
}

// BeginErrand notes that such a goroutine has started. Flush waits for its EndErrand.
func (e *Engine) BeginErrand() { e.errands.open++ }

// EndErrand notes that it has ended.
func (e *Engine) EndErrand() {
	e.errands.open--
	e.reconsider()
}

// RestErrand notes that it can do nothing until a request completes.
func (e *Engine) RestErrand() {
	e.errands.resting++
	e.reconsider()
}

// ResumeErrand undoes RestErrand.
func (e *Engine) ResumeErrand() { e.errands.resting-- }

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
