package main

// A process whose main thread has called pthread_exit lasts until its last thread ends, and the
// runtime's threads never do. So the core looks for the end of the program's last one. Nothing
// announces the end of a thread that has never called MPI, so that takes polling, but only while
// no thread lives that has.

// #include "embed.h"
import "C"

import (
	"sync"
	"sync/atomic"
	"time"

	"github.com/highball-mpi/highball/abi/crossing"
	"github.com/highball-mpi/highball/internal/threads"
)

var (
	hasCallers   atomic.Bool
	callersEnded = make(chan struct{}, 1)
	watchForExit = sync.OnceFunc(func() { go exitWithProgram() })
)

// serveLoseLastThread is the last crossing of a thread that is ending, if no other that has made one is left.
func serveLoseLastThread(*crossing.Frame) error {
	C.hb_note_signal_mask()
	hasCallers.Store(false)
	watchForExit()
	select {
	case callersEnded <- struct{}{}:
	default:
	}
	return nil
}

func exitWithProgram() {
	const firstPause, longestPause = time.Millisecond, 100 * time.Millisecond
	for range callersEnded {
		for pause := firstPause; !hasCallers.Load(); pause = min(2*pause, longestPause) {
			if threads.HaveAllEnded() && !hasCallers.Load() { // a new caller may pass for ours in startLibrary
				C.hb_exit_for_program()
				return
			}
			time.Sleep(pause)
		}
	}
}
