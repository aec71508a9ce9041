//go:build profile

package main

/*
#include <stdlib.h>
extern void endProfile(void);
*/
import "C"

import (
	"log"
	"os"
	"runtime/pprof"
)

// This file is in the core only while `make profile` records default.pgo. It writes a profile of the
// process in the current directory.

func init() {
	file, err := os.CreateTemp(".", "*.pprof")
	if err == nil {
		err = pprof.StartCPUProfile(file)
	}
	if err != nil {
		log.Fatal(err)
	}
	C.atexit((*[0]byte)(C.endProfile))
}

//export endProfile
func endProfile() { pprof.StopCPUProfile() }
