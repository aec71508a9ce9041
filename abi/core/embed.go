package main

// What it takes to embed Go's runtime in a C process. docs/guest-runtime.md lists the hazards.

/*
#cgo LDFLAGS: -Wl,--wrap=pthread_create -Wl,--wrap=pthread_attr_getstacksize -Wl,--wrap=mmap -Wl,--wrap=x_cgo_getstackbound -ldl -lm
#include "embed.h"
extern char **environ;
*/
import "C"

import (
	"runtime"
	"sync"
	"time"
	"unsafe"

	"github.com/highball-mpi/highball/abi/crossing"
)

// callerStack is the least size of a caller's goroutine stack. A C signal handler without
// SA_ONSTACK may run on it, and nothing checks such a handler for overflow. Only pages that
// are touched cost memory.
const callerStack = 1 << 20

func (cProgram) Environ() []string {
	var environ []string
	for entry := C.environ; entry != nil && *entry != nil; {
		environ = append(environ, C.GoString(*entry))
		entry = (**C.char)(unsafe.Add(unsafe.Pointer(entry), unsafe.Sizeof(*entry)))
	}
	return environ
}

// startPoller has the runtime make its poller's descriptors while the front guards the standard ones.
// Its first timer would do that, at any time.
var startPoller = sync.OnceFunc(func() { time.AfterFunc(time.Hour, func() {}).Stop() })

// startLibrary runs code of another library, so that the threads that it starts have room to run and
// count as ours. It stays on the caller's thread, which may hold the dynamic linker's lock.
func startLibrary(start func()) {
	if programs := C.hb_mend_default_stack(); programs != 0 {
		defer C.hb_set_default_stack(programs)
	}
	var programs C.struct_hb_identity
	C.hb_borrow_thread(&programs)
	defer C.hb_return_thread(&programs)
	start()
}

var processors struct {
	sync.Mutex
	count int
}

// serveMeetThread is every thread's first crossing. Its argument counts the live threads
// that have made one, this one included.
func serveMeetThread(f *crossing.Frame) error {
	growStack(false)
	hasCallers.Store(true)
	startPoller()

	// A thread that returns to C keeps its processor until sysmon takes it away, which is slow
	// by design. So each caller has its own, as have the two goroutines that wait in system
	// calls, and one is left for the others.
	processors.Lock()
	defer processors.Unlock()
	if want := int(f.Args[0]) + 3; want > processors.count {
		processors.count = want
		runtime.GOMAXPROCS(want)
	}
	return nil
}

// growStack has a frame that only a stack of callerStack bytes can hold. The runtime grows the
// stack on entry, so the frame is never used; gcshrinkstackoff keeps the size.
//
//go:noinline
func growStack(use bool) {
	if use {
		var a, b, c, d, e [callerStack / 8]byte // a larger variable would go on the heap
		occupy(a[:], b[:], c[:], d[:], e[:])
	}
}

//go:noinline
func occupy(...[]byte) {}
