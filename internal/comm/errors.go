package comm

import (
	"errors"

	"github.com/highball-mpi/highball/internal/mpierr"
)

// An Action is what an error handler does.
type Action uint8

// The actions.
const (
	Fatal  Action = iota // MPI_ERRORS_ARE_FATAL: end the job
	Abort                // MPI_ERRORS_ABORT: end the communicator's processes
	Return               // MPI_ERRORS_RETURN
	User                 // call Func, then return the error
)

// An ErrorHandler says what a binding does with an error. It is immutable once in use.
// The world starts with Fatal, and a new communicator inherits its parent's.
type ErrorHandler struct {
	Action Action
	Func   func(c *Comm, err error)
	For    string  // the kind of object that Func is for, unless that is a communicator
	Handle uintptr // the binding's name for it; 0 in the initial handler
}

// ErrorHandler returns the communicator's handler.
func (c *Comm) ErrorHandler() *ErrorHandler { return c.handler.Load() }

// SetErrorHandler replaces the communicator's handler.
func (c *Comm) SetErrorHandler(h *ErrorHandler) { c.handler.Store(h) }

// A requestError remembers the communicator of a failed operation, whose request is gone
// by the time that a binding looks for the handler.
type requestError struct {
	error
	comm *Comm
}

func (e *requestError) Unwrap() error { return e.error }

// Origin returns the communicator whose handler deals with an error from a request or a
// matched message, or nil if there is none.
func Origin(err error) *Comm {
	if failure, ok := errors.AsType[*requestError](err); ok {
		return failure.comm
	}
	return nil
}

// Blame ties an error to the request's communicator.
func (r Request) Blame(err error) error {
	if err == nil || r.op == nil {
		return err
	}
	return &requestError{err, r.op.comm}
}

// inStatus reports the first failure among several requests.
func inStatus(index int, err error) error {
	return mpierr.New(mpierr.InStatus, "request %d failed: %w", index, err)
}

func errStale() error {
	return mpierr.New(mpierr.Request, "the request has already been completed or freed")
}

// A Tracked error of a request is told when a call hands it to the program.
type Tracked interface {
	error
	Delivered()
}
