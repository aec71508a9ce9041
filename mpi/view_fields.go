package mpi

import (
	"reflect"
	"slices"

	"github.com/highball-mpi/highball/internal/datatype"
	"github.com/highball-mpi/highball/internal/mpierr"
)

// Fields returns the view of the named fields of every struct in data. An element of the message
// is those fields of one struct, in the order of names and with no padding between them.
// The other fields may be of any type, and hold pointers.
func Fields[T any](data []T, names ...string) View {
	t, err := datatypeOfFields(reflect.TypeFor[T](), names)
	if err != nil {
		return View{err: err}
	}
	return View{buf: bufferAs(data, t), elementSize: t.Size()}
}

func datatypeOfFields(goType reflect.Type, names []string) (*datatype.Type, error) {
	if goType.Kind() != reflect.Struct || len(names) == 0 {
		return nil, mpierr.New(mpierr.Arg, "a view of fields needs a struct and at least one name, but has a %v and %d", goType, len(names))
	}
	offsets, types := make([]int, len(names)), make([]*datatype.Type, len(names))
	for i, name := range names {
		fieldType, offset := findField(goType, name)
		if fieldType == nil {
			return nil, mpierr.New(mpierr.Arg, "a %v holds no field named %q", goType, name)
		}
		if slices.Contains(names[:i], name) {
			return nil, mpierr.New(mpierr.Arg, "field %q is named twice", name)
		}
		if offsets[i], types[i] = offset, datatypeOf(fieldType); types[i] == nil {
			return nil, mpierr.New(mpierr.Type, "field %q is a %v, which is empty or holds a pointer: use package mpigob", name, fieldType)
		}
	}
	fields, err := datatype.Struct(slices.Repeat([]int{1}, len(names)), offsets, types)
	if err != nil {
		return nil, err
	}
	if fields.Size() > maxElementSize {
		return nil, mpierr.New(mpierr.Type, "an element must have 1 to %d bytes, and these fields have %d", maxElementSize, fields.Size())
	}
	return datatype.Resized(fields, 0, int(goType.Size()))
}

// findField returns a nil type unless the field lies within the struct, or within one that it embeds by value.
func findField(goType reflect.Type, name string) (_ reflect.Type, offset int) {
	field, found := goType.FieldByName(name)
	if !found {
		return nil, 0
	}
	for _, i := range field.Index {
		if goType.Kind() != reflect.Struct {
			return nil, 0
		}
		step := goType.Field(i)
		goType, offset = step.Type, offset+int(step.Offset)
	}
	return goType, offset
}
