package bind

import (
	"math"
	"math/bits"
	"strconv"
	"sync"
	"unsafe"

	"github.com/highball-mpi/highball/abi/core/arg"
	"github.com/highball-mpi/highball/abi/core/program"
	"github.com/highball-mpi/highball/internal/info"
	"github.com/highball-mpi/highball/internal/mpierr"
)

const cacheLine = 64

// allocations holds the addresses that MPI_Alloc_mem has taken from C's heap, where the rank's had none to give.
var allocations = struct {
	sync.Mutex
	given map[address]struct{} // a sync.Map would take more than most allocations do
}{given: map[address]struct{}{}}

func MPI_Alloc_mem(size int, hints *info.Info, to *address) error {
	alignment, err := alignmentFor(hints)
	if err != nil {
		return err
	}
	if *to = allocShared(arg.Length("size", size), alignment); *to != 0 {
		return nil
	}
	memory := program.Current.Allocate(uint64(size), alignment)
	if memory == nil && size > 0 {
		return mpierr.New(mpierr.NoMem, "cannot allocate %d bytes", size)
	}
	*to = address(memory)
	allocations.Lock()
	defer allocations.Unlock()
	allocations.given[address(memory)] = struct{}{}
	return nil
}

// forksCopy needs the heap to have a chunk.
var forksCopy = sync.OnceValue(func() bool { return program.Current.CopyOnFork(process().Heap().Chunks()) })

// allocShared returns memory that peers can map, or 0.
func allocShared(size int, alignment uint64) address {
	memory, _ := process().Heap().Alloc(size, int(min(alignment, math.MaxInt)))
	if memory != nil && !forksCopy() {
		process().Heap().Free(memory)
		return 0
	}
	return address(memory)
}

func alignmentFor(hints *info.Info) (uint64, error) {
	const key = "mpi_minimum_memory_alignment"
	text, found := hints.Get(key)
	if !found {
		return cacheLine, nil
	}
	alignment, err := strconv.ParseUint(text, 10, 64)
	if err != nil || bits.OnesCount64(alignment) != 1 {
		return 0, mpierr.New(mpierr.InfoValue, "%s is %q, but must be a power of two", key, text)
	}
	return max(alignment, cacheLine), nil
}

func MPI_Free_mem(base address) error {
	if process().Heap().Free(unsafe.Pointer(arg.Pointer[byte](base))) {
		return nil
	}
	allocations.Lock()
	_, found := allocations.given[base]
	delete(allocations.given, base)
	allocations.Unlock()
	if !found && base != 0 {
		return mpierr.New(mpierr.Base, "base (%#x) did not come from MPI_Alloc_mem, or has been freed", base)
	}
	program.Current.Free(unsafe.Add(nil, base))
	return nil
}

func MPI_Get_address(location address) (int, error) { return int(location), nil }
