package bind

import (
	"slices"
	"strconv"
	"strings"
	"sync/atomic"

	"github.com/highball-mpi/highball/abi/core/arg"
	. "github.com/highball-mpi/highball/abi/standard"
	"github.com/highball-mpi/highball/internal/datatype"
	"github.com/highball-mpi/highball/internal/info"
	"github.com/highball-mpi/highball/internal/mpierr"
)

func MPI_Abi_get_version() (int, int, error) { return MPI_ABI_VERSION, MPI_ABI_SUBVERSION, nil }

func MPI_Abi_get_info() (*info.Info, error) {
	return info.New("mpi_aint_size", "8", "mpi_count_size", "8", "mpi_offset_size", "8"), nil
}

// Fortran's types are built in, as gfortran has them. So a program may only confirm them, once.
var fortranInfoSet, fortranBooleansSet atomic.Bool

func fortranSizes() *info.Info {
	sizes := new(info.Info)
	for _, t := range []*datatype.Type{datatype.Logical, datatype.Integer, datatype.Real, datatype.DoublePrecision} {
		sizes.Set(strings.ToLower(t.Name())+"_size", strconv.Itoa(t.Size()))
	}
	return sizes
}

func MPI_Abi_get_fortran_info() (*info.Info, error) {
	i := fortranSizes()
	for name := range strings.FieldsSeq(`logical1 logical2 logical4 logical8 logical16 integer1 integer2 integer4 integer8 integer16
		real2 real4 real8 real16 complex4 complex8 complex16 complex32 double_complex`) {
		i.Set("mpi_"+name+"_supported", "true")
	}
	return i, nil
}

func MPI_Abi_set_fortran_info(i *info.Info) error {
	for key, ours := range fortranSizes().Map() {
		if theirs, found := readable(i).Get(key); found && strings.TrimSpace(theirs) != ours {
			return mpierr.New(mpierr.ABI, "%s is %q, but it is fixed at %s", key, theirs, ours)
		}
	}
	return setOnce(&fortranInfoSet)
}

func setOnce(set *atomic.Bool) error {
	if set.Swap(true) {
		return mpierr.New(mpierr.ABI, "these properties of Fortran have already been set")
	}
	return nil
}

// logicals returns the program's two LOGICAL variables, and the values that they should have.
func logicals(size int, truth, falsehood address) (theirs, ours [2][]byte) {
	if !slices.Contains([]int{1, 2, 4, 8, 16}, size) {
		arg.Refuse(mpierr.Arg, "logical_size is %d, but must be 1, 2, 4, 8 or 16", size)
	}
	ours = [2][]byte{make([]byte, size), make([]byte, size)}
	ours[0][0] = 1
	return [2][]byte{arg.View[byte]("logical_true", truth, size), arg.View[byte]("logical_false", falsehood, size)}, ours
}

func MPI_Abi_get_fortran_booleans(size int, truth, falsehood address) (bool, error) {
	theirs, ours := logicals(size, truth, falsehood)
	copy(theirs[0], ours[0])
	copy(theirs[1], ours[1])
	return true, nil
}

func MPI_Abi_set_fortran_booleans(size int, truth, falsehood address) error {
	if theirs, ours := logicals(size, truth, falsehood); !slices.EqualFunc(theirs[:], ours[:], slices.Equal) {
		return mpierr.New(mpierr.ABI, "true and false are fixed at 1 and 0")
	}
	return setOnce(&fortranBooleansSet)
}
