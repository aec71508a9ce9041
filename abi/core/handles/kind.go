package handles

import (
	"strings"

	"github.com/highball-mpi/highball/abi/core/arg"
	. "github.com/highball-mpi/highball/abi/standard"
	"github.com/highball-mpi/highball/internal/mpierr"
)

// A Kind is a kind of object.
type Kind uint8

// The kinds.
const (
	Comm Kind = iota + 1
	Datatype
	Errhandler
	Group
	Info
	Message
	Op
	Request
	Keyval
	Win
	File
	Session
	Tool
)

// These are added to the numbers that package comm gives requests and messages, since those are in no table.
const (
	FirstRequest = handle(Request) << kindShift
	FirstMessage = handle(Message) << kindShift
)

var kinds = [endOfHandles >> kindShift]struct {
	noun  string
	class mpierr.Class
	null  handle
}{
	Comm:       {"a communicator", mpierr.Comm, MPI_COMM_NULL},
	Datatype:   {"a datatype", mpierr.Type, MPI_DATATYPE_NULL},
	Errhandler: {"an error handler", mpierr.Errhandler, MPI_ERRHANDLER_NULL},
	Group:      {"a group", mpierr.Group, MPI_GROUP_NULL},
	Info:       {"an info object", mpierr.Info, MPI_INFO_NULL},
	Message:    {"a message", mpierr.Request, MPI_MESSAGE_NULL},
	Op:         {"a reduction operation", mpierr.Op, MPI_OP_NULL},
	Request:    {"a request", mpierr.Request, MPI_REQUEST_NULL},
	Keyval:     {"an attribute key", mpierr.Keyval, MPI_KEYVAL_INVALID},
	Win:        {"a window", mpierr.Win, MPI_WIN_NULL},
	File:       {"a file", mpierr.File, MPI_FILE_NULL},
	Session:    {"a session", mpierr.Session, MPI_SESSION_NULL},
	Tool:       {"a handle of the tool interface", mpierr.Arg, 0},
}

func (k Kind) String() string { return kinds[k].noun }

// Refuse ends the call, and says what the named argument is in place of a handle of kind k.
func (k Kind) Refuse(name string, h handle) {
	class := kinds[k].class
	switch predefined, kind := HandleName(h), h>>kindShift; {
	case strings.HasSuffix(predefined, "_NULL"):
		arg.Refuse(class, "%s is %s, but must be %s", name, predefined, k)
	case predefined != "":
		arg.Refuse(class, "%s is %s, which this call does not take", name, predefined)
	case kind == handle(k):
		arg.Refuse(class, "%s (%#x) is %s that no longer exists", name, h, k)
	case h >= firstOverflow && uint64(h-firstOverflow)/pageSlots < overflowPages.Load():
		arg.Refuse(class, "%s (%#x) no longer exists, or is not %s", name, h, k)
	case kind < handle(len(kinds)) && kinds[kind].noun != "":
		arg.Refuse(class, "%s (%#x) looks like %s, but must be %s", name, h, Kind(kind), k)
	}
	arg.Refuse(class, "%s (%#x) is not the handle of %s; was it ever set?", name, h, k)
}
