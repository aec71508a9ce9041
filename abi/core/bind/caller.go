package bind

import (
	"sync"

	"github.com/highball-mpi/highball/abi/core/program"
	"github.com/highball-mpi/highball/abi/crossing"
	"github.com/highball-mpi/highball/internal/callsite"
	"github.com/highball-mpi/highball/internal/threads"
)

// A Call is an MPI function, and the address that it returns to.
type Call struct {
	name   string
	Caller uintptr
}

func callIn(f *crossing.Frame) Call {
	return Call{functions[f.Function].Name, f.Caller()}
}

// CurrentCall returns the call that this thread is in.
func CurrentCall() Call { return callIn(program.Current.Fiber().Frame) }

// Name returns the function's name.
func (c Call) Name() string { return c.name }

// sites spares a job that is asked often from reading its debug information each time.
var sites sync.Map

// Site returns the call's place in the program.
func (c Call) Site() string {
	site, ok := sites.Load(c.Caller)
	if !ok {
		site = describeCaller(c.Caller)
		sites.Store(c.Caller, site)
	}
	return site.(string)
}

// describeCaller names the call whose return address is pc: "heat.c:42", or "main+0x1d" without
// debug information. It reads the program's file, so call it only for a message that is shown.
func describeCaller(pc uintptr) string {
	return callsite.Describe(threads.Self(), pc)
}
