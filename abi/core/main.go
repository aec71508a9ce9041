// The core is the Go library behind every C front. This package embeds Go's runtime in the C program,
// and is the only one with cgo. A call goes on through the folders below it:
//
//	entry    an entry for each function, generated from abi/api
//	bind     the functions' bodies, and the objects that handles name
//	mpit     likewise for the tool interface
//	program  what those need of the C program
//	handles  the tables of handles
//	arg      plain arguments and results, and refusals
package main

//go:generate go run ../gen -go .. -doc ../../docs

import "C"

import (
	"github.com/highball-mpi/highball/abi/core/arg"
	"github.com/highball-mpi/highball/abi/core/bind"
	"github.com/highball-mpi/highball/abi/core/entry"
	"github.com/highball-mpi/highball/abi/core/program"
	"github.com/highball-mpi/highball/abi/crossing"
)

func init() {
	program.Current = cProgram{}
	services := [entry.Services]crossing.Entry{
		entry.Start: serveStart, entry.MeetThread: serveMeetThread, entry.LoseLastThread: serveLoseLastThread,
		entry.Job: bind.ServeJob, entry.Exiting: bind.ServeExiting, entry.ArrayLength: bind.ServeArrayLength, entry.ReturnComm: bind.ServeReturnComm,
	}
	copy(entry.Table[:], services[:])
	bind.Install(entry.Table[:], entry.Functions[:])
}

// hb_call is the way in by cgo.
//
//export hb_call
func hb_call(frame uintptr) int32 { return bind.Core.Call(arg.Pointer[crossing.Frame](frame)) }

// hb_serve is the call that stays open as a thread's fiber.
//
//export hb_serve
func hb_serve(fiber uintptr) { bind.Core.Serve(arg.Pointer[crossing.Fiber](fiber)) }

// hb_checksum tells how the entries are numbered.
//
//export hb_checksum
func hb_checksum() uint32 { return entry.Checksum }

func main() {}
