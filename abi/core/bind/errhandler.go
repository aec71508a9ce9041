package bind

import (
	"cmp"
	"fmt"
	"runtime"
	"sync"

	"github.com/highball-mpi/highball/abi/core/arg"
	"github.com/highball-mpi/highball/abi/core/handles"
	"github.com/highball-mpi/highball/abi/core/program"
	"github.com/highball-mpi/highball/abi/crossing"
	. "github.com/highball-mpi/highball/abi/standard"
	"github.com/highball-mpi/highball/internal/comm"
	"github.com/highball-mpi/highball/internal/mpierr"
)

// A handlerReference counts the program's copies of one handle. Communicators hold the handler
// itself, and may hand out new copies after the last is freed, so the slot stays reserved for
// as long as the handler lives.
type handlerReference struct {
	handler *comm.ErrorHandler // nil while there are no copies
	copies  int
}

var (
	errhandlers    = handles.Table[*handlerReference]{Kind: handles.Errhandler, IndexBits: handles.ObjectBits}
	countingCopies sync.Mutex
)

// errorsThrowExceptions is an unused handle of the standard ABI, which the fronts give to the C++ bindings' handler.
const errorsThrowExceptions = 0x144

var (
	errorsAreFatal = comm.ErrorHandler{Action: comm.Fatal, Handle: MPI_ERRORS_ARE_FATAL}
	errorsAbort    = comm.ErrorHandler{Action: comm.Abort, Handle: MPI_ERRORS_ABORT}
	errorsReturn   = comm.ErrorHandler{Action: comm.Return, Handle: MPI_ERRORS_RETURN}
)

func AsErrhandler(name string, h handle) *comm.ErrorHandler {
	switch h {
	case MPI_ERRORS_ARE_FATAL:
		return &errorsAreFatal
	case MPI_ERRORS_ABORT:
		return &errorsAbort
	case MPI_ERRORS_RETURN:
		return &errorsReturn
	case errorsThrowExceptions:
		function := program.Current.Callback(program.ThrowingHandler, false, false)
		return &comm.ErrorHandler{Action: comm.Return, Handle: h, Func: func(_ *comm.Comm, err error) {
			handleError(function, program.Comm, MPI_COMM_NULL, err)
		}}
	}
	countingCopies.Lock()
	defer countingCopies.Unlock()
	return referenceTo(name, h).handler
}

// referenceTo needs the lock.
func referenceTo(name string, h handle) *handlerReference {
	reference := errhandlers.Get(name, h)
	if reference.copies == 0 {
		errhandlers.Refuse(name, h)
	}
	return reference
}

func PutErrhandler(to *handle, handler *comm.ErrorHandler) {
	if handler.Action != comm.User {
		*to = cmp.Or(handler.Handle, MPI_ERRORS_ARE_FATAL)
		return
	}
	countingCopies.Lock()
	defer countingCopies.Unlock()
	if handler.Handle == 0 { // it is new, and nobody else has it yet
		handler.Handle = errhandlers.Add(new(handlerReference))
		runtime.AddCleanup(handler, forgetErrhandler, handler.Handle)
	}
	reference := errhandlers.Find(handler.Handle)
	*reference = handlerReference{handler, reference.copies + 1}
	*to = handler.Handle
}

func forgetErrhandler(h handle) {
	countingCopies.Lock()
	defer countingCopies.Unlock()
	errhandlers.Remove(h)
}

func MPI_Errhandler_free(h *handle) error {
	if AsErrhandler("errhandler", *h).Action == comm.User {
		countingCopies.Lock()
		defer countingCopies.Unlock()
		reference := referenceTo("errhandler", *h)
		if reference.copies--; reference.copies == 0 {
			reference.handler = nil
		}
	}
	*h = MPI_ERRHANDLER_NULL
	return nil
}

func MPI_Comm_create_errhandler(function program.Callback) (*comm.ErrorHandler, error) {
	return &comm.ErrorHandler{Action: comm.User, Func: func(c *comm.Comm, err error) {
		switch {
		case c == nil:
			handleError(function, program.Comm, MPI_COMM_NULL, err)
		case findComm(c.Handle) == c:
			handleError(function, program.Comm, c.Handle, err)
		default:
			handleError(function, program.LentComm, lentComms.Borrow(c, c.Handle), err)
		}
	}}, nil
}

// ServeReturnComm ends the loan of a freed communicator to an error handler.
func ServeReturnComm(f *crossing.Frame) error {
	lentComms.GiveBack(comms.Find(f.Args[0]))
	return nil
}

// madeFor refuses a handler that the program made for another kind of object.
func madeFor(kind string, handler *comm.ErrorHandler) *comm.ErrorHandler {
	if handler.Action == comm.User && handler.For != kind {
		arg.Refuse(mpierr.Arg, "errhandler was made for a %s, not for a %s", cmp.Or(handler.For, "communicator"), cmp.Or(kind, "communicator"))
	}
	return handler
}

func MPI_Comm_set_errhandler(c *comm.Comm, handler *comm.ErrorHandler) error {
	c.SetErrorHandler(madeFor("", handler))
	return nil
}

func MPI_Comm_get_errhandler(c *comm.Comm) (*comm.ErrorHandler, error) { return c.ErrorHandler(), nil }

func MPI_Comm_call_errhandler(c *comm.Comm, code int) error {
	return callErrhandler(commTarget{c}, c.ErrorHandler(), code)
}

// callErrhandler raises the program's own error on an object that has this handler.
func callErrhandler(target errorTarget, handler *comm.ErrorHandler, code int) error {
	err := mpierr.New(mpierr.Class(code), "the program raised %s", describeCode(code))
	if handler.Action == comm.Fatal || handler.Action == comm.Abort {
		return err // ends the job like any failed call, which names the caller
	}
	target.raise(err)
	return nil
}

// raise passes err to the handler of c, which may be nil.
func raise(c *comm.Comm, err error) {
	handler := new(comm.ErrorHandler) // with no communicator to ask, errors are fatal
	if c = cmp.Or(c, comm.Origin(err)); c == nil && worldIsOpen() {
		c = defaultComm()
	}
	if c != nil && running.Load() {
		handler = c.ErrorHandler()
	}
	switch {
	case handler.Func != nil:
		handler.Func(c, err)
	case handler.Action != comm.Return:
		endJobFor(err)
	}
}

func endJobFor(err error) {
	class := classOfCode(int(codeOf(err)))
	exitStatus := int(class)
	if class == mpierr.Success || !class.Predefined() {
		exitStatus = MPI_ERR_OTHER // its low byte might read as success
	}
	endJob(exitStatus, fmt.Sprintf("%v (%s)", err, class.Name()))
}

// defaultComm has the handler for errors that belong to no communicator. Since MPI 4 that is
// MPI_COMM_SELF's, but older programs set only the world's, and expect it to serve.
func defaultComm() *comm.Comm {
	if self := process().Self(); self.ErrorHandler().Handle != 0 {
		return self
	}
	return process().World()
}

func handleError(function program.Callback, kind program.Owner, h handle, err error) {
	function.HandleError(kind, h, codeForHandler(err))
}
