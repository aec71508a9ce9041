package bind

import (
	"cmp"
	"sync/atomic"

	"github.com/highball-mpi/highball/abi/core/arg"
	"github.com/highball-mpi/highball/abi/core/handles"
	. "github.com/highball-mpi/highball/abi/standard"
	"github.com/highball-mpi/highball/internal/attr"
	"github.com/highball-mpi/highball/internal/cpu"
	"github.com/highball-mpi/highball/internal/datatype"
	"github.com/highball-mpi/highball/internal/mpierr"
)

// A typeObject is a datatype with the state that only C has.
type typeObject struct {
	*datatype.Type
	predefined handle // 0 for a derived type
	name       atomic.Pointer[string]
	handle     handle
	attributes attr.Cache
	recipe

	committed  cpu.Flag
	dependents atomic.Int32 // one less than its holders, which are the program's handle and the types made from it
	original   *typeObject  // of a twin: the type that it stands for
}

var (
	datatypes = handles.Table[*typeObject]{Kind: handles.Datatype, IndexBits: handles.ObjectBits, Facts: &facts.Datatypes, Describe: typeFact}
	lentTypes = handles.NewLender(&datatypes)

	// predefinedTypes is indexed from MPI_DATATYPE_NULL. The ABI leaves gaps.
	predefinedTypes   [256]typeObject
	predefinedObjects = map[*datatype.Type]*typeObject{}
)

// foreignTypes are in the ABIs of MPICH and Open MPI. Their fronts give them handles that the standard ABI leaves unused.
var foreignTypes = map[handle]*datatype.Type{
	0x204: datatype.LowerMarker, 0x205: datatype.UpperMarker, 0x233: datatype.TwoComplex, 0x234: datatype.TwoDoubleComplex,
	0x235: datatype.Float16, 0x236: datatype.ShortFloat, 0x237: datatype.ShortFloatComplex, 0x23a: datatype.CxxShortFloatComplex,
}

func init() {
	byName := map[string]*datatype.Type{}
	for _, t := range datatype.AllPredefined() {
		byName[t.Name()] = t
	}
	for i := range predefinedTypes {
		h := MPI_DATATYPE_NULL + handle(i)
		if t := cmp.Or(byName[HandleName(h)], foreignTypes[h]); t != nil {
			predefinedTypes[i] = typeObject{Type: t, predefined: h, handle: h}
			predefinedTypes[i].committed.Store(true)
			predefinedObjects[t], *placeOfCommitted(h) = &predefinedTypes[i], committedType{h, t}
			facts.Datatypes.Publish(h, typeFact(&predefinedTypes[i]))
		}
	}
	// The standard has these as the names, and the others as their synonyms.
	findDatatype(MPI_LONG_LONG).name.Store(new("MPI_LONG_LONG_INT"))
	findDatatype(MPI_C_FLOAT_COMPLEX).name.Store(new("MPI_C_COMPLEX"))
}

// committedTypes lists, by the low bits of their handles, the predefined types and the first derived ones that are
// committed. Any count that a C int holds of one fits in the address space. As in a table of handles, the program's
// own synchronisation guards a place.
var committedTypes [2 * MPI_DATATYPE_NULL]committedType

type committedType struct {
	handle handle
	*datatype.Type
}

func placeOfCommitted(h handle) *committedType { return &committedTypes[h%handle(len(committedTypes))] }

// PeekCommitted finds one of committedTypes.
func PeekCommitted(h handle) (t *datatype.Type) {
	if listed := placeOfCommitted(h); listed.handle == h {
		t = listed.Type
	}
	return t
}

func peekPredefined(h handle) *datatype.Type {
	if i := h - MPI_DATATYPE_NULL; i < handle(len(predefinedTypes)) {
		return predefinedTypes[i].Type
	}
	return nil
}

func PeekDatatype(h handle) *typeObject {
	if peekPredefined(h) != nil {
		return &predefinedTypes[uint8(h)]
	}
	return datatypes.Peek(h)
}

func findDatatype(h handle) *typeObject {
	if t := PeekDatatype(h); t != nil {
		return t
	}
	return datatypes.Find(h)
}

