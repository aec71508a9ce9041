package coll

import (
	"bytes"
	"encoding/binary"
	"fmt"
	"math/rand/v2"
	"unsafe"

	"github.com/highball-mpi/highball/internal/datatype"
	"github.com/highball-mpi/highball/internal/reduce"
)

// Tests move items: pairs of uint32 that stand for the map x -> ax + b. Composing such maps is
// associative but not commutative, so a result shows the order of its operands.
type item struct{ a, b uint32 }

const itemSize = 8

func compose(f, g item) item { return item{f.a * g.a, f.a*g.b + f.b} }
func add(f, g item) item     { return item{f.a + g.a, f.b + g.b} }

func packItems(items []item) []byte {
	packed := make([]byte, 0, len(items)*itemSize)
	for _, it := range items {
		packed = binary.NativeEndian.AppendUint32(packed, it.a)
		packed = binary.NativeEndian.AppendUint32(packed, it.b)
	}
	return packed
}

func itemsOf(b datatype.Buffer) []item {
	items := make([]item, b.Size()/itemSize)
	b.Pack(unsafe.Slice((*byte)(unsafe.Pointer(unsafe.SliceData(items))), b.Size()), 0)
	return items
}

func userOp(f func(left, right item) item, commutative bool) *reduce.Op {
	return reduce.NewOp(func(in, inout datatype.Buffer) {
		result := itemsOf(inout)
		for i, left := range itemsOf(in) {
			result[i] = f(left, result[i])
		}
		inout.Unpack(packItems(result), 0)
	}, commutative)
}

func must[T any](v T, err error) T {
	if err != nil {
		panic(err)
	}
	return v
}

// itemTypes returns ways to lay out one item, and last a type of which an item takes two.
func itemTypes() []*datatype.Type {
	pair := must(datatype.Contiguous(2, datatype.Uint32))
	return []*datatype.Type{
		pair,
		must(datatype.Vector(2, 1, 2, datatype.Uint32)),
		must(datatype.Hindexed([]int{1, 1}, []int{8, -12}, datatype.Uint32)),
		must(datatype.Resized(pair, 0, -12)),
		datatype.Uint32,
	}
}

// A region is a buffer with a block for each count, and what all of its memory, gaps and margins
// included, should be in the end.
type region struct {
	memory, want []byte
	blocks       []datatype.Buffer
	buffer       datatype.Buffer
	layout       *Layout
}

type arrangement int

const (
	adjacent  arrangement = iota // in order, with no gaps
	displaced                    // shuffled, with gaps
	mixed                        // likewise, each of its own type
)

func newRegion(rng *rand.Rand, types []*datatype.Type, counts []int, how arrangement) *region {
	const margin = 32
	n, t := len(counts), types[rng.IntN(len(types))]
	layout := &Layout{Counts: make([]int, n), Displacements: make([]int, n)}
	order := rng.Perm(n)
	r := &region{layout: layout, blocks: make([]datatype.Buffer, n)}
	if how == mixed {
		layout.Types = make([]*datatype.Type, n)
	}
	used := 0 // in the unit of displacements
	for i := range n {
		if how != adjacent {
			i = order[i]
			used += rng.IntN(3) * 4
		}
		if how == mixed {
			t = types[rng.IntN(len(types))]
		}
		count := counts[i] * itemSize / t.Size()
		layout.Counts[i] = count
		if how == mixed {
			reach := count*max(t.Extent(), -t.Extent()) + margin
			layout.Types[i], layout.Displacements[i] = t, used+reach
			r.blocks[i] = datatype.At(nil, count, t).Shift(used + reach)
			used += 2 * reach
		} else {
			layout.Displacements[i] = used
			r.blocks[i] = datatype.At(nil, count, t).Shift(used * t.Extent())
			used += count
		}
	}
	if how != mixed {
		used *= t.Extent()
	}
	r.memory = bytes.Repeat([]byte{0xA5}, max(used, -used)+2*margin)
	r.want = bytes.Clone(r.memory)
	r.buffer = datatype.At(unsafe.Pointer(&r.memory[0]), layout.Counts[0], t).Shift(margin + max(-used, 0))
	for i, b := range r.blocks {
		r.blocks[i] = datatype.At(unsafe.Pointer(&r.memory[0]), b.Count, b.Type).Shift(r.offsetOf(r.buffer) + int(b.Start()))
	}
	return r
}

