package coll

import (
	"slices"
	"unsafe"

	"github.com/highball-mpi/highball/internal/datatype"
)

// reduce is a reduce or an allreduce. In each pass all post a run of their elements. Then either
// whoever wants the result folds them all, or each folds a share and posts it in a second round.
func (b *boards) reduce(c *Call) (done bool, err error) {
	in := &c.Send
	if c.InPlace {
		in = &c.Receive
	}
	size, unit := in.Size(), in.Type.Size()
	wants := c.Kind == Allreduce || b.rank == c.Root
	l, step, shared := labelOf(c, size), b.reductionStep(size), b.sharesFolding(size)
	if size <= step && !shared {
		in.Pack(b.begin(size), 0)
		b.publish(l)
		if !wants {
			return true, nil
		}
		return true, b.foldWhole(c, in, size)
	}

	count := step / unit // in a pass
	for first := 0; first < in.Count; first += count {
		run := span{first, min(count, in.Count-first)}
		mine, out := run.of(*in), c.Receive
		if out.Type = in.Type; wants {
			out = run.of(out)
		}
		b.postOperands(mine, shared, wants && c.Kind == Reduce)
		b.publish(l)
		if first == 0 || wants || shared {
			if err := b.meet(c.Kind); err != nil {
				return true, err
			}
			if err := b.agreed(size); err != nil {
				return true, err
			}
		}
		switch {
		case count == 0: // an element is longer than a tray
			return false, nil
		case shared:
			b.foldShares(c, l, mine, out, wants)
		case wants:
			b.fold(c, &mine, &out, 0)
		}
	}
	return true, nil
}

// foldWhole ends a reduction of one round.
func (b *boards) foldWhole(c *Call, in *datatype.Buffer, size int) error {
	if err := b.meet(c.Kind); err != nil {
		return err
	}
	err := b.agreed(size)
	if err == nil && size > 0 {
		b.fold(c, in, &c.Receive, 0)
	}
	return err
}

// postOperands begins a round with those elements that another member will fold.
func (b *boards) postOperands(in datatype.Buffer, shared, soleReader bool) {
	switch {
	case shared:
		space, own, unit := b.begin(in.Size()), b.share(in.Count, b.rank), in.Type.Size()
		in.Pack(space[:own.first*unit], 0)
		in.Pack(space[own.end()*unit:], own.end()*unit)
	case soleReader:
		b.begin(0)
	default:
		in.Pack(b.begin(in.Size()), 0)
	}
}

func (b *boards) share(count, rank int) span { return piece(count, (count+b.size-1)/b.size, rank) }

// foldShares folds this rank's share of a run, and exchanges the results.
func (b *boards) foldShares(c *Call, l label, in, out datatype.Buffer, wants bool) {
	own := b.share(in.Count, b.rank)
	mine := own.of(in)
	var result datatype.Buffer
	if wants {
		result = own.of(out)
	} else {
		result = b.spare(maxFoldDepth, in.Type, own.count)
	}
	b.fold(c, &mine, &result, own.first*in.Type.Size())
	result.Pack(b.begin(result.Size()), 0)
	b.publish(l)
	if !wants {
		return
	}
	b.awaitAll(b.Round)
	for rank := range b.size {
		if theirs := b.share(in.Count, rank).of(out); rank != b.rank {
			theirs.Unpack(b.payload(rank, 0, theirs.Size()), 0)
		}
	}
}

const (
	// maxFoldDepth is the most operands that a fold holds at once: one, and ⌈log k⌉ for each tier
	// of k parts. Among maxBoardRanks, the worst four tiers have 9, 9, 9 and 8.
	maxFoldDepth = 16
	// foldBlock is how many bytes are folded at a time, so that partial results stay in cache.
	foldBlock = 4 << 10

	combineTop = CombineTop
)

