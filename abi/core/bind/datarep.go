package bind

import (
	"math"
	"sync"

	"github.com/highball-mpi/highball/abi/core/program"
	. "github.com/highball-mpi/highball/abi/standard"
	"github.com/highball-mpi/highball/internal/datatype"
	"github.com/highball-mpi/highball/internal/file"
	"github.com/highball-mpi/highball/internal/mpierr"
)

// datareps holds the program's own representations by name.
var datareps sync.Map

func findDatarep(name string) (*file.Representation, error) {
	if form := file.Predefined(name); form != nil {
		return form, nil
	}
	if form, found := datareps.Load(name); found {
		return form.(*file.Representation), nil
	}
	return nil, mpierr.New(mpierr.UnsupportedDatarep, "datarep is %q, which is not native, internal, external32 or a registered one", name)
}

func MPI_Register_datarep(name string, read, write, extent program.Callback, state address) error {
	if name == "" || len(name) >= MPI_MAX_DATAREP_STRING {
		return mpierr.New(mpierr.Arg, "datarep has %d bytes, but must have 1 to %d", len(name), MPI_MAX_DATAREP_STRING-1)
	}
	d := datarep{name, state}
	form := &file.Representation{Name: name, User: true, Size: d.sizer(extent), Read: d.converter("read", read), Write: d.converter("write", write)}
	if file.Predefined(name) == nil {
		if _, taken := datareps.LoadOrStore(name, form); !taken {
			return nil
		}
	}
	return mpierr.New(mpierr.DupDatarep, "there already is a data representation %q", name)
}

// A datarep makes the program's callbacks into the functions of a representation.
type datarep struct {
	name  string
	state address
}

func (d datarep) failure(function string, code int) error {
	if code == MPI_SUCCESS {
		return nil
	}
	return mpierr.New(mpierr.Conversion, "the %s function of data representation %q returned %d", function, d.name, code)
}

func (d datarep) sizer(function program.Callback) func(*datatype.Type) (int, error) {
	return func(basic *datatype.Type) (int, error) {
		extent, code := function.FileExtent(predefinedObject(basic).handle, d.state)
		if code == MPI_SUCCESS && extent == MPI_UNDEFINED {
			return 0, mpierr.New(mpierr.ValueTooLarge, "the extent of %v in data representation %q is MPI_UNDEFINED", basic, d.name)
		}
		return extent, d.failure("extent", code)
	}
}

// converter returns nil for MPI_CONVERSION_FN_NULL.
func (d datarep) converter(direction string, function program.Callback) func(file.Piece) error {
	if function == nil || isPredefined(function) {
		return nil
	}
	return func(p file.Piece) error {
		if p.Count > math.MaxInt32 && !function.Large() {
			return mpierr.New(mpierr.ValueTooLarge, "%d elements are too many for the %s function of data representation %q", p.Count, direction, d.name)
		}
		// The program may have freed its handle, and the standard asks only for an equivalent type.
		t := equivalentObject(p.Memory.Type, map[*datatype.Type]*typeObject{})
		if t.predefined == 0 {
			t.handle = lentTypes.Borrow(t, MPI_DATATYPE_NULL)
			defer lentTypes.GiveBack(t)
		}
		return d.failure(direction, function.Convert(p.Memory.Start(), t.handle, p.Count, p.File, p.First, d.state))
	}
}

// equivalentObject returns a committed type that decodes as t does.
func equivalentObject(t *datatype.Type, known map[*datatype.Type]*typeObject) *typeObject {
	if t.Predefined() {
		return predefinedObject(t)
	}
	if known[t] == nil {
		object, contents := &typeObject{Type: t}, t.Contents(false)
		object.committed.Store(true)
		for _, n := range contents.Integers {
			object.large = object.large || n != int(int32(n))
		}
		for _, member := range contents.Types {
			object.members = append(object.members, equivalentObject(member, known))
		}
		known[t] = object
	}
	return known[t]
}
