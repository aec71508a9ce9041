// The core is the Go library behind every C front. It speaks the standard ABI, and only converts:
// MPI's logic is in internal/comm and below.
//
// calls_*_gen.go has an entry for each function in abi/api/calls. It converts each
// argument of kind k with asK, calls the body (mpiCommSplit for MPI_Comm_split), and stores each
// result with putK. A body takes the inputs and returns the scalar outputs in the table's order,
// then an error; it writes statuses, arrays and in-out handles through its arguments. A buffer
// that is MPI_IN_PLACE, or that only the root looks at, arrives as the zero value. Any other
// argument that only one rank looks at arrives unconverted. An array that a sentinel may stand for
// goes through asKArray, or roomForKArray if it is written. The body of a collective fills in
// a description, which serves all three forms.
//
// A converter that meets a bad argument calls refuse, which unwinds to package crossing.
package main

//go:generate go run ../gen -go . -doc ../../docs

import "C"

import "github.com/highball-mpi/highball/abi/crossing"

// hb_call is the way in by cgo.
//
//export hb_call
func hb_call(frame uintptr) int32 { return core.Call(pointerTo[crossing.Frame](frame)) }

// hb_checksum tells how the entries are numbered.
//
//export hb_checksum
func hb_checksum() uint32 { return tableChecksum }

func main() {}
