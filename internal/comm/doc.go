// Package comm holds communicators, their contexts and constructors, sessions, requests and
// their completion, and the checks on arguments. The Go and C bindings
// only convert to and from it.
//
// Everything here may be called from any thread. A call takes the engine's lock once, and
// the paths of small messages allocate nothing. Errors are returned, never raised: a binding
// looks up the [ErrorHandler] of the communicator (for a request, of [Origin]) and acts on it.
package comm

import (
	"math"

	"github.com/highball-mpi/highball/internal/group"
)

// Wildcards and sentinels, with their values in the standard ABI.
const (
	AnySource = -1
	AnyTag    = -2
	ProcNull  = group.ProcNull
	Undefined = group.Undefined
)

// MaxTag is the largest tag, MPI_TAG_UB.
const MaxTag = math.MaxInt32
