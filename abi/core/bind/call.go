package bind

import (
	"errors"
	"fmt"
	"runtime/debug"

	"github.com/highball-mpi/highball/abi/core/arg"
	"github.com/highball-mpi/highball/abi/core/mpit"
	"github.com/highball-mpi/highball/abi/crossing"
	"github.com/highball-mpi/highball/internal/comm"
	"github.com/highball-mpi/highball/internal/mpierr"
)

// Core is what the fronts call, and functions describes its entries.
var (
	Core      crossing.Core
	functions []Function
)

// Install takes the generated tables, before the first call.
func Install(entries []crossing.Entry, described []Function) {
	Core, functions = crossing.Core{Entries: entries, Fail: fail}, described
}

// A Function has what only a failure or a trace needs to know of an entry.
type Function struct {
	Name    string
	Subject Subject
	Details func(*crossing.Frame) (peer, tag, bytes int) // nil if it is not traced
}

// A Subject is the argument that names the object whose handler deals with a call's errors.
type Subject struct {
	On          func(handle) errorTarget // nil if there is none
	Argument    uint8
	ByReference bool
}

// Target finds the object in a call.
func (s Subject) Target(f *crossing.Frame) errorTarget {
	switch {
	case s.On == nil:
		return nil
	case s.ByReference:
		return s.On(*arg.Optional[handle](f.Args[s.Argument]))
	}
	return s.On(f.Args[s.Argument])
}

// A targeted is an error that knows its target, whose handle may have ended during the call.
type targeted struct {
	error
	target errorTarget
}

func FailedOn(target errorTarget, err error) error {
	if err == nil {
		return nil
	}
	return targeted{err, target}
}

func FailedOnComm(c *comm.Comm, err error) error { return FailedOn(commTarget{c}, err) }

// fail raises the error of a call, and returns its code.
func fail(frame *crossing.Frame, err error, panicked any) int32 {
	called := &functions[frame.Function]
	f := &failure{call: called.Name, caller: frame.Caller(), err: err}
	switch cause := panicked.(type) {
	case nil:
	case arg.Refusal:
		f.err = cause.Err
	default:
		// No handler can carry on from here: the engine's lock may be held.
		if err, _ := cause.(error); errors.Is(err, mpierr.NoMem) {
			f.err = err
			endJob(int(mpierr.NoMem), f.Error())
		}
		f.err = mpierr.New(mpierr.Intern, "%v", cause)
		endJob(int(mpierr.Intern), fmt.Sprintf("%v\nPlease report this as a bug in Highball.\n%s", f, debug.Stack()))
	}
	t, known := f.err.(targeted)
	if known {
		f.err = t.error
	} else {
		t.target = called.Subject.Target(frame)
	}
	if _, ok := t.target.(onTool); ok {
		return mpit.Code(f)
	}
	f.remember()
	if t.target != nil {
		t.target.raise(f)
	} else {
		raise(nil, f)
	}
	return codeOf(f)
}

// Unsupported is the entry of every function that is not built.
func Unsupported() error {
	return mpierr.New(mpierr.UnsupportedOperation, "Highball does not support this function")
}

// A failure is an error, and the call that met it.
type failure struct {
	call   string
	caller uintptr
	err    error
}

func (f *failure) Unwrap() error { return f.err }

// Error reads the program's debug information, so it is left until somebody wants the text.
func (f *failure) Error() string {
	text := fmt.Sprintf("%s at %s: %v", f.call, describeCaller(f.caller), f.err)
	if r := started.Load(); r != nil {
		return fmt.Sprintf("rank %d: %s", r.ID(), text)
	}
	return text
}
