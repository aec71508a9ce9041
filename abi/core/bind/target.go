package bind

import (
	. "github.com/highball-mpi/highball/abi/standard"
	"github.com/highball-mpi/highball/internal/comm"
)

// An errorTarget is an object whose handler deals with a call's errors. The functions that find
// one take any handle, and return nil if it names nothing: then the default handler serves.
type errorTarget interface{ raise(err error) }

// onNothing leaves an error to be returned.
type onNothing struct{}

func (onNothing) raise(error) {}

func OnTools(handle) errorTarget    { return onTool{} }
func OnNullFile(handle) errorTarget { return OnFile(MPI_FILE_NULL) }

// onTool gives an error the code that the tool interface has for it.
type onTool struct{ onNothing }

type commTarget struct{ comm *comm.Comm }

func (t commTarget) raise(err error) { raise(t.comm, err) }

func OnComm(h handle) errorTarget {
	if c := findComm(h); c != nil {
		return commTarget{c}
	}
	return nil
}

// findComm returns the communicator that h names, or nil.
func findComm(h handle) *comm.Comm {
	if worldIsOpen() && (h == MPI_COMM_WORLD || h == MPI_COMM_SELF) || running.Load() && comms.Find(h) != nil {
		return AsComm("comm", h)
	}
	return nil
}

type fatalTarget struct{}

func (fatalTarget) raise(err error) { endJobFor(err) }

// OnErrhandler serves the calls that are given the handler of the object that they make.
func OnErrhandler(h handle) errorTarget {
	switch h {
	case MPI_ERRORS_RETURN:
		return onNothing{}
	case MPI_ERRORS_ARE_FATAL, MPI_ERRORS_ABORT:
		return fatalTarget{}
	}
	countingCopies.Lock()
	defer countingCopies.Unlock()
	if s := errhandlers.Find(h); s != nil && s.copies > 0 {
		switch handler := s.handler; handler.For {
		case forSession:
			return sessionTarget{handler, MPI_SESSION_NULL}
		case "":
			return unbornComm{handler}
		}
	}
	return nil
}

// unbornComm is a communicator that could not be made.
type unbornComm struct{ handler *comm.ErrorHandler }

func (t unbornComm) raise(err error) { t.handler.Func(nil, err) }
