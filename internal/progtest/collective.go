package progtest

import (
	"slices"
	"sync/atomic"
	"unsafe"

	"github.com/highball-mpi/highball/internal/coll"
	"github.com/highball-mpi/highball/internal/comm"
	"github.com/highball-mpi/highball/internal/datatype"
	"github.com/highball-mpi/highball/internal/reduce"
)

// A collective is a call on which all members agree. The algorithms have tests of their own;
// here they have to get on with other traffic.
type collective struct {
	*communicator
	kind        coll.Kind
	root, count int // count is the words in a block
	user        bool
}

// A collectiveRound is one performance of it.
type collectiveRound struct {
	*collective
	key     uint64
	entered atomic.Int32
}

func (g *generator) newCollective(c *communicator) *collective {
	kind := pick(g.chance, coll.Barrier, coll.Bcast, coll.Gather, coll.Scatter, coll.Allgather, coll.Alltoall,
		coll.Reduce, coll.Allreduce, coll.Allreduce, coll.ReduceScatterBlock, coll.Scan)
	n := len(c.members)
	return &collective{communicator: c, kind: kind, root: g.IntN(n), count: g.size()/8/n + g.IntN(2), user: kind >= coll.Reduce && g.oneIn(2)}
}

func (g *generator) collective() {
	c := g.communicator()
	switch g.IntN(3) {
	case 0:
		for range pick(g.chance, 1, 2, 10) { // it takes several before they run on shared memory
			g.blockingCollective(g.newCollective(c))
		}
	case 1:
		for range 1 + g.IntN(3) {
			g.nonBlockingCollective(g.newCollective(c))
		}
	default:
		g.persistentCollective(g.newCollective(c))
	}
}

func (g *generator) blockingCollective(c *collective) {
	round := &collectiveRound{collective: c, key: g.Uint64()}
	g.onEach(c.communicator, func(p *player, rank int) {
		b := c.newCall()
		op := p.entering(round, rank, b, "blocking collective", "blocking collective")
		p.returned(op, emptyStatus, p.comm(c.communicator).Collective(&b.Call))
	})
}

func (g *generator) nonBlockingCollective(c *collective) {
	round := &collectiveRound{collective: c, key: g.Uint64()}
	g.onEach(c.communicator, func(p *player, rank int) {
		b := c.newCall()
		op := p.entering(round, rank, b, icollective, icollectiveUser)
		op.request = must(p.comm(c.communicator).Icollective(&b.Call))
		p.maybeFinish(p.started(op))
	})
}

func (g *generator) persistentCollective(c *collective) {
	slot, calls := g.newSlot(), make([]*collectiveCall, len(c.members))
	for rank := range calls {
		calls[rank] = c.newCall()
	}
	g.repeatable(func() {
		round := &collectiveRound{collective: c, key: g.Uint64()}
		g.onEach(c.communicator, func(p *player, rank int) {
			p.finish(p.lasting[slot])
			op := p.entering(round, rank, calls[rank], collectiveInit, collectiveInitUser)
			p.startAll(p.nextRound(slot, op, func() (comm.Request, error) { return p.comm(c.communicator).CollectiveInit(&calls[rank].Call) }))
		})
	})
}

// A collectiveCall is one rank's arguments. Both buffers have a block for every member.
type collectiveCall struct {
	coll.Call
	send, receive []uint64
}

func (c *collective) newCall() *collectiveCall {
	words := c.count * len(c.members)
	b := &collectiveCall{send: make([]uint64, words), receive: make([]uint64, words)}
	b.Call = coll.Call{Kind: c.kind, Root: c.root, Send: wordBuffer(b.send, c.count), Receive: wordBuffer(b.receive, c.count)}
	if c.user {
		b.Op = reduce.NewOp(composeAll, false)
	} else if c.kind >= coll.Reduce {
		b.Op = reduce.Sum
	}
	return b
}

// entering fills the buffers for a round, and returns its operation.
func (p *player) entering(r *collectiveRound, rank int, b *collectiveCall, kind, userKind requestKind) *operation {
	if r.user {
		kind = userKind
	}
	copy(b.send, r.input(rank))
	if clear(b.receive); r.kind == coll.Bcast && rank == r.root {
		copy(b.receive, b.send[:r.count])
	}
	r.entered.Add(1)
	return &operation{kind: kind, want: emptyStatus, runsUserCode: r.user, verify: func() {
		want := make([]uint64, len(b.receive))
		if copy(want, r.result(rank)); !slices.Equal(b.receive, want) {
			p.failf("wrong result of collective %+v", *r.collective)
		}
		if r.kind == coll.Barrier && int(r.entered.Load()) < len(r.members) {
			p.failf("a barrier completed before all had entered it")
		}
		clear(b.send)
	}}
}

func (r *collectiveRound) input(rank int) []uint64 {
	return randomWords(r.key+uint64(rank), r.count*len(r.members))
}

// result returns what a rank must receive.
func (r *collectiveRound) result(rank int) (result []uint64) {
	index, members := 0, len(r.members)
	switch r.kind {
	case coll.Scatter, coll.Alltoall, coll.ReduceScatterBlock:
		index = rank
	case coll.Scan:
		members = rank + 1
	}
	block := func(of int) []uint64 { return r.input(of)[index*r.count:][:r.count] }
	switch {
	case r.kind == coll.Barrier, (r.kind == coll.Gather || r.kind == coll.Reduce) && rank != r.root:
	case r.kind == coll.Bcast, r.kind == coll.Scatter:
		result = block(r.root)
	case r.kind < coll.Reduce:
		for of := range members {
			result = append(result, block(of)...)
		}
	default:
		result = block(0)
		for of := 1; of < members; of++ {
			for i, word := range block(of) {
				if r.user {
					result[i] = compose(result[i], word)
				} else {
					result[i] += word
				}
			}
		}
	}
	return result
}

// compose is associative but not commutative: a word's halves stand for the function x -> high*x + low.
func compose(f, g uint64) uint64 {
	scale := uint32(f >> 32)
	return uint64(scale*uint32(g>>32))<<32 | uint64(scale*uint32(g)+uint32(f))
}

func composeAll(in, inout datatype.Buffer) {
	words := func(b datatype.Buffer) []uint64 {
		return unsafe.Slice((*uint64)(b.Pointer(0)), b.Count)
	}
	right := words(inout)
	for i, left := range words(in) {
		right[i] = compose(left, right[i])
	}
}
