package bind

import (
	"github.com/highball-mpi/highball/abi/core/arg"
	. "github.com/highball-mpi/highball/abi/standard"
	"github.com/highball-mpi/highball/internal/datatype"
)

// derive wraps what a constructor made of t.
func (t *typeObject) derive(made *datatype.Type, err error) (*typeObject, error) {
	if err != nil {
		return nil, err
	}
	t.hold()
	return &typeObject{Type: made, recipe: recipe{old: t}}, nil
}

func MPI_Type_contiguous(count int, old *typeObject) (*typeObject, error) {
	return old.derive(datatype.Contiguous(count, old.Type))
}

func MPI_Type_vector(count, length, stride int, old *typeObject) (*typeObject, error) {
	return old.derive(datatype.Vector(count, length, stride, old.Type))
}

func MPI_Type_create_hvector(count, length, stride int, old *typeObject) (*typeObject, error) {
	return old.derive(datatype.Hvector(count, length, stride, old.Type))
}

func MPI_Type_indexed[L, D arg.Integer](lengths []L, displacements []D, old *typeObject) (*typeObject, error) {
	return old.derive(datatype.Indexed(lengths, displacements, old.Type))
}

func MPI_Type_create_hindexed[L, D arg.Integer](lengths []L, displacements []D, old *typeObject) (*typeObject, error) {
	return old.derive(datatype.Hindexed(lengths, displacements, old.Type))
}

func MPI_Type_create_indexed_block[D arg.Integer](length int, displacements []D, old *typeObject) (*typeObject, error) {
	return old.derive(datatype.IndexedBlock(length, displacements, old.Type))
}

func MPI_Type_create_hindexed_block[D arg.Integer](length int, displacements []D, old *typeObject) (*typeObject, error) {
	return old.derive(datatype.HindexedBlock(length, displacements, old.Type))
}

func MPI_Type_create_struct[L, D arg.Integer](lengths []L, displacements []D, array []handle) (*typeObject, error) {
	types := make([]*datatype.Type, len(array))
	var members []*typeObject
	for i, h := range array {
		if types[i] = peekPredefined(h); types[i] != nil {
			continue
		}
		if members == nil {
			members = make([]*typeObject, len(array))
		}
		if members[i] = datatypes.Find(h); members[i] == nil {
			datatypes.Refuse(arg.Element("array_of_types", i), h)
		}
		types[i] = members[i].Type
	}
	t, err := datatype.Struct(lengths, displacements, types)
	if err != nil {
		return nil, err
	}
	for _, member := range members {
		member.hold()
	}
	return &typeObject{Type: t, recipe: recipe{members: members}}, nil
}

func MPI_Type_create_subarray(sizes, subsizes, starts []int, order int, old *typeObject) (*typeObject, error) {
	return old.derive(datatype.Subarray(sizes, subsizes, starts, datatype.Order(order), old.Type))
}

func MPI_Type_create_darray(size, rank int, sizes, distribs, dargs, grid []int, order int, old *typeObject) (*typeObject, error) {
	distributions := make([]datatype.Distribution, len(distribs))
	for i, d := range distribs {
		distributions[i] = datatype.Distribution(d)
	}
	return old.derive(datatype.Darray(size, rank, sizes, distributions, dargs, grid, datatype.Order(order), old.Type))
}

func MPI_Type_create_resized(old *typeObject, lowerBound, extent int) (*typeObject, error) {
	return old.derive(datatype.Resized(old.Type, lowerBound, extent))
}

func MPI_Type_dup(old *typeObject) (*typeObject, error) {
	t, err := old.derive(datatype.Dup(old.Type))
	if err != nil {
		return nil, err
	}
	t.committed.Store(old.committed.Load())
	if err := old.attributes.CopyTo(&t.attributes, old.handle); err != nil {
		t.attributes.Discard(lentTypes.Borrow(t, MPI_DATATYPE_NULL))
		lentTypes.GiveBack(t)
		return nil, err
	}
	return t, nil
}
