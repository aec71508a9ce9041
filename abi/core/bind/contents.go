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
	// The types that it was made from: the one, or a struct's. Named types may be left out.
	old     *typeObject
	members []*typeObject

	f90   *f90Kind // nil for any other type
	large bool     // a large-count constructor made it
}

// member returns the object of the i-th type that the constructor was given, which is t.
func (r *recipe) member(i int, t *datatype.Type) *typeObject {
	switch {
	case r.old != nil:
		return r.old
	case r.members != nil && r.members[i] != nil:
		return r.members[i]
	}
	return predefinedObject(t)
}

// An f90Kind is the call that asked for a parameterized Fortran type.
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
		object := &typeObject{Type: t, recipe: recipe{f90: new(kind)}}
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

func (k *f90Kind) integers() []int {
	if k.combiner == MPI_COMBINER_F90_INTEGER {
		return []int{k.exponents}
	}
	return []int{k.precision, k.exponents}
}

func (t *typeObject) envelope() (combiner int, e datatype.Envelope) {
	if t.f90 != nil {
		return t.f90.combiner, datatype.Envelope{Integers: len(t.f90.integers())}
	}
	return int(t.Combiner()), t.Envelope(t.large)
}

func (t *typeObject) contents() datatype.Contents {
	if t.f90 != nil {
		return datatype.Contents{Integers: t.f90.integers()}
	}
	return t.Contents(t.large)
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
	combiner, e := t.envelope()
	return e.Integers, e.Addresses, e.Types, combiner, t.checkNotLarge()
}

func MPI_Type_get_envelope_c(t *typeObject) (integers, addresses, counts, types, combiner int, err error) {
	combiner, e := t.envelope()
	return e.Integers, e.Addresses, e.LargeCounts, e.Types, combiner, nil
}

func MPI_Type_get_contents(t *typeObject, integers []int32, addresses []int64, types []handle) error {
	if err := t.checkNotLarge(); err != nil {
		return err
	}
	return MPI_Type_get_contents_c(t, integers, addresses, nil, types)
}

func MPI_Type_get_contents_c(t *typeObject, integers []int32, addresses, counts []int64, types []handle) error {
	if combiner, _ := t.envelope(); combiner == MPI_COMBINER_NAMED {
		return mpierr.New(mpierr.Type, "datatype is %v, which has no contents", t.Type)
	}
	c := t.contents()
	needRoom("max_integers", len(integers), len(c.Integers))
	needRoom("max_addresses", len(addresses), len(c.Addresses))
	needRoom("max_large_counts", len(counts), len(c.LargeCounts))
	needRoom("max_datatypes", len(types), len(c.Types))
	arg.PutInts(integers, c.Integers)
	arg.PutInts(addresses, c.Addresses)
	arg.PutInts(counts, c.LargeCounts)
	for i, member := range c.Types {
		PutDatatype(&types[i], t.member(i, member).twin())
	}
	return nil
}

func needRoom(name string, have, need int) {
	if have < need {
		arg.Refuse(mpierr.Arg, "%s is %d, but the datatype's envelope has %d", name, have, need)
	}
}
