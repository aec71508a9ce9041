package datatype

import (
	"fmt"
	"math/rand/v2"
	"slices"
)

// A model is a datatype as the standard writes it: a list of every basic element.
type model struct {
	entries []entry
	lb, ub  int
	align   int
	sticky  bool
	recipe  string
}

type entry struct{ offset, size int }

func (m model) extent() int { return m.ub - m.lb }

// A placed model is one member of a larger one.
type placed struct {
	model
	at int
}

func (m model) block(at, count int) (members []placed) {
	for i := range count {
		members = append(members, placed{m, at + i*m.extent()})
	}
	return members
}

func combine(members []placed) model {
	m := model{align: 1, sticky: slices.ContainsFunc(members, func(p placed) bool { return p.sticky })}
	var lows, highs []int
	for _, p := range members {
		for _, e := range p.entries {
			m.entries = append(m.entries, entry{p.at + e.offset, e.size})
			m.align = max(m.align, p.align)
		}
		if p.sticky || !m.sticky && len(p.entries) > 0 {
			lows, highs = append(lows, p.at+p.lb), append(highs, p.at+p.ub)
		}
	}
	if lows != nil {
		m.lb, m.ub = slices.Min(lows), slices.Max(highs)
	}
	for !m.sticky && m.extent()%m.align != 0 {
		m.ub++
	}
	return m
}

func (m model) resized(lb, extent int) model {
	m.lb, m.ub, m.sticky = lb, lb+extent, true
	return m
}

// array returns the elements of an array of m whose every index is kept.
func (m model) array(sizes []int, order Order, keep func(dimension, index int) bool) model {
	total := 1
	for _, size := range sizes {
		total *= size
	}
	var members []placed
	for linear := range total {
		rest, kept := linear, true
		for d := range sizes {
			if order == OrderC {
				d = len(sizes) - 1 - d
			}
			kept = kept && keep(d, rest%sizes[d])
			rest /= sizes[d]
		}
		if kept {
			members = append(members, placed{m, linear * m.extent()})
		}
	}
	return combine(members).resized(0, total*m.extent())
}

// offsets returns where each byte of the packed stream of count elements lies.
func (m model) offsets(count int) (offsets []int) {
	for _, e := range combine(m.block(0, count)).entries {
		for i := range e.size {
			offsets = append(offsets, e.offset+i)
		}
	}
	return offsets
}

func must(t *Type, err error) *Type {
	if err != nil {
		panic(err)
	}
	return t
}

type chooser struct{ *rand.Rand }

func seeded(seed int) chooser { return chooser{rand.New(rand.NewPCG(uint64(seed), 0))} }

func (c chooser) between(low, high int) int { return low + c.IntN(high-low+1) }

func (c chooser) list(n, low, high int) []int {
	list := make([]int, n)
	for i := range list {
		list[i] = c.between(low, high)
	}
	return list
}

func (c chooser) leaf() (*Type, model) {
	leaves := []struct {
		t             *Type
		extent, align int
		entries       []entry
	}{
		{Byte, 1, 1, []entry{{0, 1}}},
		{Short, 2, 2, []entry{{0, 2}}},
		{Int, 4, 4, []entry{{0, 4}}},
		{Float64, 8, 8, []entry{{0, 8}}},
		{Complex128, 16, 8, []entry{{0, 16}}},
		{ShortInt, 8, 4, []entry{{0, 2}, {4, 4}}},
		{DoubleInt, 16, 8, []entry{{0, 8}, {8, 4}}},
		{LongDoubleInt, 32, 16, []entry{{0, 16}, {16, 4}}},
	}
	leaf := leaves[c.IntN(len(leaves))]
	return leaf.t, model{entries: leaf.entries, ub: leaf.extent, align: leaf.align, recipe: leaf.t.Name()}
}

