package main

// #include "valgrind.h"
import "C"

import "github.com/highball-mpi/highball/internal/param"

func underValgrind() bool { return C.ask_valgrind(C.VALGRIND_IS_RUNNING, 0, 0) != 0 }

// valgrindSettings keeps peers from writing straight into this rank's buffers. Memcheck can't see
// them do it, and would hold the messages to be uninitialised.
func valgrindSettings() []string {
	if !underValgrind() {
		return nil
	}
	return []string{param.EnvPrefix + "smsc=none"}
}
