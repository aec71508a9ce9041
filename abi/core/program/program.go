// Package program is the C program around the core, as the bindings see it. Package main implements
// it with cgo, and a test can in plain Go.
package program

import (
	"unsafe"

	"github.com/highball-mpi/highball/abi/core/arg"
	"github.com/highball-mpi/highball/abi/crossing"
	"github.com/highball-mpi/highball/internal/heap"
	"github.com/highball-mpi/highball/internal/rank"
)

// Current is set before the first call.
var Current Program

// A Program is what only C can tell or do.
type Program interface {
	// Fiber returns this thread's, which has the call that it is in. It costs a call into C.
	Fiber() *crossing.Fiber
	// Callback returns one of the program's functions. Its counts are MPI_Count if it is large.
	Callback(function uintptr, large, fortran bool) Callback

	// Environ returns the environment as it is now. os.Environ has the one that the process started with.
	Environ() []string
	// Prepare adds what a rank needs in this process to its options, and returns settings for its environment.
	Prepare(*rank.Options) []string
	// Mpirun returns the path of the mpirun that belongs to this library.
	Mpirun() string
	// Flush writes out what C has buffered for standard output.
	Flush()

	// Allocate returns memory from C's heap, or nil.
	Allocate(size, alignment uint64) unsafe.Pointer
	Free(unsafe.Pointer)
	// CopyOnFork gives each forked child a copy of the chunks in a table, and reports whether it can.
	CopyOnFork(chunks *heap.Table, memfd int) bool
}

// A Callback is a function of the program's, with a method for each kind that it may be. No lock
// may be held while it runs, since it may call MPI. A code is what the function returned.
type Callback interface {
	// Address is small for a predefined function, which cannot be called.
	Address() uintptr
	Large() bool

	Reduce(in, inout uintptr, count int, datatype uintptr)
	// HandleError has the function called once the call has left Go, so that it may throw or longjmp.
	HandleError(kind Owner, handle uintptr, code int32)

	CopyAttribute(kind Owner, handle uintptr, key int, state, in uintptr) (out uintptr, keep bool, code int)
	DeleteAttribute(kind Owner, handle uintptr, key int, state, value uintptr) (code int)

	QueryRequest(state uintptr, status *[8]int32) (code int)
	FreeRequest(state uintptr) (code int)
	CancelRequest(state uintptr, complete bool) (code int)

	Convert(user, datatype uintptr, count int, inFile []byte, position int, state uintptr) (code int)
	FileExtent(datatype, state uintptr) (extent, code int)

	Event(event, registration uintptr, safety int, state uintptr)
	EventFree(registration uintptr, safety int, state uintptr)
	EventsDropped(count int, registration uintptr, safety int, state uintptr)
}

// ThrowingHandler stands for the function of MPI::ERRORS_THROW_EXCEPTIONS: HB_THROWING_HANDLER.
const ThrowingHandler = 1

// An Owner is the kind of object that a callback is given: enum hb_owner.
type Owner int32

// The owners.
const (
	Comm     Owner = iota
	CommMPI1       // MPI-1's attribute callbacks take default integers in Fortran
	LentComm       // the program has freed it, and its handle lasts until the front returns it
	Datatype
	File
	Session
	Win
)

// AsCallback converts an argument that must be a function.
func AsCallback(name string, function uintptr, large, fortran bool) Callback {
	if function < arg.LowestAddress {
		arg.RefuseNull(name)
	}
	return Current.Callback(function, large, fortran)
}

// AsOptionalCallback also takes the predefined functions, and returns nil for the null one.
func AsOptionalCallback(function uintptr, large, fortran bool) Callback {
	if function == 0 {
		return nil
	}
	return Current.Callback(function, large, fortran)
}
