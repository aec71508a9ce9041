package datatype

import (
	"slices"
	"unsafe"

	"github.com/highball-mpi/highball/internal/mpierr"
)

// A recipe is a call of a constructor. Its numbers, lengths and displacements, one after another,
// are in the order of the C prototype.
type recipe struct {
	combiner               Combiner
	numbers                []int
	lengths, displacements list // of the constructors that take one for each block
	members                []*Type
}

// make returns the type that r describes. It keeps none of r's memory, which may be the program's.
func (r *recipe) make() (*Type, error) {
	slot := recentSlot(r)
	if t := slot.Load(); t != nil && t.equal(r) {
		return t, nil
	}
	t, err := r.makeAnew()
	if err == nil && t.retained <= mostRetained {
		t.slot = slot
		slot.Store(t)
	}
	return t, err
}

func (r *recipe) makeAnew() (*Type, error) {
	for i, member := range r.members {
		if member == nil && r.combiner == CombinerStruct {
			return nil, mpierr.New(mpierr.Type, "the datatype of block %d is null", i)
		} else if member == nil {
			return nil, errNull()
		}
	}
	t := r.newType()
	var b builder
	if err := b.follow(&t.recipe); err != nil {
		return nil, err
	}
	if b.fill(t); b.overflow {
		return nil, mpierr.New(mpierr.Count, "the size or the bounds of this %v type do not fit in 64 bits", t.combiner)
	}
	t.retained = t.Footprint()
	for _, member := range t.members {
		t.retained = min(t.retained+member.retained, mostRetained+1)
	}
	return t, nil
}

// newType returns a type that has only a copy of r. For most recipes that is one allocation.
func (r *recipe) newType() *Type {
	whole := new(struct {
		Type
		numberRoom [3]int
		memberRoom [1]*Type
	})
	whole.recipe = recipe{
		combiner: r.combiner,
		numbers:  append(whole.numberRoom[:0], r.numbers...),
		lengths:  r.lengths.clone(), displacements: r.displacements.clone(),
		members: append(whole.memberRoom[:0], r.members...),
	}
	return &whole.Type
}

// follow fills an empty builder from a recipe, which the layout may go on pointing to.
func (b *builder) follow(r *recipe) error {
	switch n := r.numbers; r.combiner {
	case CombinerDup:
		b.add(r.members[0], 0, 1)
	case CombinerResized:
		b.add(r.members[0], 0, 1)
		b.resize(n[0], n[1])
	case CombinerContiguous:
		return b.vector(n[0], 1, 1, r.members[0].extent, r.members[0])
	case CombinerVector, CombinerHvector:
		return b.vector(n[0], n[1], n[2], r.unit(), r.members[0])
	case CombinerSubarray:
		return b.subarray(n, r.members[0])
	case CombinerDarray:
		return b.darray(n, r.members[0])
	default:
		return b.blocks(r)
	}
	return nil
}

// unit returns the bytes in one step of the strides and displacements.
func (r *recipe) unit() int {
	if c := r.combiner; c == CombinerVector || c == CombinerIndexed || c == CombinerIndexedBlock {
		return r.members[0].extent
	}
	return 1
}

// oneLength reports whether all blocks have the same length, so that there is no list of them.
func (r *recipe) oneLength() bool {
	return r.combiner == CombinerIndexedBlock || r.combiner == CombinerHindexedBlock
}

// blockLength returns how many elements the i-th block of a list or a pair holds.
func (r *recipe) blockLength(i int) int {
	switch {
	case r.combiner == CombinerNamed:
		return 1
	case r.oneLength():
		return r.numbers[1]
	}
	return r.lengths.at(i)
}

func (r *recipe) equal(other *recipe) bool {
	return r.combiner == other.combiner && slices.Equal(r.numbers, other.numbers) && slices.Equal(r.members, other.members) &&
		r.lengths.equal(other.lengths) && r.displacements.equal(other.displacements)
}

func (r *recipe) footprint() int {
	return (len(r.numbers)+len(r.members))*int(unsafe.Sizeof(r)) + len(r.lengths.bytes()) + len(r.displacements.bytes())
}
