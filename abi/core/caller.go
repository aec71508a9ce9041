package main

/*
#include <stdint.h>

struct call { const char *name; uintptr_t caller; };

static struct call current_call(uintptr_t reader)
{
	struct call c;
	((void (*)(const char **, uintptr_t *))reader)(&c.name, &c.caller);
	return c;
}
*/
import "C"

import (
	"sync"
)

// callReader is the front's function that says which call the current thread is in.
var callReader uintptr

// A programCall is an MPI function, and the address that it returns to.
type programCall struct {
	name   string
	caller uintptr
}

func currentCall() programCall {
	c := C.current_call(C.uintptr_t(callReader))
	return programCall{C.GoString(c.name), uintptr(c.caller)}
}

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
