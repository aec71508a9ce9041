// Package cpu has what code on shared memory needs of the processor, beyond sync/atomic: the size
// of a cache line, cheaper orderings, and hints.
package cpu

import "golang.org/x/sys/unix"

// Line is the size of a cache line. Processors fetch lines in pairs.
const Line = 64

// Yield lets the kernel run another thread on this CPU.
func Yield() { unix.RawSyscallNoError(unix.SYS_SCHED_YIELD, 0, 0, 0) }
