package main

import (
	"sync"

	"github.com/highball-mpi/highball/abi/crossing"
)

// A programCall is an MPI function, and the address that it returns to.
type programCall struct {
	name   string
	caller uintptr
}

func callIn(f *crossing.Frame) programCall {
	return programCall{functions[f.Function].name, f.Caller()}
}

// currentCall returns the call that this thread is in.
func currentCall() programCall { return callIn(currentFrame()) }

func (c programCall) Name() string { return c.name }

// sites spares a job that is asked often from reading its debug information each time.
var sites sync.Map

func (c programCall) Site() string {
	site, ok := sites.Load(c.caller)
	if !ok {
		site = describeCaller(c.caller)
		sites.Store(c.caller, site)
	}
	return site.(string)
}