// fill stores items at the start of block i, and expects them to stay.
func (r *region) fill(i int, items []item) {
	r.blocks[i].Unpack(packItems(items), 0)
	r.expect(i, items)
}

func (r *region) expect(i int, items []item) { r.wanted(r.blocks[i]).Unpack(packItems(items), 0) }

// wanted returns the place in r.want of a buffer in r.memory.
func (r *region) wanted(b datatype.Buffer) datatype.Buffer {
	return datatype.At(unsafe.Pointer(&r.want[0]), b.Count, b.Type).Shift(r.offsetOf(b))
}

func (r *region) offsetOf(b datatype.Buffer) int {
	return int(b.Start() - uintptr(unsafe.Pointer(&r.memory[0])))
}

// A plan is what all ranks agree on for one trial of a collective.
type plan struct {
	kind       Kind
	size, root int
	count      int // items in a block, or the most if they vary
	inPlace    bool
	op         *reduce.Op
	arithmetic func(left, right item) item
	seed       uint64
}

func (p plan) String() string {
	return fmt.Sprintf("kind %d, %d ranks, root %d, count %d, in place %t, %v (commutative %t), seed %d",
		p.kind, p.size, p.root, p.count, p.inPlace, p.op, p.op.Commutative(), p.seed)
}

// countOf returns the number of items in the block that goes from one rank to another.
func (p plan) countOf(from, to int) int {
	switch p.kind {
	case Gatherv, Allgatherv:
		to = 0
	case Scatterv, ReduceScatter:
		from = 0
	case Alltoallv, Alltoallw:
		if p.inPlace {
			from, to = min(from, to), max(from, to)
		}
	default:
		return p.count
	}
	rng := rand.NewPCG(p.seed, uint64(from<<16|to))
	return []int{0, p.count, p.count / 2, p.count / 5}[rng.Uint64()%4]
}

// data returns that block, as it is in the given run of a trial.
func (p plan) data(run, from, to int) []item {
	rng := rand.NewPCG(p.seed+uint64(run), uint64(from<<16|to))
	items := make([]item, p.countOf(from, to))
	for i := range items {
		x := rng.Uint64()
		items[i] = item{uint32(x) | 1, uint32(x >> 32)}
	}
	return items
}

// reduced combines the blocks of the first n ranks, in order.
func (p plan) reduced(run, n, to int) []item {
	result := p.data(run, 0, to)
	for from := 1; from < n; from++ {
		for i, right := range p.data(run, from, to) {
			result[i] = p.arithmetic(result[i], right)
		}
	}
	return result
}

// A trial is one rank's part in a plan. Arguments that the standard calls insignificant stay zero.
type trial struct {
	plan
	rank          int
	call          Call
	send, receive *region
}

func newTrial(p plan, rank int) *trial {
	t := &trial{plan: p, rank: rank, call: Call{Kind: p.kind, Root: p.root, InPlace: p.inPlace}}
	rng, types := rand.New(rand.NewPCG(p.seed, uint64(rank))), itemTypes()
	if p.kind >= Reduce {
		t.call.Op = p.op
		types = types[rng.IntN(len(types)-1):][:1]
	}
	how := adjacent
	switch p.kind {
	case Gatherv, Scatterv, Allgatherv, Alltoallv:
		how = displaced
	case Alltoallw:
		how = mixed
	}
	one := func(count int) *region { return newRegion(rng, types, []int{count}, adjacent) }
	each := func(outgoing bool) *region {
		counts := make([]int, p.size)
		for peer := range counts {
			counts[peer] = p.countOf(peer, rank)
			if outgoing {
				counts[peer] = p.countOf(rank, peer)
			}
		}
		return newRegion(rng, types, counts, how)
	}

	switch isRoot := rank == p.root; p.kind {
	case Bcast:
		t.call.InPlace, t.receive = false, one(p.count)
	case Gather, Gatherv, Reduce:
		t.call.InPlace, t.send = p.inPlace && isRoot, one(p.countOf(rank, 0))
		if isRoot && p.kind == Reduce {
			t.receive = one(p.count)
		} else if isRoot {
			t.receive = each(false)
		}
	case Scatter, Scatterv:
		t.call.InPlace, t.receive = p.inPlace && isRoot, one(p.countOf(0, rank))
		if isRoot {
			t.send = each(true)
		}
	case Allgather, Allgatherv:
		t.send, t.receive = one(p.countOf(rank, 0)), each(false)
	case Alltoall, Alltoallv, Alltoallw:
		t.send, t.receive = each(true), each(false)
	case ReduceScatterBlock, ReduceScatter:
		t.send, t.receive = each(true), one(p.countOf(0, rank))
		if p.inPlace {
			t.receive = t.send
		}
	case Allreduce, Scan, Exscan:
		t.send, t.receive = one(p.count), one(p.count)
	}
	t.describe(how != adjacent)
	return t
}

