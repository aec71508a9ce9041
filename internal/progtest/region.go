package progtest

import (
	"path/filepath"
	"slices"
	"unsafe"

	"github.com/highball-mpi/highball/internal/comm"
	"github.com/highball-mpi/highball/internal/datatype"
	"github.com/highball-mpi/highball/internal/file"
	"github.com/highball-mpi/highball/internal/reduce"
	"github.com/highball-mpi/highball/internal/rma"
)

// A region is words of the window that one origin uses, one operation at a time. So what it
// holds is known when the program is drawn.
type region struct {
	target, first int
	contents      []uint64 // after the latest round
}

func (g *generator) windowRegion() {
	origin, slot := g.IntN(g.config.Ranks), g.newSlot()
	r := &region{g.IntN(g.config.Ranks), g.windowWords, make([]uint64, 1+g.size()/8)}
	g.regions, g.windowWords = append(g.regions, r), g.windowWords+len(r.contents)
	round := func() {
		kind, before, data := pick(g.chance, rput, rget, raccumulate, rgetAccumulate), r.contents, randomWords(g.Uint64(), len(r.contents))
		switch kind {
		case rput:
			r.contents = slices.Clone(data)
		case raccumulate, rgetAccumulate:
			r.contents = slices.Clone(data)
			for i, word := range before {
				r.contents[i] += word
			}
		}
		g.on(origin, func(p *player) {
			if p.lasting[slot] != nil {
				p.finish(p.lasting[slot])
				p.check(p.window.Flush(r.target, false))
			}
			p.lasting[slot] = p.started(p.accessWindow(kind, r, data, before))
		})
	}
	g.repeatable(round)
}

func (p *player) accessWindow(kind requestKind, r *region, data, before []uint64) *operation {
	count, result := len(data), make([]uint64, len(data))
	at := rma.Place{Rank: r.target, Displacement: r.first, Count: count, Type: datatype.Uint64}
	sum := rma.Accumulation{Target: at, Op: reduce.Sum, Origin: wordBuffer(data, count)}
	var request comm.Request
	var err error
	switch kind {
	case rput:
		err = p.window.Put(sum.Origin, at, &request)
	case rget:
		err = p.window.Get(wordBuffer(result, count), at, &request)
	case rgetAccumulate:
		sum.Result = wordBuffer(result, count)
		fallthrough
	default:
		err = p.window.Accumulate(&sum, &request)
	}
	request = must(p.window.Started(&request, err))
	return &operation{kind: kind, request: request, want: emptyStatus, verify: func() {
		if clear(data); (kind == rget || kind == rgetAccumulate) && !slices.Equal(result, before) {
			p.failf("wrong words from %s of %d on rank %d", kind, count, r.target)
		}
	}}
}

// openWindow begins an epoch that lasts for the whole program. The function that ends it checks the rank's memory.
func (p *player) openWindow() (closeWindow func()) {
	if p.regions == nil {
		return func() {}
	}
	world, memory := p.process.World(), make([]uint64, p.windowWords)
	p.window = must(rma.New(world, rma.Plan{Flavor: []rma.Flavor{rma.Created, rma.Allocated}[p.windowWords%2],
		Shape: rma.Shape{Size: 8 * len(memory), Unit: 8}, Base: unsafe.Pointer(&memory[0])}))
	base, _ := p.window.Own()
	memory = unsafe.Slice((*uint64)(base), len(memory))
	clear(memory)
	p.check(world.Barrier())
	p.check(p.window.LockAll(0))
	return func() {
		p.check(p.window.UnlockAll())
		p.check(world.Barrier())
		want := make([]uint64, len(memory))
		for _, r := range p.regions {
			if r.target == p.rank {
				copy(want[r.first:], r.contents)
			}
		}
		if !slices.Equal(memory, want) {
			p.failf("wrong words in the window")
		}
		p.check(p.window.Free())
	}
}

// fileRegion has one rank, or all together, write bytes of their own and read them back.
func (g *generator) fileRegion() {
	const longestInline = 32 << 10 // a longer access gets a goroutine
	ranks, way, size, slot := []int{g.IntN(g.config.Ranks)}, file.Explicit, 1+g.size(), g.newSlot()
	if !g.config.Goroutines {
		size = min(size, longestInline)
	} else if g.oneIn(2) {
		ranks, way = g.communicators[0].members, way|file.All
	}
	first := g.fileBytes
	g.fileBytes += size * len(ranks)
	var key uint64 // of what was written last
	round := func() {
		write := key == 0 || g.oneIn(3)
		if write {
			key = g.Uint64()
		}
		for i, rank := range ranks {
			data := randomBytes(key+uint64(i), size)
			g.on(rank, func(p *player) {
				p.finish(p.lasting[slot])
				p.lasting[slot] = p.started(p.accessFile(way, write, first+i*size, data))
			})
		}
	}
	round()
	g.repeatable(round)
}

func (p *player) accessFile(way file.Way, write bool, offset int, data []byte) *operation {
	buf := newBuffer(contiguous, len(data))
	op := &operation{kind: fileIread, want: comm.Status{Source: comm.AnySource, Tag: comm.AnyTag, Size: len(data)}, verify: func() {
		if !buf.holds(data) {
			p.failf("wrong bytes from %d in the file", offset)
		}
		clear(buf.memory)
	}}
	if write {
		op.kind, way = fileIwrite, way|file.Write
		buf.set(data)
	}
	op.request = must(p.file.Start(way, offset, buf.Buffer, nil))
	return op
}

func (p *player) openFile() (closeFile func()) {
	if p.fileBytes == 0 {
		return func() {}
	}
	world, name := p.process.World(), filepath.Join(p.config.Directory, "data")
	p.file = must(file.Open(world, name, file.Create|file.ReadWrite|file.DeleteOnClose, nil, world.ErrorHandler()))
	return func() { p.check(p.file.Close()) }
}