// pick makes a random type, and its model by the standard's definitions.
func (c chooser) pick(depth int) (*Type, model) {
	if depth == 0 {
		return c.leaf()
	}
	old, inner := c.pick(depth - 1)
	t, m := c.derive(old, inner, depth)
	m.recipe = fmt.Sprintf("%v%v(%s%s)", t.Combiner(), t.arguments(), inner.recipe, m.recipe)
	return t, m
}

func (c chooser) derive(old *Type, inner model, depth int) (*Type, model) {
	n, length := c.between(0, 5), c.between(0, 3)
	if depth == 1 && c.IntN(4) == 0 {
		n = c.between(10, 20) // longer than any list that is spliced into its parent
	}
	lengths, steps, bytes := c.list(n, 0, 3), c.list(n, -6, 12), c.list(n, -60, 120)
	blocks := func(at func(i int) (offset, length int)) model {
		var members []placed
		for i := range n {
			members = append(members, inner.block(at(i))...)
		}
		return combine(members)
	}
	extent, stride, byteStride := inner.extent(), c.between(-4, 5), c.between(-40, 60)
	switch c.IntN(12) {
	case 0:
		return must(Contiguous(n, old)), combine(inner.block(0, n))
	case 1:
		return must(Vector(n, length, stride, old)), blocks(func(i int) (int, int) { return i * stride * extent, length })
	case 2:
		return must(Hvector(n, length, byteStride, old)), blocks(func(i int) (int, int) { return i * byteStride, length })
	case 3:
		return must(Indexed(lengths, steps, old)), blocks(func(i int) (int, int) { return steps[i] * extent, lengths[i] })
	case 4:
		return must(Hindexed(lengths, bytes, old)), blocks(func(i int) (int, int) { return bytes[i], lengths[i] })
	case 5:
		return must(IndexedBlock(length, steps, old)), blocks(func(i int) (int, int) { return steps[i] * extent, length })
	case 6:
		return must(HindexedBlock(length, bytes, old)), blocks(func(i int) (int, int) { return bytes[i], length })
	case 7:
		return must(Resized(old, stride, byteStride)), combine(inner.block(0, 1)).resized(stride, byteStride)
	case 8:
		return must(Dup(old)), combine(inner.block(0, 1))
	case 9:
		return c.subarray(old, inner)
	case 10:
		return c.darray(old, inner)
	}
	var members []placed
	var recipes string
	types := make([]*Type, n)
	for i := range types {
		member := inner
		if types[i] = old; c.IntN(2) == 0 {
			types[i], member = c.pick(c.IntN(depth))
		}
		members, recipes = append(members, member.block(bytes[i], lengths[i])...), recipes+"; "+member.recipe
	}
	m := combine(members)
	m.recipe = recipes
	return must(Struct(lengths, bytes, types)), m
}

// pickLong makes a type with enough irregular blocks for one table or several, and may nest it.
func (c chooser) pickLong() (*Type, model) {
	t, m := c.scatter([]int{2 * shortestTable, 3 * longestTable}[c.IntN(2)], func() (*Type, model) { return c.pick(c.IntN(2)) })
	if t.Size() < 2000 && c.IntN(2) == 0 {
		return c.scatter(2*shortestTable, func() (*Type, model) { return t, m })
	}
	return t, m
}

// pickIrregular makes a type from a list that is long enough to become a table as it stands.
func (c chooser) pickIrregular() (*Type, model) {
	old, inner := c.pick(c.IntN(2))
	if c.IntN(2) == 0 {
		size := c.between(1, 70) // each size of run has its own loop
		old, inner = must(Contiguous(size, Byte)), model{ub: size, align: 1}
		for i := range size {
			inner.entries = append(inner.entries, entry{i, 1})
		}
	}
	kind, n, length := c.IntN(5), c.between(shortestTable, 5*shortestTable), c.between(1, 2)
	lengths, steps, types, unit := c.list(n, 1, 3), make([]int, n), make([]*Type, n), 1
	if kind < 2 {
		unit = inner.extent()
	}
	var members []placed
	spacing := c.between(3, 5)
	for i, place := range c.Perm(n) {
		member := inner
		switch kind {
		case 1, 3:
			lengths[i] = length
		case 4:
			for types[i], member = c.leaf(); !types[i].Dense() && spacing > 3; {
				types[i], member = c.leaf()
			}
		}
		if steps[i] = (place-n/2)*spacing + c.IntN(2); kind >= 2 {
			steps[i] *= max(32, inner.extent())
		}
		members = append(members, member.block(steps[i]*unit, lengths[i])...)
	}
	if c.IntN(2) == 0 {
		return listed(kind, lengths, steps, old, types), combine(members)
	}
	return listed(kind, narrowed(lengths), narrowed(steps), old, types), combine(members)
}