// A folder combines the members' operands in the order in which a cube in each tier would, so that
// a result has the same bits whether or not its team has boards.
type folder struct {
	order     []int8 // members and combineTop, in postfix with the right operand first
	rankOrder []int8 // the same, for an operation that is not commutative
	spares    [maxFoldDepth + 1][]byte
}

func foldOrder(whole *group) (order []int8) {
	var visitGroup func(g *group)
	var visit func(g *group, q cube, corner, corners int)
	visitGroup = func(g *group) {
		if g.parts == nil {
			order = append(order, int8(slices.Index(whole.ranks, g.ranks[0])))
			return
		}
		q := newCube(len(g.parts), 0)
		visit(g, q, 0, q.corners)
	}
	visit = func(g *group, q cube, corner, corners int) {
		switch part := q.rank(corner); {
		case corners > 1:
			visit(g, q, corner+corners/2, corners/2)
			visit(g, q, corner, corners/2)
			order = append(order, combineTop)
		case q.paired(part):
			visitGroup(&g.parts[part|1])
			visitGroup(&g.parts[part&^1])
			order = append(order, combineTop)
		default:
			visitGroup(&g.parts[part])
		}
	}
	visitGroup(whole)
	return order
}

// spare returns private space for count elements in t's own layout.
func (f *folder) spare(i int, t *datatype.Type, count int) datatype.Buffer {
	origin, n := roomFor(t, count)
	if len(f.spares[i]) < n {
		f.spares[i] = make([]byte, alignUp(n))
	}
	return datatype.At(unsafe.Pointer(&f.spares[i][0]), count, t).Shift(origin)
}

// fold sets out to the reduction of mine with the others' payloads, from offset on.
func (b *boards) fold(c *Call, mine, out *datatype.Buffer, offset int) {
	t := mine.Type
	// A user's function is given private memory, where it finds its alignment and can do no harm.
	direct := t.Dense() && !c.Op.User()
	if direct && b.size == 2 {
		theirs := b.operand(1-b.rank, offset, t, mine.Count)
		if b.rank == 0 {
			c.Op.Apply(*out, *mine, theirs)
		} else {
			c.Op.Apply(*out, theirs, *mine)
		}
		return
	}
	block := mine.Count
	if block*max(t.Size(), t.Extent(), -t.Extent()) > foldBlock {
		block = max(foldBlock/max(t.Size(), t.Extent(), -t.Extent()), 1)
	}
	for first := 0; first < mine.Count; first += block {
		run := span{first, min(block, mine.Count-first)}
		b.foldRun(c, run.of(*mine), run.of(*out), offset+first*t.Size(), direct)
	}
}

func (b *boards) foldRun(c *Call, mine, out datatype.Buffer, offset int, direct bool) {
	var stack [maxFoldDepth]datatype.Buffer
	t, count, depth := mine.Type, mine.Count, 0
	order := b.order
	if !c.Op.Commutative() {
		order = b.rankOrder
	}
	for i, step := range order {
		switch rank := int(step); {
		case rank == combineTop:
			depth--
			result := out
			if !direct || i < len(order)-1 {
				result = b.spare(depth-1, t, count)
			}
			c.Op.Apply(result, stack[depth], stack[depth-1])
			stack[depth-1] = result
			continue
		case direct && rank == b.rank:
			stack[depth] = mine
		case direct:
			stack[depth] = b.operand(rank, offset, t, count)
		case rank == b.rank:
			stack[depth] = b.spare(depth, t, count)
			datatype.Copy(stack[depth], mine)
		default:
			stack[depth] = b.spare(depth, t, count)
			stack[depth].Unpack(b.payload(rank, offset, mine.Size()), 0)
		}
		depth++
	}
	if !direct {
		datatype.Copy(out, stack[0])
	}
}

// operand returns part of a member's payload as elements of a dense type.
func (b *boards) operand(rank, offset int, t *datatype.Type, count int) datatype.Buffer {
	start := unsafe.Pointer(unsafe.SliceData(b.payload(rank, offset, 1)))
	return datatype.At(start, count, t).Shift(-t.TrueLowerBound())
}
