package datatype

import "github.com/highball-mpi/highball/internal/mpierr"

// An Index is an element of a list with a number for each block. Such lists may be long, so
// constructors take them as the program has them.
type Index interface{ int | int32 | int64 }

// Contiguous returns the type of count consecutive elements of old.
func Contiguous(count int, old *Type) (*Type, error) {
	if err := checkBlocks(count, 0, old); err != nil {
		return nil, err
	}
	var b builder
	b.add(old, 0, count)
	return b.finish(CombinerContiguous, []int{count}, old)
}

// Vector returns the type of count blocks of length elements, stride elements apart.
func Vector(count, length, stride int, old *Type) (*Type, error) {
	return vector(CombinerVector, count, length, stride, old)
}

// Hvector is Vector with the stride in bytes.
func Hvector(count, length, stride int, old *Type) (*Type, error) {
	return vector(CombinerHvector, count, length, stride, old)
}

func vector(combiner Combiner, count, length, stride int, old *Type) (*Type, error) {
	if err := checkBlocks(count, length, old); err != nil {
		return nil, err
	}
	var b builder
	block, step := old, 0
	if length != 1 && count > 0 {
		b.add(old, 0, length)
		block = b.build()
	}
	if count > 1 {
		step = b.product(stride, combiner.unit(old))
	}
	b.addStrided(block, 0, count, step)
	return b.finish(combiner, []int{count, length, stride}, old)
}

// Indexed returns the type of blocks of the given lengths, at displacements counted in elements.
func Indexed[L, D Index](lengths []L, displacements []D, old *Type) (*Type, error) {
	return indexed(CombinerIndexed, lengths, displacements, old)
}

// Hindexed is Indexed with the displacements in bytes.
func Hindexed[L, D Index](lengths []L, displacements []D, old *Type) (*Type, error) {
	return indexed(CombinerHindexed, lengths, displacements, old)
}

func indexed[L, D Index](combiner Combiner, lengths []L, displacements []D, old *Type) (*Type, error) {
	if old == nil {
		return nil, errNull()
	}
	if err := checkLengths(lengths, displacements); err != nil {
		return nil, err
	}
	b := builder{uniform: old.uniform}
	for i, length := range lengths {
		b.add(old, b.product(int(displacements[i]), combiner.unit(old)), int(length))
	}
	return b.finish(combiner, blockArguments(len(lengths), lengths, displacements), old)
}

// IndexedBlock is Indexed with one length for all blocks.
func IndexedBlock[D Index](length int, displacements []D, old *Type) (*Type, error) {
	return indexedBlock(CombinerIndexedBlock, length, displacements, old)
}

// HindexedBlock is IndexedBlock with the displacements in bytes.
func HindexedBlock[D Index](length int, displacements []D, old *Type) (*Type, error) {
	return indexedBlock(CombinerHindexedBlock, length, displacements, old)
}

func indexedBlock[D Index](combiner Combiner, length int, displacements []D, old *Type) (*Type, error) {
	if err := checkBlocks(len(displacements), length, old); err != nil {
		return nil, err
	}
	b := builder{uniform: old.uniform}
	for _, displacement := range displacements {
		b.add(old, b.product(int(displacement), combiner.unit(old)), length)
	}
	return b.finish(combiner, blockArguments(len(displacements), []int{length}, displacements), old)
}

// Struct is Hindexed with a type for each block. Like every type without sticky bounds,
// it has an extent that is a multiple of its members' strictest alignment, as a C struct does.
// It keeps types, which the caller must not change.
func Struct[L, D Index](lengths []L, displacements []D, types []*Type) (*Type, error) {
	if err := checkLengths(lengths, displacements); err != nil {
		return nil, err
	}
	if len(types) != len(lengths) {
		return nil, mpierr.New(mpierr.Arg, "%d block lengths, but %d datatypes", len(lengths), len(types))
	}
	var b builder
	for i, member := range types {
		if member == nil {
			return nil, mpierr.New(mpierr.Type, "the datatype of block %d is null", i)
		}
		b.add(member, int(displacements[i]), int(lengths[i]))
	}
	return b.finish(CombinerStruct, blockArguments(len(lengths), lengths, displacements), types...)
}

func blockArguments[L, D Index](count int, lengths []L, displacements []D) []int {
	args := append(make([]int, 0, 1+len(lengths)+len(displacements)), count)
	return AppendIntegers(AppendIntegers(args, lengths), displacements)
}

// AppendIntegers appends values to a list of int.
func AppendIntegers[T Index](to []int, values []T) []int {
	for _, value := range values {
		to = append(to, int(value))
	}
	return to
}

// Resized returns old with new bounds. They are sticky: a type built from
// resized and plain members takes its bounds from the resized ones alone.
func Resized(old *Type, lowerBound, extent int) (*Type, error) {
	if old == nil {
		return nil, errNull()
	}
	var b builder
	b.add(old, 0, 1)
	b.resize(lowerBound, extent)
	return b.finish(CombinerResized, []int{lowerBound, extent}, old)
}

// Dup returns a derived type that describes the same memory as old.
func Dup(old *Type) (*Type, error) {
	if old == nil {
		return nil, errNull()
	}
	var b builder
	b.add(old, 0, 1)
	return b.finish(CombinerDup, nil, old)
}

func errNull() error { return mpierr.New(mpierr.Type, "the datatype is null") }

func checkBlocks(count, length int, old *Type) error {
	switch {
	case count < 0:
		return mpierr.New(mpierr.Count, "count %d is negative", count)
	case length < 0:
		return mpierr.New(mpierr.Arg, "block length %d is negative", length)
	case old == nil:
		return errNull()
	}
	return nil
}

func checkLengths[L, D Index](lengths []L, displacements []D) error {
	if len(lengths) != len(displacements) {
		return mpierr.New(mpierr.Arg, "%d block lengths, but %d displacements", len(lengths), len(displacements))
	}
	for i, length := range lengths {
		if length < 0 {
			return mpierr.New(mpierr.Arg, "length %d of block %d is negative", length, i)
		}
	}
	return nil
}
