//go:build !race

// The race detector makes sync.Pool drop things, and forbids pointers made from integers.

package entry

import (
	"sync"
	"testing"
	"unsafe"

	"github.com/highball-mpi/highball/abi/core/arg"
	"github.com/highball-mpi/highball/abi/core/bind"
	"github.com/highball-mpi/highball/abi/core/program"
	"github.com/highball-mpi/highball/abi/crossing"
	. "github.com/highball-mpi/highball/abi/standard"
	"github.com/highball-mpi/highball/internal/rank"
)

// memory stands for the C program's, which never moves.
var memory struct {
	send, recv, flag, count, displacement int32
	dims                                  [3]int32
	object                                uintptr
	requests                              [2]uintptr
	statuses                              [2]bind.Status
}

func at[T any](p *T) int { return int(uintptr(unsafe.Pointer(p))) }

var frame crossing.Frame

// call panics if the entry fails.
func call(entry crossing.Entry, args ...int) {
	for i, arg := range args {
		frame.Args[i] = uintptr(arg)
	}
	arg.Must(0, entry(&frame))
}

var initOnce = sync.OnceFunc(func() { call(callInitThread, MPI_THREAD_SINGLE, at(&memory.flag)) })

// hotCalls has sequences that a job of one rank can repeat. Errors are fatal.
var hotCalls = map[string]func(){
	"Irecv+Send+Wait": func() {
		call(callIrecv, at(&memory.recv), 1, MPI_INT, 0, 0, MPI_COMM_WORLD, at(&memory.requests[0]))
		call(callSend, at(&memory.send), 1, MPI_INT, 0, 0, MPI_COMM_WORLD)
		call(callWait, at(&memory.requests[0]), at(&memory.statuses[0]))
	},
	"Irecv+Isend+Waitall": func() {
		call(callIrecv, at(&memory.recv), 1, MPI_INT, 0, 0, MPI_COMM_WORLD, at(&memory.requests[0]))
		call(callIsend, at(&memory.send), 1, MPI_INT, 0, 0, MPI_COMM_WORLD, at(&memory.requests[1]))
		call(callWaitall, 2, at(&memory.requests), at(&memory.statuses))
	},
	"Send to nobody": func() { call(callSend, at(&memory.send), 1, MPI_INT, MPI_PROC_NULL, 0, MPI_COMM_WORLD) },
	"Recv from nobody": func() {
		call(callRecv, at(&memory.recv), 1, MPI_INT, MPI_PROC_NULL, 0, MPI_COMM_WORLD, at(&memory.statuses[0]))
	},
	"Iprobe": func() { call(callIprobe, 0, 0, MPI_COMM_WORLD, at(&memory.flag), at(&memory.statuses[0])) },
	"Group_translate_ranks": func() {
		call(callCommGroup, MPI_COMM_WORLD, at(&memory.object))
		call(callGroupTranslateRanks, int(memory.object), 1, at(&memory.displacement), int(memory.object), at(&memory.recv))
		call(callGroupFree, at(&memory.object))
	},
	"Dims_create": func() {
		clear(memory.dims[:])
		call(callDimsCreate, 360, len(memory.dims), at(&memory.dims))
	},
	"Comm_set_errhandler": func() { call(callCommSetErrhandler, MPI_COMM_WORLD, MPI_ERRORS_ARE_FATAL) },
	"Barrier":             func() { call(callBarrier, MPI_COMM_WORLD) },
	"Allreduce": func() {
		call(callAllreduce, at(&memory.send), at(&memory.recv), 1, MPI_INT, MPI_SUM, MPI_COMM_WORLD)
	},
	"Allgatherv": func() {
		memory.count = 1
		call(callAllgatherv, at(&memory.send), 1, MPI_INT, at(&memory.recv), at(&memory.count), at(&memory.displacement),
			MPI_INT, MPI_COMM_WORLD)
	},
}

func TestHotCallsAllocateNothing(t *testing.T) {
	initOnce()
	for name, calls := range hotCalls {
		if n := testing.AllocsPerRun(100, calls); n != 0 {
			t.Errorf("%s allocates %v times", name, n)
		}
	}
}

func BenchmarkHotCalls(b *testing.B) {
	initOnce()
	for name, calls := range hotCalls {
		b.Run(name, func(b *testing.B) {
			for b.Loop() {
				calls()
			}
		})
	}
}

// plainProgram is as much of a program as MPI_Init needs.
type plainProgram struct{ program.Program }

func (plainProgram) Environ() []string              { return nil }
func (plainProgram) Prepare(*rank.Options) []string { return nil }
func (plainProgram) Fiber() *crossing.Fiber         { return &crossing.Fiber{Frame: &frame} }

func init() { program.Current = plainProgram{} }
