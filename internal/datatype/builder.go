package datatype

import (
	"math"
	"slices"
	"unsafe"
)

// checked is integer arithmetic that remembers an overflow, so that a formula needs one test.
type checked struct{ overflow bool }

func (c *checked) sum(a, b int) int {
	s := a + b
	c.overflow = c.overflow || (a^s)&(b^s) < 0
	return s
}

func (c *checked) difference(a, b int) int {
	d := a - b
	c.overflow = c.overflow || (a^b)&(a^d) < 0
	return d
}

func (c *checked) product(a, b int) int {
	p := a * b
	if a != int(int32(a)) || b != int(int32(b)) {
		c.overflow = c.overflow || a != 0 && (p/a != b || a == -1 && b == math.MinInt)
	}
	return p
}

// bounds is the lowest and the highest of some offsets.
type bounds struct {
	low, high int
	set       bool
}

func (b *bounds) include(low, high int) {
	if b.set {
		low, high = min(low, b.low), max(high, b.high)
	}
	*b = bounds{low, high, true}
}

// A builder makes a type from blocks of other types. Every constructor comes down to it.
type builder struct {
	checked
	only         span   // all that was added, for as long as that is one span and needs no list
	done, spans  []span // the list: those that have been made into tables, and the rest
	footprint    int    // of the tables
	size         int
	elements     int
	align        int
	uniform      *Type
	data         bounds // of the bytes themselves
	natural      bounds // of the members
	lower, upper bounds // of the members' sticky lower bounds, and of their upper ones
}

// add appends count consecutive elements of t, the first at offset.
func (b *builder) add(t *Type, offset, count int) { b.addStrided(t, offset, count, t.extent) }

// addStrided appends count elements of t, stride bytes apart, the first at offset.
func (b *builder) addStrided(t *Type, offset, count, stride int) {
	if count == 0 || t.size == 0 {
		if b.size == 0 {
			b.uniform = t.uniform // an empty type of numbers can still be reduced
		}
		if count == 0 || !t.stickyLow && !t.stickyHigh {
			return
		}
	}
	last := b.sum(offset, b.product(count-1, stride))
	if b.account(t, min(offset, last), max(offset, last), count); t.size > 0 && !b.overflow {
		s := repeated(&t.layout, count, stride)
		s.offset += offset
		b.append(s)
	}
}

// account notes all but the layout of count elements of t, the lowest and the highest at the given offsets.
func (b *builder) account(t *Type, low, high, count int) {
	lb, ub := b.sum(low, t.lb), b.sum(high, t.lb+t.extent)
	b.natural.include(lb, ub)
	if t.stickyLow {
		b.lower.include(lb, lb)
	}
	if t.stickyHigh {
		b.upper.include(ub, ub)
	}
	if t.size == 0 {
		return
	}
	b.data.include(b.sum(low, t.trueLB), b.sum(high, t.trueLB+t.trueExtent))
	if b.size == 0 {
		b.uniform = t.uniform
	} else if b.uniform != t.uniform {
		b.uniform = nil
	}
	b.size = b.sum(b.size, b.product(count, t.size))
	b.elements += count * t.elements
	b.align = max(b.align, t.align)
}

func (b *builder) append(s span) {
	if b.spans == nil {
		if b.only.count == 0 {
			b.only = s
			return
		}
		b.spans = spliceSpan(make([]span, 0, 4), b.only)
	}
	if b.done == nil {
		b.spans = spliceSpan(b.spans, s)
	} else { // in a long list, each block is to cost one entry
		b.spans = appendSpan(b.spans, s)
	}
	if last := len(b.spans) - 1; last >= longestTable {
		b.tabulate(b.spans[:last])
		b.spans = append(b.spans[:0], b.spans[last]) // it may yet grow
	}
}

func (b *builder) tabulate(spans []span) {
	var footprint int
	b.done, footprint = appendTable(b.done, spans)
	b.footprint += footprint
}

// layout returns one span for all that was added.
func (b *builder) layout() span {
	list := b.spans
	if list == nil {
		return b.only
	}
	if b.done != nil || len(list) >= shortestTable {
		b.tabulate(list)
		list = b.done
	}
	start := 0
	for i := range list {
		list[i].start = start
		start += list[i].bytes()
	}
	if len(list) == 1 {
		return list[0]
	}
	b.footprint += cap(list) * int(unsafe.Sizeof(list[0]))
	return span{count: 1, size: b.size, inner: slices.Clip(list)}
}

// resize overrides the bounds of all that was added.
func (b *builder) resize(lb, extent int) {
	ub := b.sum(lb, extent)
	b.lower, b.upper = bounds{lb, lb, true}, bounds{ub, ub, true}
}

// build returns the type so far, and empties b for a type that holds it. After an overflow,
// which b goes on remembering, the type is good for nothing else.
func (b *builder) build() *Type {
	t := new(Type)
	b.fill(t)
	*b = builder{checked: b.checked}
	return t
}

// fill gives t the size, the bounds and the layout of all that was added.
func (b *builder) fill(t *Type) {
	t.size, t.elements, t.align, t.uniform = b.size, b.elements, b.align, b.uniform
	t.stickyLow, t.stickyHigh, t.lb = b.lower.set, b.upper.set, b.natural.low
	t.trueLB, t.trueExtent = b.data.low, b.difference(b.data.high, b.data.low)
	if t.stickyLow {
		t.lb = b.lower.low
	}
	if t.stickyHigh {
		t.extent = b.difference(b.upper.high, t.lb)
	} else if b.natural.set {
		// The standard's epsilon: the next element must be aligned as this one is.
		t.extent = b.difference(b.natural.high, t.lb)
		padding := -t.extent & (max(t.align, 1) - 1)
		t.extent = b.sum(t.extent, padding)
		b.sum(t.lb, t.extent)
	}
	t.layout[0] = b.layout()
	t.listBytes = b.footprint
	t.oneRun = t.size == 0 || t.layout[0].isRun()
	t.dense = t.size == 0 || t.oneRun && t.extent == t.size
	t.plain = t.dense && t.trueLB == 0 && uint(t.size)-1 < math.MaxInt32
}