func narrowed(values []int) (narrow []int32) {
	for _, value := range values {
		narrow = append(narrow, int32(value))
	}
	return narrow
}

func listed[T Index](kind int, lengths, steps []T, old *Type, types []*Type) *Type {
	switch kind {
	case 0:
		return must(Indexed(lengths, steps, old))
	case 1:
		return must(IndexedBlock(int(lengths[0]), steps, old))
	case 2:
		return must(Hindexed(lengths, steps, old))
	case 3:
		return must(HindexedBlock(int(lengths[0]), steps, old))
	}
	return must(Struct(lengths, steps, types))
}

// scatter makes a struct of n blocks, of up to three types. Some touch, and some are evenly spaced.
func (c chooser) scatter(n int, member func() (*Type, model)) (*Type, model) {
	kinds, models := make([]*Type, c.between(1, 3)), make([]model, 3)
	for i := range kinds {
		for kinds[i], models[i] = member(); n > longestTable && kinds[i].Size() > 32; {
			kinds[i], models[i] = member()
		}
	}
	lengths, offsets, types := c.list(n, 0, 2), make([]int, n), make([]*Type, n)
	var members []placed
	for i, at := 0, 0; i < n; i++ {
		kind := c.IntN(len(kinds))
		types[i], offsets[i] = kinds[kind], at
		members = append(members, models[kind].block(at, lengths[i])...)
		at += lengths[i]*kinds[kind].TrueExtent() + c.IntN(3)
	}
	return must(Struct(lengths, offsets, types)), combine(members)
}

func (c chooser) order() Order { return []Order{OrderC, OrderFortran}[c.IntN(2)] }

func (c chooser) subarray(old *Type, inner model) (*Type, model) {
	sizes, order := c.list(c.between(1, 3), 1, 4), c.order()
	var subsizes, starts []int
	for d, size := range sizes {
		subsizes = append(subsizes, c.between(1, size))
		starts = append(starts, c.between(0, size-subsizes[d]))
	}
	return must(Subarray(sizes, subsizes, starts, order, old)),
		inner.array(sizes, order, func(d, i int) bool { return starts[d] <= i && i < starts[d]+subsizes[d] })
}

func (c chooser) darray(old *Type, inner model) (*Type, model) {
	n, order := c.between(1, 2), c.order()
	sizes, grid, actual := c.list(n, 1, 9), c.list(n, 1, 3), c.list(n, 1, 3)
	distributions, blocks, coordinates := make([]Distribution, n), make([]int, n), make([]int, n)
	processes, rank := 1, 0
	for d := range n {
		distributions[d], blocks[d] = DistributeNone+Distribution(c.IntN(3)), DefaultBlock
		usual := 1
		switch distributions[d] {
		case DistributeNone:
			grid[d] = 1
		case DistributeBlock:
			usual = (sizes[d] + grid[d] - 1) / grid[d]
		}
		if actual[d] += usual - 1; actual[d] != usual {
			blocks[d] = actual[d]
		}
		coordinates[d] = c.IntN(grid[d])
		processes, rank = processes*grid[d], rank*grid[d]+coordinates[d]
	}
	return must(Darray(processes, rank, sizes, distributions, blocks, grid, order, old)),
		inner.array(sizes, order, func(d, i int) bool { return i/actual[d]%grid[d] == coordinates[d] })
}
