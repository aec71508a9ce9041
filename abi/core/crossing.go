package main

import (
	"errors"
	"fmt"
	"runtime/debug"

	"github.com/highball-mpi/highball/abi/crossing"
	"github.com/highball-mpi/highball/internal/comm"
	"github.com/highball-mpi/highball/internal/mpierr"
)

// core is what the fronts call, and functions describes its entries. They are set by init, because
// the entries use them.
var (
	core      crossing.Core
	functions []function
)

func init() {
	core, functions = crossing.Core{Entries: entryTable[:], Fail: fail}, functionTable[:]
}

// A function has what only a failure or a trace needs to know of an entry.
type function struct {
	name    string
	subject subject
	details func(*crossing.Frame) (peer, tag, bytes int) // nil if it is not traced
}

// A subject is the argument that names the object whose handler deals with a call's errors.
type subject struct {
	on          func(handle) errorTarget // nil if there is none
	argument    uint8
	byReference bool
}

func (s subject) target(f *crossing.Frame) errorTarget {
	switch {
	case s.on == nil:
		return nil
	case s.byReference:
		return s.on(*optional[handle](f.Args[s.argument]))
	}
	return s.on(f.Args[s.argument])
}

// A refusal is the panic that carries a bad argument out of the entry. Unwinding keeps the
// converters free of error results, and so small enough to inline.
type refusal struct{ err error }

func refuse(class mpierr.Class, format string, args ...any) {
	panic(refusal{mpierr.New(class, format, args...)})
}

// orRefuse returns the result of a call that has not failed.
func orRefuse[T any](result T, err error) T {
	if err != nil {
		panic(refusal{err})
	}
	return result
}

// A targeted is an error that knows its target, whose handle may have ended during the call.
type targeted struct {
	error
	target errorTarget
}

func failedOn(target errorTarget, err error) error {
	if err == nil {
		return nil
	}
	return targeted{err, target}
}

func failedOnComm(c *comm.Comm, err error) error { return failedOn(commTarget{c}, err) }

// fail raises the error of a call, and returns its code.
func fail(frame *crossing.Frame, err error, panicked any) int32 {
	called := &functions[frame.Function]
	f := &failure{call: called.name, caller: frame.Caller(), err: err}
	switch cause := panicked.(type) {
	case nil:
	case refusal:
		f.err = cause.err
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
		t.target = called.subject.target(frame)
	}
	if tools, ok := t.target.(onTool); ok {
		return tools.code(f)
	}
	f.remember()
	if t.target != nil {
		t.target.raise(f)
	} else {
		raise(nil, f)
	}
	return codeOf(f)
}

// unsupported is all of a function that is not built.
func unsupported() error {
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
