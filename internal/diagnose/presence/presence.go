// Package presence says what has become of a process that does not answer.
package presence

import (
	"bytes"
	"fmt"

	"github.com/highball-mpi/highball/internal/descriptor"
	"github.com/highball-mpi/highball/internal/threads"
)

// The states of a diagnose.Absence.
const (
	Unresponsive = ""
	Stopped      = "stopped"
	NotJoined    = "not yet in MPI_Init"
	Foreign      = "running another MPI library"
	Finalized    = "finalized"
	Exited       = "exited"
)

// IsStopped reports whether a signal or a debugger holds a process of this host.
func IsStopped(pid int) bool {
	stat, _ := descriptor.ReadFile(fmt.Sprintf("/proc/%d/stat", threads.Representative(pid)))
	state := stat[bytes.LastIndexByte(stat, ')')+1:] // the name before it may hold anything
	return bytes.HasPrefix(state, []byte(" T")) || bytes.HasPrefix(state, []byte(" t"))
}
