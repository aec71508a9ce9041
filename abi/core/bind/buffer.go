package bind

import (
	"math"
	"strings"
	"unsafe"

	"github.com/highball-mpi/highball/abi/core/arg"
	. "github.com/highball-mpi/highball/abi/standard"
	"github.com/highball-mpi/highball/internal/datatype"
	"github.com/highball-mpi/highball/internal/mpierr"
)

type (
	data   = datatype.Buffer // an address, a count and a committed type
	blocks = datatype.Buffer // likewise, but the count is that of one rank's block
)

// names holds the names of a buffer argument and its parts, separated by spaces.
type names string

func (n names) at(i int) string {
	name, rest, _ := strings.Cut(string(n), " ")
	if i > 0 {
		return names(rest).at(i - 1)
	}
	return name
}

// bufferAt makes every buffer that the program passes, and so decides its kind of memory.
func bufferAt(base unsafe.Pointer, count int, t *datatype.Type) data {
	return datatype.At(base, count, t)
}

// PeekData finds elements of one of committedTypes at a plain address. For any others its Type is nil.
func PeekData(a address, count int, h handle) data {
	if a < arg.LowestAddress || uint(count) > math.MaxInt32 {
		return data{}
	}
	return bufferAt(unsafe.Add(nil, a), count, PeekCommitted(h))
}

func AsData(n names, a address, count int, h handle) data {
	if h == MPI_DATATYPE_NULL && count == 0 { // MPICH takes this, so its programs pass it
		return dataAt(n, a, 0, datatype.Byte)
	}
	t := committedOrNil(h)
	if t == nil {
		AsCommitted(n.at(2), h)
	}
	if count < 0 {
		arg.RefuseNegative(mpierr.Count, n.at(1), count)
	}
	return dataAt(n, a, count, t.Type)
}

// dataAt describes count elements at a, if they can be there.
func dataAt(n names, a address, count int, t *datatype.Type) data {
	checkBlock(n, a, 0, count, t)
	return bufferAt(unsafe.Pointer(arg.Pointer[byte](a)), count, t)
}

// checkBlock refuses count elements, offset bytes from a, that cannot be in memory.
func checkBlock(n names, a address, offset, count int, t *datatype.Type) {
	switch err := t.CheckCount(count); {
	case err != nil:
		arg.Refuse(mpierr.Count, "%s: %w", n.at(0), err)
	case a == MPI_IN_PLACE:
		arg.Refuse(mpierr.Buffer, "%s is MPI_IN_PLACE, which is not allowed here", n.at(0))
	case a >= arg.LowestAddress || count == 0 || t.Size() == 0:
	case a != MPI_BOTTOM || offset+t.TrueLowerBound() < arg.LowestAddress:
		arg.Refuse(mpierr.Buffer, "%s is a null pointer, but must hold %d bytes", n.at(0), count*t.Size())
	}
}

func AsBytes(n names, a address, size int) []byte {
	if a >= arg.LowestAddress && size >= 0 {
		return unsafe.Slice((*byte)(unsafe.Add(nil, a)), size)
	}
	if size < 0 {
		arg.RefuseNegative(mpierr.Count, n.at(1), size)
	}
	return unsafe.Slice((*byte)(dataAt(n, a, size, datatype.Byte).Pointer(0)), size)
}

func FlagAt(flag address) *int32 { return (*int32)(dataAt("flag", flag, 1, datatype.Int32).Pointer(0)) }
