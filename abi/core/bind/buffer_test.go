package bind

import (
	"errors"
	"math"
	"strings"
	"testing"

	"github.com/highball-mpi/highball/abi/core/arg"
	. "github.com/highball-mpi/highball/abi/standard"
	"github.com/highball-mpi/highball/internal/mpierr"
)

const (
	bufferNames = "buf count datatype"
	somewhere   = 0x7f0000000000 // a buffer is only described here, never read
)

func derivedType(commit bool) (h handle) {
	PutDatatype(&h, arg.Must(MPI_Type_vector(2, 1, 3, AsDatatype("", MPI_INT))))
	if commit {
		arg.Must(0, MPI_Type_commit(&h))
	}
	return h
}

func TestBadBuffersAreRefusedByName(t *testing.T) {
	freed := derivedType(true)
	arg.Must(0, MPI_Type_free(new(freed)))
	for _, c := range []struct {
		a     address
		count int
		t     handle
		class mpierr.Class
		want  string
	}{
		{0, 2, MPI_INT, mpierr.Buffer, "buf is a null pointer, but must hold 8 bytes"},
		{MPI_IN_PLACE, 1, MPI_INT, mpierr.Buffer, "buf is MPI_IN_PLACE"},
		{somewhere, -1, MPI_INT, mpierr.Count, "count is -1"},
		{somewhere, 1 << 62, MPI_DOUBLE, mpierr.Count, "buf: "},
		{somewhere, 1, MPI_DATATYPE_NULL, mpierr.Type, "datatype is MPI_DATATYPE_NULL"},
		{somewhere, 1, derivedType(false), mpierr.Type, "datatype has not been committed"},
		{somewhere, 1, freed, mpierr.Type, "no longer exists"},
	} {
		err := arg.Try(func() { AsData(bufferNames, c.a, c.count, c.t) })
		if mpierr.ClassOf(err) != c.class || !strings.Contains(err.Error(), c.want) {
			t.Errorf("got %v, want %s: %s", err, c.class.Name(), c.want)
		}
	}
}

// An entry takes whatever a PeekK finds without asking AsK, so the two must agree on it.
func TestAPeekFindsOnlyWhatItsConverterWould(t *testing.T) {
	freed, vast := derivedType(true), handle(0)
	stale := freed
	PutDatatype(&vast, arg.Must(MPI_Type_create_hvector(2, 1, 1<<40, AsDatatype("", MPI_INT))))
	if err := errors.Join(MPI_Type_commit(&vast), MPI_Type_free(&freed)); err != nil {
		t.Fatal(err)
	}
	all := []handle{stale, vast, derivedType(true), derivedType(false), 1<<32 | MPI_INT, 1<<32 | MPI_SUM}
	for h := range handle(0x400) {
		all = append(all, h)
	}
	for _, h := range all {
		agree := func(kind string, found bool, same func() bool) {
			if agrees := false; found && (arg.Try(func() { agrees = same() }) != nil || !agrees) {
				t.Errorf("%#x is a %s only to a peek", h, kind)
			}
		}
		agree("datatype", PeekDatatype(h) != nil, func() bool { return PeekDatatype(h) == AsDatatype("", h) })
		agree("committed type", PeekCommitted(h) != nil, func() bool { return PeekCommitted(h) == AsCommitted("", h) })
		agree("operation", PeekOp(h) != nil, func() bool { return PeekOp(h) == AsOp("", h) })
		agree("reduction", PeekReduction(h, MPI_INT) != nil, func() bool { return PeekReduction(h, MPI_INT) == AsReduction("", h, MPI_INT) })
		for _, a := range []address{MPI_BOTTOM, MPI_IN_PLACE, somewhere} {
			for _, count := range []int{-1, 0, 3, math.MaxInt32, 1 << 62} {
				buf := PeekData(a, count, h)
				agree("buffer's type", buf.Type != nil, func() bool { return buf == AsData(bufferNames, a, count, h) })
			}
		}
	}
	var duplicate handle
	PutDatatype(&duplicate, arg.Must(MPI_Type_dup(AsDatatype("", MPI_INT))))
	if PeekCommitted(duplicate) == nil || PeekData(somewhere, 3, MPI_DOUBLE).Type == nil || PeekCommitted(derivedType(true)) == nil || PeekReduction(MPI_SUM, MPI_INT) == nil {
		t.Error("a peek misses the commonest arguments")
	}
}
