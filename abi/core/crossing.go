package main

import (
	"errors"
	"fmt"
	"runtime/debug"

	"github.com/highball-mpi/highball/internal/comm"
	"github.com/highball-mpi/highball/internal/mpierr"
	"github.com/highball-mpi/highball/internal/trace"
)

// A crossing is one call from C. It lives on its entry point's stack.
type crossing struct {
	name   string
	caller uintptr     // the call's return address
	comm   *comm.Comm  // whose handler deals with an error, if the call names one
	target errorTarget // or some other object
	err    error
	state  uint8
	span   trace.Span
}

// The bits of a crossing's state. They share a byte so that leave makes one test.
const (
	succeeded = 1 << iota // the body has returned, with no error
	recorded
)

// A refusal is the panic that carries a bad argument to the entry point. Unwinding keeps the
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

// finish takes the body's error.
func (c *crossing) finish(err error) int32 {
	if c.err = err; err == nil {
		c.state |= succeeded
	}
	return MPI_SUCCESS
}

// leave is deferred by every entry point. It turns a failure into the call's error code.
func (c *crossing) leave(code *int32) {
	if c.state == succeeded {
		return
	}
	if c.span.End(); c.state&succeeded == 0 {
		*code = c.fail(recover())
	}
}

func (c *crossing) fail(cause any) int32 {
	f := &failure{call: c.name, caller: c.caller, err: c.err}
	switch cause := cause.(type) {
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
	if tools, ok := c.target.(onTool); ok {
		return tools.code(f)
	}
	f.result = codeOf(f)
	f.remember()
	if c.target != nil {
		c.target.raise(f)
	} else {
		raise(c.comm, f)
	}
	return f.result
}

// unsupported is all of a function that is not built.
func unsupported(name string, caller uintptr, target errorTarget) int32 {
	call := crossing{name: name, caller: caller, target: target}
	call.err = mpierr.New(mpierr.UnsupportedOperation, "Highball does not support this function")
	return call.fail(nil)
}

// A failure is an error, and the call that met it.
type failure struct {
	call   string
	caller uintptr
	err    error
	result int32 // the code that the call returns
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
