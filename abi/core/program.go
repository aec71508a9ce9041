package main

/*
#define _GNU_SOURCE
#include <dlfcn.h>
#include <limits.h>
#include <link.h>
#include <stdio.h>
#include <stdlib.h>

#include "fork.h"

// The origin is absolute, so it holds after a chdir.
static int core_directory(char *directory)
{
	static char mark;
	Dl_info info;
	void *handle;

	return dladdr1(&mark, &info, &handle, RTLD_DL_LINKMAP) && dlinfo(handle, RTLD_DI_ORIGIN, directory) == 0;
}

static void flush_stdout(void) { fflush(stdout); }
*/
import "C"

import (
	"path/filepath"
	"unsafe"

	"github.com/highball-mpi/highball/internal/heap"
	"github.com/highball-mpi/highball/internal/rank"
)

// cProgram is the [program.Program] that has loaded the core.
type cProgram struct{}

func (cProgram) Flush() { C.flush_stdout() }

func (cProgram) Prepare(o *rank.Options) []string {
	o.PMIx, o.StartLibrary, o.Caller = loadPMIx, startLibrary, stalledCall
	return valgrindSettings()
}

func (cProgram) Mpirun() string {
	var directory [C.PATH_MAX]C.char // the prefix's lib/highball
	C.core_directory(&directory[0])  // if it fails, the error names a path that is plainly wrong
	return filepath.Join(C.GoString(&directory[0]), "../../bin/mpirun")
}

func (cProgram) Allocate(size, alignment uint64) (memory unsafe.Pointer) {
	if C.posix_memalign(&memory, C.size_t(alignment), C.size_t(size)) != 0 {
		return nil
	}
	return memory
}

func (cProgram) Free(memory unsafe.Pointer) { C.free(memory) }

// The table stays where it is, since the rank that holds it is never dropped.
func (cProgram) CopyOnFork(chunks *heap.Table, memfd int) bool {
	var _ [C.HB_HEAP_TABLE_SIZE]byte = [unsafe.Sizeof(*chunks)]byte{}
	return C.hb_copy_on_fork(C.uintptr_t(uintptr(unsafe.Pointer(chunks))), C.int(memfd)) == 0
}
