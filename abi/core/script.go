package main

/*
#include <stdint.h>

// These are null in a process without Python 3.11 or later. The function only reads a
// thread-specific value: it needs no GIL, and may be called after Python has ended.
extern const unsigned long Py_Version __attribute__((weak));
extern char PyCode_Type[] __attribute__((weak));
extern void *PyGILState_GetThisThreadState(void) __attribute__((weak));

struct python_thread { uint32_t version; uintptr_t state, code_type; };

static struct python_thread python_thread(void)
{
	if (!&Py_Version || !PyGILState_GetThisThreadState)
		return (struct python_thread){0};
	return (struct python_thread){Py_Version, (uintptr_t)PyGILState_GetThisThreadState(), (uintptr_t)PyCode_Type};
}
*/
import "C"

import (
	"strings"

	"github.com/highball-mpi/highball/abi/core/bind"
	"github.com/highball-mpi/highball/internal/callsite"
	"github.com/highball-mpi/highball/internal/callsite/python"
	"github.com/highball-mpi/highball/internal/diagnose/snapshot"
	"github.com/highball-mpi/highball/internal/threads"
)

// A scriptCall is one that a line of Python has led to.
type scriptCall struct {
	bind.Call
	line string
}

// stalledCall is bind.CurrentCall with the script's line, which can be read only now.
func stalledCall() snapshot.Call {
	call := bind.CurrentCall()
	if t := C.python_thread(); t.state != 0 {
		thread := python.Thread{Version: uint32(t.version), State: uint64(t.state), CodeType: uint64(t.code_type)}
		if line := thread.Place(); line != "" {
			return scriptCall{call, line}
		}
	}
	return call
}

// Site keeps the place in any library but mpi4py, since the mistake may lie there.
func (c scriptCall) Site() string {
	if library, _, _ := callsite.Locate(threads.Self(), c.Caller); strings.Contains(library, "/mpi4py/MPI.") {
		return c.line
	}
	return c.Call.Site() + " from " + c.line
}
