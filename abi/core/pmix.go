package main

/*
#cgo LDFLAGS: -ldl
#include "pmix.h"
*/
import "C"

import (
	"fmt"
	"runtime"
	"unsafe"

	"github.com/highball-mpi/highball/internal/bootstrap"
	"github.com/highball-mpi/highball/internal/bootstrap/pmi"
)

// libpmix lends bootstrap the host's PMIx library.
type libpmix struct{ self C.struct_hb_pmix_proc }

func loadPMIx() (library bootstrap.PMIx, err error) {
	startLibrary(func() { library, err = initPMIx() })
	return library, err
}

func initPMIx() (bootstrap.PMIx, error) {
	runtime.LockOSThread() // the linker's complaint belongs to the thread
	defer runtime.UnlockOSThread()
	if complaint := C.hb_pmix_load(); complaint != nil {
		return nil, fmt.Errorf("libpmix can't be loaded (%s); put its directory in LD_LIBRARY_PATH", C.GoString(complaint))
	}
	library := new(libpmix)
	if err := pmixError("PMIx_Init", C.hb_pmix_init(&library.self)); err != nil {
		return nil, fmt.Errorf("%w; put the directory of the launcher's own libpmix in LD_LIBRARY_PATH, and leave the rank in the launcher's network namespace", err)
	}
	return library, nil
}

func (l *libpmix) Self() (string, int) { return C.GoString(&l.self.nspace[0]), int(int32(l.self.rank)) }

func (*libpmix) Put(key, value string) error {
	return pmixError("PMIx_Put", C.hb_pmix_put(terminated(key), terminated(value)))
}

func (*libpmix) Get(rank int, key string) (string, error) {
	var text [pmi.MaxValue]C.char
	if status := C.hb_pmix_get(C.uint32_t(rank), terminated(key), &text[0], C.size_t(len(text))); status != 0 {
		return "", pmixError("PMIx_Get of "+key, status)
	}
	return C.GoString(&text[0]), nil
}

func (*libpmix) Fence() error    { return pmixError("PMIx_Fence", C.hb_pmix_fence()) }
func (*libpmix) Abort(code int)  { C.hb_pmix_abort(C.int(code)) }
func (*libpmix) Finalize() error { return pmixError("PMIx_Finalize", C.hb_pmix_finalize()) }

func pmixError(call string, status C.int) error {
	if status == 0 {
		return nil
	}
	return fmt.Errorf("%s failed with %s", call, C.GoString(C.hb_pmix_describe(status)))
}

// terminated returns a C string that is good for one call.
func terminated(text string) *C.char {
	return (*C.char)(unsafe.Pointer(unsafe.StringData(text + "\x00")))
}
