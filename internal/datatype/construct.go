package datatype

import "github.com/highball-mpi/highball/internal/mpierr"

// regular makes a type that a few numbers describe.
func regular(combiner Combiner, old *Type, numbers ...int) (*Type, error) {
	r := recipe{combiner: combiner, numbers: numbers, members: []*Type{old}}
	return r.make()
}

// Contiguous returns the type of count consecutive elements of old.
func Contiguous(count int, old *Type) (*Type, error) { return regular(CombinerContiguous, old, count) }

// Vector returns the type of count blocks of length elements, stride elements apart.
func Vector(count, length, stride int, old *Type) (*Type, error) {
	return regular(CombinerVector, old, count, length, stride)
}

// Hvector is Vector with the stride in bytes.
func Hvector(count, length, stride int, old *Type) (*Type, error) {
	return regular(CombinerHvector, old, count, length, stride)
}

func (b *builder) vector(count, length, stride, unit int, old *Type) error {
	if err := checkBlocks(count, length); err != nil {
		return err
	}
	block, step := old, 0
	if length != 1 && count > 0 {
		b.add(old, 0, length)
		block = b.build()
	}
	if count > 1 {
		step = b.product(stride, unit)
	}
	b.addStrided(block, 0, count, step)
	return nil
}

// Indexed returns the type of blocks of the given lengths, at displacements counted in elements.
func Indexed[L, D Index](lengths []L, displacements []D, old *Type) (*Type, error) {
	return indexed(CombinerIndexed, listOf(lengths), listOf(displacements), old)
}

// Hindexed is Indexed with the displacements in bytes.
func Hindexed[L, D Index](lengths []L, displacements []D, old *Type) (*Type, error) {
	return indexed(CombinerHindexed, listOf(lengths), listOf(displacements), old)
}

// Struct is Hindexed with a type for each block. Like every type without sticky bounds,
// it has an extent that is a multiple of its members' strictest alignment, as a C struct does.
func Struct[L, D Index](lengths []L, displacements []D, types []*Type) (*Type, error) {
	if len(types) != len(lengths) {
		return nil, mpierr.New(mpierr.Arg, "%d block lengths, but %d datatypes", len(lengths), len(types))
	}
	return indexed(CombinerStruct, listOf(lengths), listOf(displacements), types...)
}

func indexed(combiner Combiner, lengths, displacements list, members ...*Type) (*Type, error) {
	if lengths.length != displacements.length {
		return nil, mpierr.New(mpierr.Arg, "%d block lengths, but %d displacements", lengths.length, displacements.length)
	}
	r := recipe{combiner, []int{lengths.length}, lengths, displacements, members}
	return r.make()
}

// IndexedBlock is Indexed with one length for all blocks.
func IndexedBlock[D Index](length int, displacements []D, old *Type) (*Type, error) {
	return indexedBlock(CombinerIndexedBlock, length, listOf(displacements), old)
}

// HindexedBlock is IndexedBlock with the displacements in bytes.
func HindexedBlock[D Index](length int, displacements []D, old *Type) (*Type, error) {
	return indexedBlock(CombinerHindexedBlock, length, listOf(displacements), old)
}

func indexedBlock(combiner Combiner, length int, displacements list, old *Type) (*Type, error) {
	if err := checkBlocks(displacements.length, length); err != nil {
		return nil, err
	}
	r := recipe{combiner, []int{displacements.length, length}, list{}, displacements, []*Type{old}}
	return r.make()
}

// blocks adds the blocks of a recipe that lists them.
func (b *builder) blocks(r *recipe) error {
	if b.addTable(r) {
		return nil
	}
	var member *Type
	if r.combiner != CombinerStruct {
		member = r.members[0]
		b.uniform = member.uniform
	}
	for i := range r.displacements.length {
		length := r.blockLength(i)
		if length < 0 {
			return mpierr.New(mpierr.Arg, "length %d of block %d is negative", length, i)
		}
		if r.combiner == CombinerStruct {
			member = r.members[i]
		}
		b.add(member, b.product(r.displacements.at(i), r.unit()), length)
	}
	return nil
}

// Resized returns old with new bounds. They are sticky: a type built from
// resized and plain members takes its bounds from the resized ones alone.
func Resized(old *Type, lowerBound, extent int) (*Type, error) {
	return regular(CombinerResized, old, lowerBound, extent)
}

// Dup returns a derived type that describes the same memory as old.
func Dup(old *Type) (*Type, error) { return regular(CombinerDup, old) }

func errNull() error { return mpierr.New(mpierr.Type, "the datatype is null") }

func checkBlocks(count, length int) error {
	switch {
	case count < 0:
		return mpierr.New(mpierr.Count, "count %d is negative", count)
	case length < 0:
		return mpierr.New(mpierr.Arg, "block length %d is negative", length)
	}
	return nil
}
