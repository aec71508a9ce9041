package p2p

import (
	"runtime"

	"github.com/highball-mpi/highball/internal/cpu"
)

// workers counts the library's goroutines that work for the program outside the engine, as on a file.
//
// Flush waits until none is alive. While one is running it may send at any moment, so its process is
// not stuck; and waiters sleep instead of spinning, since a bound rank has one CPU for both.
type workers struct{ alive, running int }

// A WorkerEvent is a change in what such a goroutine does.
type WorkerEvent uint8

// The events.
const (
	WorkerStarts  WorkerEvent = iota
	WorkerBlocks              // it can do nothing until a request completes
	WorkerResumes             // after WorkerBlocks
	WorkerEnds
)

// NoteWorker tells the engine of an event.
func (e *Engine) NoteWorker(event WorkerEvent) {
	change := [...]workers{WorkerStarts: {1, 1}, WorkerBlocks: {0, -1}, WorkerResumes: {0, 1}, WorkerEnds: {-1, -1}}[event]
	e.workers.alive += change.alive
	if e.workers.running += change.running; change.running < 0 {
		e.progressCount++ // the process may be stuck now, so waits that have lasted are reported again
		e.changed = true
	}
}

// yieldToWorkers is for a caller that polls, and so would keep the CPU and the lock from them.
func (e *Engine) yieldToWorkers() {
	e.Unlock()
	runtime.Gosched()
	cpu.Yield()
	e.Lock()
}
