package mpi

import (
	"fmt"
	"path"
	"runtime"
	"strings"

	"github.com/highball-mpi/highball/internal/diagnose/snapshot"
)

// DeclareOneCaller promises that, from now on, only one goroutine at a time is in a call of this
// package, and that none will make one while another is blocked in one. A deadlock can then be
// proved, and ends the job with a report within seconds. Without the promise, some other goroutine
// might yet send, so the report comes after stall_report_after, and the job goes on.
func DeclareOneCaller() {
	if r := job.rank.Load(); r != nil {
		r.DeclareSolitary()
	}
}

// A stack is the top of a goroutine's stack, taken inside this package or below it.
type stack []uintptr

func currentCall() snapshot.Call {
	pcs := make(stack, 32)
	return pcs[:runtime.Callers(1, pcs)]
}

// call returns the function of this package that the program called, and the caller's frame.
func (s stack) call() (name string, caller runtime.Frame) {
	const root = "github.com/highball-mpi/highball/"
	for frames := runtime.CallersFrames(s); ; {
		frame, more := frames.Next()
		function := strings.TrimPrefix(frame.Function, root)
		switch {
		case more && (strings.HasPrefix(function, "mpi.") || strings.HasPrefix(function, "mpi/mpigob.")):
			if name != "mpi.Init" && name != "mpi.Finalize" { // which Main calls
				name = path.Base(strings.ReplaceAll(function, "[...]", ""))
			}
		case !more || !strings.HasPrefix(function, "internal/"):
			return name, frame
		}
	}
}

func (s stack) Name() string {
	name, _ := s.call()
	return name
}

func (s stack) Site() string {
	_, frame := s.call()
	return fmt.Sprintf("%s:%d", path.Base(frame.File), frame.Line)
}
