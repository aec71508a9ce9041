package datatype

import "math"

// A long list of blocks that follow no pattern gains nothing from being normalised block by block.
// Its layout is one table, whose offsets are the recipe's own displacements.

// addTable fills an empty builder with that table. If the list does not suit one, it does nothing
// and returns false. That includes every list with an error in it.
func (b *builder) addTable(r *recipe) bool {
	n := r.displacements.length
	if n < shortestTable {
		return false
	}
	t := &table{offsets: r.displacements, unit: r.unit()}
	element, count := r.members[0], 0 // the blocks hold count of element in all
	switch {
	case r.oneLength():
		count = r.numbers[1] * n
	case r.combiner == CombinerStruct:
		element = Byte
		t.starts, count = byteStarts(r)
	case r.lengths.wide:
		t.starts, count = runningSums(valuesOf[int](r.lengths))
	default:
		t.starts, count = runningSums(valuesOf[int32](r.lengths))
	}
	const small = 1 << 31 // products of two such numbers cannot overflow
	if uint(r.blockLength(0)|count|element.size|element.extent) >= small || count*element.size <= smallRecord {
		return false
	}

	var s survey
	if r.displacements.wide {
		s = surveyBlocks(valuesOf[int](t.offsets), t.unit, t.starts, count/n, element.extent)
	} else {
		s = surveyBlocks(valuesOf[int32](t.offsets), t.unit, t.starts, count/n, element.extent)
	}
	if s.overflow || s.joins > n*3/4 {
		return false
	}
	b.account(element, s.low, s.high, count)
	if r.combiner == CombinerStruct {
		b.accountMembers(r)
	}

	shape := repeated(&element.layout, 2, element.extent) // the same for any count above one
	if t.scale = element.size; r.oneLength() {
		shape, t.scale = repeated(&element.layout, count/n, element.extent), count/n*element.size
	}
	whole := span{offset: shape.offset, count: 1, size: b.size, inner: []span{{}}, table: t}
	if !shape.isRun() {
		whole.inner = append(whole.inner, shape.shape())
	}
	b.append(whole)
	b.footprint += 4 * len(t.starts)
	return true
}

// runningSums returns the sum of the lengths before each block and after the last, and that total.
// The total is 0 if some length is not positive, or is too long.
func runningSums[L Index](lengths []L) (sums []uint32, total int) {
	sums = make([]uint32, len(lengths)+1)
	for i, length := range lengths {
		if uint(length)-1 >= math.MaxInt32 {
			return nil, 0
		}
		total += int(length)
		sums[i+1] = uint32(total)
	}
	return sums, total
}

// byteStarts is runningSums for the bytes in a struct's blocks, which must all be plain bytes.
func byteStarts(r *recipe) (sums []uint32, total int) {
	sums = make([]uint32, len(r.members)+1)
	for i, member := range r.members {
		length := r.lengths.at(i)
		if uint(length)-1 >= math.MaxInt32 || total > math.MaxInt32 || !member.isBytes() {
			return nil, 0
		}
		total += length * member.size
		sums[i+1] = uint32(total)
	}
	return sums, total
}

// isBytes reports whether t has the layout and the bounds of a moderate number of bytes.
func (t *Type) isBytes() bool {
	return t.plain && t.lb == 0 && !t.stickyLow && !t.stickyHigh
}

// accountMembers corrects what was said of a struct's blocks when they were taken as bytes.
func (b *builder) accountMembers(r *recipe) {
	elements, align, uniform := 0, 0, r.members[0].uniform
	for i, member := range r.members {
		elements += r.lengths.at(i) * member.elements
		align = max(align, member.align)
		if member.uniform != uniform {
			uniform = nil
		}
	}
	b.elements, b.align, b.uniform = elements, align, uniform
}

// A survey is what one pass finds out about a list of blocks.
type survey struct {
	checked
	low, high int // the offsets of the lowest and the highest element
	joins     int // blocks that touch the one before, or repeat its length and its distance
}

// surveyBlocks takes the blocks' lengths from starts, or if that is nil gives all the same length.
func surveyBlocks[D Index](displacements []D, unit int, starts []uint32, length, extent int) (s survey) {
	low, high, joins := math.MaxInt, math.MinInt, 0
	var magnitudes, previous, step, reach int
	for i, d := range displacements {
		if starts != nil {
			length = int(starts[i+1] - starts[i])
		}
		offset := int(d) * unit
		distance, ownReach := offset-previous, length*extent
		if distance == reach || (distance-step)|(ownReach-reach) == 0 {
			joins++
		}
		low, high = min(low, offset), max(high, offset+ownReach)
		magnitudes |= int(d) ^ int(d)>>63
		previous, step, reach = offset, distance, ownReach
	}
	s.low, s.high, s.joins = low, high-extent, joins
	s.sum(s.product(s.sum(magnitudes, 1), unit), 1<<62) // for its test of overflow, with room for a block's length
	return s
}
