// Package bind has the bodies of the C API's functions, and the objects that their handles name.
// It speaks the standard ABI, and only converts: MPI's logic is in internal/comm and below.
//
// Package entry has a generated entry for each function in abi/api/calls. That converts each
// argument of kind k with AsK or with package arg, calls the body, which has the function's name, and
// stores each result with PutK. A function that only calls a method has no body here: the table names the method.
//
// For the kinds that nearly every call has, the entry first tries PeekK. That is small enough to be
// inlined, finds the usual values in a flat table, and returns nil for the rest. It refuses nothing.
// A hot function then starts again, in a second form of its entry that has the AsK.
//
// A body takes the inputs and returns the scalar outputs in the table's order, then an error. It writes
// statuses, arrays and in-out handles through its arguments. A buffer that is MPI_IN_PLACE, or that
// only the root looks at, arrives as the zero value. Any other argument that only one rank looks at
// arrives unconverted. An array that a sentinel may stand for goes through AsKArray, or RoomForKArray
// if it is written. After the value of an attribute comes whether Fortran has called.
// The body of a collective puts the buffers in a [Collective], which serves all three forms. The entry
// has given that its kind, root and operation.
package bind

type (
	address = uintptr // a C pointer
	handle  = uintptr
)
