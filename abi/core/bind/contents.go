package bind

import (
	"sync"

	"github.com/highball-mpi/highball/abi/core/arg"
	. "github.com/highball-mpi/highball/abi/standard"
	"github.com/highball-mpi/highball/internal/datatype"
	"github.com/highball-mpi/highball/internal/mpierr"
)

// A recipe is what C knows of a type's making, beyond what the type itself does.
type recipe struct {
	members []*typeObject
	large   bool // a large-count constructor made it
	f90     f90Kind
}

// An f90Kind is the call that asked for a parameterized Fortran type. The combiner of any other type is 0.
type f90Kind struct{ combiner, precision, exponents int }

// f90Types are predefined, so each call gets the same handle, and none is freed.
var f90Types = struct {
	sync.Mutex
	made map[f90Kind]*typeObject
}{made: map[f90Kind]*typeObject{}}

func f90Type(kind f90Kind, t *datatype.Type, err error) (*typeObject, error) {
	if err != nil {
		return nil, err
	}
	f90Types.Lock()
	defer f90Types.Unlock()
	if f90Types.made[kind] == nil {
		object := &typeObject{Type: t, recipe: recipe{f90: kind}}
		object.committed.Store(true)
		object.name.Store(new(""))
		object.predefined = datatypes.Add(object)
		object.handle = object.predefined
		f90Types.made[kind] = object
	}
	return f90Types.made[kind], nil
}

func MPI_Type_create_f90_integer(digits int) (*typeObject, error) {
	t, err := datatype.FortranInteger(digits)
	return f90Type(f90Kind{MPI_COMBINER_F90_INTEGER, 0, digits}, t, err)
}

func MPI_Type_create_f90_real(precision, exponents int) (*typeObject, error) {
	t, _, err := datatype.FortranFloats(precision, exponents)
	return f90Type(f90Kind{MPI_COMBINER_F90_REAL, precision, exponents}, t, err)
}

func MPI_Type_create_f90_complex(precision, exponents int) (*typeObject, error) {
	_, t, err := datatype.FortranFloats(precision, exponents)
	return f90Type(f90Kind{MPI_COMBINER_F90_COMPLEX, precision, exponents}, t, err)
}

// MadeLarge notes that a new type, which may be nil, came from a large-count constructor.
func MadeLarge(t *typeObject) *typeObject {
	if t != nil {
		t.large = true
	}
	return t
}

func (t *typeObject) contents() (combiner int, c datatype.Contents) {
	switch t.f90.combiner {
	case 0:
		return int(t.Combiner()), t.Contents(t.large)
	case MPI_COMBINER_F90_INTEGER:
		c.Integers = []int{t.f90.exponents}
	default:
		c.Integers = []int{t.f90.precision, t.f90.exponents}
	}
	return t.f90.combiner, c
}

// twin returns a type that the program may free with no effect on t.
func (t *typeObject) twin() *typeObject {
	if t.predefined != 0 {
		return t
	}
	t.hold()
	twin := &typeObject{Type: t.Type, recipe: t.recipe, original: t}
	twin.committed.Store(t.committed.Load())
	twin.name.Store(t.name.Load())
	return twin
}

func (t *typeObject) checkNotLarge() error {
	if t.large {
		return mpierr.New(mpierr.Type, "datatype came from a large-count constructor, so only the _c form of this call can decode it")
	}
	return nil
}

func MPI_Type_get_envelope(t *typeObject) (integers, addresses, types, combiner int, err error) {
	combiner, c := t.contents()
	return len(c.Integers), len(c.Addresses), len(c.Types), combiner, t.checkNotLarge()
}

func MPI_Type_get_envelope_c(t *typeObject) (integers, addresses, counts, types, combiner int, err error) {
	combiner, c := t.contents()
	return len(c.Integers), len(c.Addresses), len(c.LargeCounts), len(c.Types), combiner, nil
}

func MPI_Type_get_contents(t *typeObject, integers []int32, addresses []int64, types []handle) error {
	if err := t.checkNotLarge(); err != nil {
		return err
	}
	return MPI_Type_get_contents_c(t, integers, addresses, nil, types)
}

func MPI_Type_get_contents_c(t *typeObject, integers []int32, addresses, counts []int64, types []handle) error {
	combiner, c := t.contents()
	if combiner == MPI_COMBINER_NAMED {
		return mpierr.New(mpierr.Type, "datatype is %v, which has no contents", t.Type)
	}
	needRoom("max_integers", len(integers), len(c.Integers))
	needRoom("max_addresses", len(addresses), len(c.Addresses))
	needRoom("max_large_counts", len(counts), len(c.LargeCounts))
	needRoom("max_datatypes", len(types), len(t.members))
	arg.PutInts(integers, c.Integers)
	arg.PutInts(addresses, c.Addresses)
	arg.PutInts(counts, c.LargeCounts)
	for i, member := range t.members {
		PutDatatype(&types[i], member.twin())
	}
	return nil
}

func needRoom(name string, have, need int) {
	if have < need {
		arg.Refuse(mpierr.Arg, "%s is %d, but the datatype's envelope has %d", name, have, need)
	}
}