func committedOrNil(h handle) *typeObject {
	if t := findDatatype(h); t != nil && t.committed.Load() {
		return t
	}
	return nil
}

func AsDatatype(name string, h handle) *typeObject {
	t := findDatatype(h)
	if t == nil {
		datatypes.Refuse(name, h)
	}
	return t
}

func AsCommitted(name string, h handle) *datatype.Type {
	t := AsDatatype(name, h)
	if !t.committed.Load() {
		arg.Refuse(mpierr.Type, "%s has not been committed: call MPI_Type_commit on it first", name)
	}
	return t.Type
}

// predefinedObject returns the object of a predefined type, and nil for nil.
func predefinedObject(t *datatype.Type) *typeObject { return predefinedObjects[t] }

func PutDatatype(to *handle, t *typeObject) {
	switch {
	case t == nil:
		*to = MPI_DATATYPE_NULL
	case t.predefined != 0:
		*to = t.predefined
	default:
		t.handle = datatypes.Add(t)
		if *to = t.handle; t.committed.Load() {
			t.listCommitted()
		}
	}
}

func MPI_Type_commit(h *handle) error {
	if t := AsDatatype("datatype", *h); !t.committed.Load() {
		if t.committed.Store(true); t.handle == *h { // and not one that a callback has borrowed
			t.listCommitted()
		}
	}
	return nil
}

// listCommitted takes the handles of the table's first page, whose places all come before the predefined ones.
func (t *typeObject) listCommitted() {
	if datatypes.Peek(t.handle) == t && t.Small() {
		*placeOfCommitted(t.handle) = committedType{t.handle, t.Type}
	}
}

func MPI_Type_free(h *handle) error {
	t := datatypes.Get("datatype", *h)
	if t.predefined != 0 {
		return mpierr.New(mpierr.Type, "datatype came from MPI_Type_create_f90, so it is predefined, and cannot be freed")
	}
	if err := t.attributes.Clear(*h); err != nil {
		return err
	}
	var freed garbage
	t.release(&freed)
	if datatypes.Peek(*h) == t {
		*placeOfCommitted(*h) = committedType{}
	}
	lentTypes.Remove(*h)
	*h = MPI_DATATYPE_NULL
	if freed.bytes > 0 {
		reclaim(freed.bytes, freed.largest)
	}
	return nil
}

// MPI 3.0 removed these three, but old programs still call them.
func MPI_Type_extent(t *typeObject) (int, error) { return t.Extent(), nil }

func MPI_Type_set_name(t *typeObject, name string) error {
	t.name.Store(&name)
	return nil
}

func MPI_Type_get_name(t *typeObject) (string, error) {
	if t == nil {
		return HandleName(MPI_DATATYPE_NULL), nil
	}
	if name := t.name.Load(); name != nil {
		return *name, nil
	}
	return t.Name(), nil
}

func MPI_Type_get_value_index(value, index *typeObject) (*typeObject, error) {
	return predefinedObject(datatype.ValueIndex(value.Type, index.Type)), nil
}

func MPI_Type_match_size(class, size int) (*typeObject, error) {
	var candidates []*datatype.Type
	switch class {
	case MPI_TYPECLASS_INTEGER:
		candidates = []*datatype.Type{datatype.Integer1, datatype.Integer2, datatype.Integer4, datatype.Integer8, datatype.Integer16}
	case MPI_TYPECLASS_REAL:
		candidates = []*datatype.Type{datatype.Real2, datatype.Real4, datatype.Real8, datatype.Real16}
	case MPI_TYPECLASS_COMPLEX:
		candidates = []*datatype.Type{datatype.Complex4, datatype.Complex8, datatype.Complex16, datatype.Complex32}
	default:
		return nil, mpierr.New(mpierr.Arg, "typeclass is %d, which is none of the MPI_TYPECLASS constants", class)
	}
	for _, t := range candidates {
		if t.Size() == size {
			return predefinedObject(t), nil
		}
	}
	return nil, mpierr.New(mpierr.Arg, "size is %d, and no type of that class has so many bytes", size)
}
