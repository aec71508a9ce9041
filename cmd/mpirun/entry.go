//go:build amd64 || arm64

package main

import "golang.org/x/sys/unix"

// The runtime aborts before main if it can't map its heap. So the Makefile has the process start at
// entry, which compares each limit with its floor and then goes on to the runtime's own entry.

//nolint:unused // the linker calls it
func entry()

//nolint:unused // entry reads it
type floor struct {
	resource, least uint64
	complaint       string
}

// floors needs no code to initialise it, and ends with an empty row.
//
//nolint:unused // entry reads it
var floors = [...]floor{
	{unix.RLIMIT_DATA, 84 << 20, "mpirun: \"ulimit -d\" is below 86016 KiB, too little to start with; raise the limit\n"},
	{unix.RLIMIT_AS, 730 << 20, "mpirun: \"ulimit -v\" is below 747520 KiB, too little to start with; raise the limit\n"},
	{},
}
