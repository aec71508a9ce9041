package datatype

import "slices"

// Represented returns t as it lies in a file where each basic type takes sizeOf bytes, with no
// alignment. Displacements that were given in elements scale; those given in bytes stay.
func (t *Type) Represented(sizeOf func(basic *Type) (int, error)) (*Type, error) {
	return t.represented(sizeOf, map[*Type]*Type{})
}

func (t *Type) represented(sizeOf func(*Type) (int, error), known map[*Type]*Type) (r *Type, err error) {
	if r := known[t]; r != nil {
		return r, nil
	}
	members := make([]*Type, len(t.members))
	for i, member := range t.members {
		if members[i], err = member.represented(sizeOf, known); err != nil {
			return nil, err
		}
	}
	switch {
	case len(members) > 0:
		r, err = t.remade(members)
	case t.size == 0: // a marker, or a struct of nothing
		r = t
	default:
		var size int
		size, err = sizeOf(t)
		r = scalar(t.name, size, Opaque, Uncategorized)
		r.align = 1
	}
	known[t] = r
	return r, err
}

// remade repeats t's constructor with other members.
func (t *Type) remade(members []*Type) (*Type, error) {
	if t.Predefined() { // a pair
		return Struct([]int{1, 1}, []int{0, members[0].size}, members)
	}
	r := t.recipe
	r.members = members
	return r.makeAnew()
}

// VisitBasics gives visit the runs of one basic type in count elements of t, from position from
// of their packed stream on, until it returns false. It reports whether it came to the end.
func (t *Type) VisitBasics(count, from int, visit func(basic *Type, count int) bool) bool {
	switch {
	case from >= count*t.size:
		return true
	case len(t.members) == 0:
		return visit(t, count-from/t.size)
	case t.uniform != nil && t.uniform != t:
		return t.uniform.VisitBasics(count*t.size/t.uniform.size, from, visit)
	}
	count, from = count-from/t.size, from%t.size
	for range count {
		for i, member := range t.members {
			n := t.countOf(i)
			if !member.VisitBasics(n, from, visit) {
				return false
			}
			from = max(from-n*member.size, 0)
		}
	}
	return true
}

// EncodeExternal fills external with the external32 form of b's stream from position from on.
// Both ends must lie between basic elements.
func (b Buffer) EncodeExternal(external []byte, from int) error {
	return b.convertExternal(external, from, func(basic *Type, native, external []byte, from int) error {
		b.Pack(native, from)
		return basic.encode(external, native)
	})
}

// DecodeExternal is the reverse of EncodeExternal.
func (b Buffer) DecodeExternal(external []byte, from int) error {
	return b.convertExternal(external, from, func(basic *Type, native, external []byte, from int) error {
		basic.decode(native, external)
		b.Unpack(native, from)
		return nil
	})
}

// convertExternal pairs each piece of external with scratch space for the same values in b's own stream.
func (b Buffer) convertExternal(external []byte, from int, convert func(basic *Type, native, external []byte, from int) error) (err error) {
	const pieceSize = 4096
	var scratch []byte
	b.Type.VisitBasics(b.Count, from, func(basic *Type, count int) bool {
		width := basic.externalSize()
		for count = min(count, len(external)/width); count > 0 && err == nil; {
			n := min(count, max(1, pieceSize/basic.size))
			here, there := n*basic.size, n*width
			scratch = slices.Grow(scratch[:0], here)[:here]
			err = convert(basic, scratch, external[:there], from)
			count, external, from = count-n, external[there:], from+here
		}
		return err == nil && len(external) > 0
	})
	return err
}
