package coll

import (
	"slices"
	"unsafe"

	"github.com/highball-mpi/highball/internal/datatype"
	"github.com/highball-mpi/highball/internal/reduce"
)

const (
	// maxFoldDepth is the most operands that a fold holds at once: one, and ⌈log k⌉ for each tier
	// of k parts. In a full node group, the worst four tiers have 9, 9, 9 and 8.
	maxFoldDepth = 16
	// foldBlock is how many bytes are folded at a time, so that partial results stay in cache.
	// Every predefined type without gaps divides it.
	foldBlock = 4 << 10
)

// A folder reduces a node group's operands in the order in which recursive doubling in each tier would, so that
// a result has the same bits on shared memory as by messages.
type folder struct {
	order     []foldStep
	rankOrder []foldStep // for an operation that is not commutative
	spares    [maxFoldDepth + 1][]byte
	partials  [][foldBlock]byte // by depth, in order
}

// A foldStep combines two operands, each a member's or else partial: the result of an earlier step.
// Those form a stack. The right one lies at depth, the left one above it, and the result goes to depth.
type foldStep struct{ left, right, depth int8 }

const partial = -1

// follow has a folder keep to the order of a group's tiers.
func (f *folder) follow(whole *group) {
	if f.order = foldOrder(whole); f.rankOrder == nil {
		f.rankOrder = f.order
	}
	deepest := slices.MaxFunc(f.order, func(a, b foldStep) int { return int(a.depth - b.depth) })
	f.partials = make([][foldBlock]byte, deepest.depth+1)
}

func foldOrder(whole *group) (order []foldStep) {
	// These return the operand that stands for a group, and for some corners of its cube.
	var ofGroup func(g *group, depth int8) int8
	var ofCorners func(g *group, q cube, corner, corners int, depth int8) int8
	combine := func(right, left, depth int8) int8 {
		order = append(order, foldStep{left, right, depth})
		return partial
	}
	ofGroup = func(g *group, depth int8) int8 {
		if g.parts == nil {
			return int8(slices.Index(whole.ranks, g.ranks[0]))
		}
		q := newCube(len(g.parts), 0)
		return ofCorners(g, q, 0, q.corners, depth)
	}
	ofCorners = func(g *group, q cube, corner, corners int, depth int8) int8 {
		switch part, half := q.rank(corner), corners/2; {
		case corners > 1:
			return combine(ofCorners(g, q, corner+half, half, depth), ofCorners(g, q, corner, half, depth+1), depth)
		case q.paired(part):
			return combine(ofGroup(&g.parts[part|1], depth), ofGroup(&g.parts[part&^1], depth+1), depth)
		default:
			return ofGroup(&g.parts[part], depth)
		}
	}
	ofGroup(whole, 0)
	return order
}

// fold sets out to the reduction of mine, which is not empty, with the peers' payloads from offset on.
func (g *nodeGroup) fold(op *reduce.Op, mine, out datatype.Buffer, offset int) {
	t := mine.Type
	if g.size > 2 || op.User() || !t.Predefined() || !t.Dense() {
		g.foldBlocks(op, mine, out, offset)
		return
	}
	// One step needs no stack.
	left, right := mine.Pointer(0), unsafe.Pointer(&toRead(g.payload(g.peers[0], offset), mine.Size())[0])
	if g.rank == 1 {
		left, right = right, left
	}
	op.Combine(t, out.Pointer(0), left, right, mine.Count)
}

// foldBlocks has a predefined operation read contiguous operands where they lie.
func (g *nodeGroup) foldBlocks(op *reduce.Op, mine, out datatype.Buffer, offset int) {
	own, contiguous := mine.Contiguous()
	result, alike := out.Contiguous()
	element := mine.Type.Uniform()
	if !contiguous || !alike || op.User() || !element.Dense() && len(own) > element.Size() {
		g.foldCopies(op, mine, out, offset)
		return
	}
	for at := 0; at < len(own); at += foldBlock {
		count := min(foldBlock, len(own)-at) / element.Size()
		operand := func(index, depth int8) unsafe.Pointer {
			switch int(index) {
			case g.rank:
				return unsafe.Pointer(&own[at])
			case partial:
				return unsafe.Pointer(&g.partials[depth])
			}
			return g.payload(&g.members[index], offset+at)
		}
		for i, s := range g.order {
			dst := unsafe.Pointer(&result[at])
			if i < len(g.order)-1 {
				dst = unsafe.Pointer(&g.partials[s.depth])
			}
			op.Combine(element, dst, operand(s.left, s.depth+1), operand(s.right, s.depth), count)
		}
	}
}

// foldCopies is fold in private memory, in the type's own layout. A user's function finds its
// alignment there, and can do no harm.
func (g *nodeGroup) foldCopies(op *reduce.Op, mine, out datatype.Buffer, offset int) {
	t, order, block := mine.Type, g.order, mine.Count
	if !op.Commutative() {
		order = g.rankOrder
	}
	if width := max(t.Size(), t.Extent(), -t.Extent()); block*width > foldBlock {
		block = max(foldBlock/width, 1)
	}
	for first := 0; first < mine.Count; first += block {
		run := span{first, min(block, mine.Count-first)}
		operand := func(index, depth int8) datatype.Buffer {
			b := g.spare(int(depth), t, run.count)
			if int(index) == g.rank {
				datatype.Copy(b, run.of(mine))
			} else if index != partial {
				b.Unpack(toRead(g.payload(&g.members[index], offset+first*t.Size()), b.Size()), 0)
			}
			return b
		}
		var right datatype.Buffer
		for _, s := range order {
			right = operand(s.right, s.depth)
			op.Apply(right, operand(s.left, s.depth+1), right)
		}
		datatype.Copy(run.of(out), right)
	}
}

// spare returns private space for count elements in t's own layout.
func (f *folder) spare(i int, t *datatype.Type, count int) datatype.Buffer {
	origin, n := roomFor(t, count)
	if len(f.spares[i]) < n {
		f.spares[i] = make([]byte, alignUp(n))
	}
	return datatype.At(unsafe.Pointer(&f.spares[i][0]), count, t).Shift(origin)
}