// describe puts the regions into the call.
func (t *trial) describe(layouts bool) {
	c := &t.call
	if t.kind == ReduceScatter {
		c.ReceiveLayout = &Layout{Counts: t.send.layout.Counts}
	}
	if scatters := t.kind == Scatter || t.kind == Scatterv; c.InPlace && scatters {
		t.receive = nil
	} else if c.InPlace {
		t.send = nil
	}
	if t.send != nil {
		c.Send = t.send.buffer
		if layouts && t.kind != Gatherv && t.kind != Allgatherv {
			c.SendLayout = t.send.layout
		}
	}
	if t.receive != nil {
		c.Receive = t.receive.buffer
		if layouts && t.kind != Scatterv {
			c.ReceiveLayout = t.receive.layout
		}
	}
}

// load writes the input for a run, and works out the result by the standard's definition.
func (t *trial) load(run int) {
	input := t.send
	if input == nil {
		input = t.receive
	}
	switch t.kind {
	case Bcast:
		if t.rank == t.root {
			t.receive.fill(0, t.data(run, t.root, 0))
		}
		t.receive.expect(0, t.data(run, t.root, 0))
	case Gather, Gatherv, Allgather, Allgatherv:
		if t.call.InPlace {
			input.fill(t.rank, t.data(run, t.rank, 0))
		} else {
			input.fill(0, t.data(run, t.rank, 0))
		}
		for from := 0; t.receive != nil && from < t.size; from++ {
			t.receive.expect(from, t.data(run, from, 0))
		}
	case Scatter, Scatterv:
		for to := 0; t.send != nil && to < t.size; to++ {
			t.send.fill(to, t.data(run, t.root, to))
		}
		if t.receive != nil {
			t.receive.expect(0, t.data(run, t.root, t.rank))
		}
	case Alltoall, Alltoallv, Alltoallw:
		for peer := range t.size {
			input.fill(peer, t.data(run, t.rank, peer))
			t.receive.expect(peer, t.data(run, peer, t.rank))
		}
	case ReduceScatterBlock, ReduceScatter:
		for to := range t.size {
			input.fill(to, t.data(run, t.rank, to))
		}
		result := t.receive.wanted(t.receive.buffer)
		result.Count = t.countOf(0, t.rank)
		result.Unpack(packItems(t.reduced(run, t.size, t.rank)), 0)
	case Reduce, Allreduce, Scan, Exscan:
		input.fill(0, t.data(run, t.rank, 0))
		n := map[Kind]int{Reduce: t.size, Allreduce: t.size, Scan: t.rank + 1, Exscan: t.rank}[t.kind]
		if t.receive != nil && n > 0 {
			t.receive.expect(0, t.reduced(run, n, 0))
		}
	}
}

// check returns what is wrong after a run that ended with err, if anything is.
func (t *trial) check(err error) error {
	switch {
	case err != nil:
		return fmt.Errorf("rank %d, %v: %w", t.rank, t.plan, err)
	case t.send != nil && !bytes.Equal(t.send.memory, t.send.want):
		return fmt.Errorf("rank %d, %v: the send buffer changed", t.rank, t.plan)
	case t.receive != nil && !bytes.Equal(t.receive.memory, t.receive.want):
		return fmt.Errorf("rank %d, %v: the receive buffer is wrong", t.rank, t.plan)
	}
	return nil
}
