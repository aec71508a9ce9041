package rma

import (
	"bytes"
	"cmp"
	"fmt"
	"math/rand/v2"
	"slices"
	"unsafe"

	"github.com/highball-mpi/highball/internal/coll"
	"github.com/highball-mpi/highball/internal/comm"
	"github.com/highball-mpi/highball/internal/cpu"
	"github.com/highball-mpi/highball/internal/datatype"
	"github.com/highball-mpi/highball/internal/mpierr"
	"github.com/highball-mpi/highball/internal/reduce"
)

// A Plan is one rank's arguments for a new window.
type Plan struct {
	Flavor Flavor
	Shape
	Base unsafe.Pointer // of a Created window

	Alignment int  // a power of two that the library's memory must be aligned to, or 0
	Apart     bool // the parts of a Shared window need not follow each other

	// Err is what the binding found wrong with the arguments. Every rank then fails.
	Err error
}

// An entry is what each rank tells all others.
type entry struct {
	Shape
	host      uint64
	token     uint64 // names the segment, should this rank be the first near one
	alignment int    // 1 if its part must follow the one before
	skew      int    // how far past that alignment its part begins
	flavor    Flavor
	inHeap    bool   // its part is from MPI_Alloc_mem
	spare     uint64 // the token of its spareSegment, or 0
}

// mostBytes is more than any machine can map, and keeps sums of sizes from overflowing.
const mostBytes = 1 << 47

func checkSize(size int) error {
	if size < 0 {
		return mpierr.New(mpierr.Size, "the size, %d, is negative", size)
	}
	return nil
}

func (p *Plan) check() error {
	switch {
	case p.Unit <= 0:
		return mpierr.New(mpierr.Disp, "the displacement unit is %d, but must be positive", p.Unit)
	case p.Flavor == Created && p.Base == nil && p.Size > 0:
		return mpierr.New(mpierr.Base, "the base is null, but must hold %d bytes", p.Size)
	case p.Flavor != Created && max(p.Size, p.Alignment) > mostBytes:
		return mpierr.New(mpierr.NoMem, "cannot allocate %d bytes", max(p.Size, p.Alignment))
	}
	return checkSize(p.Size)
}

// New makes a window. It is collective, and fails on every rank or on none.
func New(parent *comm.Comm, plan Plan) (*Window, error) {
	if err := parent.CheckIntra("a window"); err != nil {
		return nil, err
	}
	c, err := parent.DupFor(coll.WinCreate, "window", "")
	if err != nil {
		return nil, err
	}
	s := c.Engine().Extension().(*Service)
	w := &Window{
		service: s, engine: s.engine, comm: c, group: c.Group(), id: c.ID(), rank: c.Rank(), size: c.Size(), flavor: plan.Flavor,
		credit: creditFor(c.Size()), mapped: plan.Flavor == Allocated || plan.Flavor == Shared,
		epoch: epochNone,
	}
	if plan.Flavor == Dynamic {
		w.emptyRegions = map[int]int{}
	}
	if err := w.build(&plan); err != nil {
		return nil, cmp.Or(err, w.discard())
	}
	return w, nil
}

func (w *Window) build(plan *Plan) error {
	mistake := cmp.Or(plan.Err, plan.check())
	entries := make([]entry, w.size)
	own := &entries[w.rank]
	spare := w.service.takeSpare()
	defer func() { w.service.keepSpare(spare) }()
	*own = entry{Shape: Shape{Unit: 1}, host: w.service.host, token: rand.Uint64() | 1, alignment: 1, flavor: plan.Flavor, spare: spare.token}
	if mistake == nil {
		own.Shape, own.alignment, own.skew = plan.Shape, plan.alignment(w.rank), plan.skew()
		own.inHeap = plan.Flavor == Created && plan.Size > 0 && w.engine.Heap().Holds(uint64(uintptr(plan.Base)), plan.Size)
	}
	blocks := datatype.At(unsafe.Pointer(&entries[0]), int(unsafe.Sizeof(*own)), datatype.Byte)
	if err := w.comm.Collective(&coll.Call{Kind: coll.Allgather, For: coll.WinCreate, InPlace: true, Receive: blocks}); err != nil {
		return err
	}
	if other := slices.IndexFunc(entries, func(e entry) bool { return e.flavor != entries[0].flavor }); other >= 0 {
		return mpierr.New(mpierr.RMAFlavor, "rank 0 and rank %d ask for different kinds of window", other)
	}
	near := w.survey(entries)
	layout := layOut(near, w.mapped)
	w.token = near[0].token
	reuse := spare.suits(near, &layout) // other hosts may not, so the collectives below are the same either way

	source := source{sockets: w.service.sockets}
	defer source.close()
	if !reuse && w.own.index == 0 && mistake == nil {
		mistake = source.make(segmentName(w.token), layout.size, len(near) > 1)
	}
	if err := w.agree(mistake); err != nil {
		return err
	}
	if reuse {
		w.segment, spare = spare.segment, spareSegment{}
		w.clearOwn(&layout, w.own.index)
	} else {
		mistake = w.openNew(&source, &layout)
	}
	if mistake == nil {
		w.settle(plan, &layout)
	}
	return w.agree(mistake)
}

func segmentName(token uint64) string { return fmt.Sprintf("window/%016x", token) }

// openNew maps the segment that the first near rank has made.
func (w *Window) openNew(s *source, l *layout) error {
	if w.own.index != 0 {
		if err := s.obtain(segmentName(w.token), w.targets[0].rank); err != nil {
			return err
		}
	}
	return w.open(s.file, l, w.own.index, w.service.strictOvercommit())
}

func (p *Plan) alignment(rank int) int {
	switch {
	case p.Flavor == Shared && !p.Apart && rank > 0:
		return 1
	case p.Size >= page:
		return max(p.Alignment, page) // so that its pages are on its own NUMA node
	}
	return max(p.Alignment, 2*cpu.Line)
}

// skew keeps a long part from starting where long arrays do, at or just past the start of a page. A copy
// is a third slower if its destination lies a few bytes further into a page than its source, since the
// processor then takes each load to depend on the store before it.
func (p *Plan) skew() int {
	if p.Flavor == Allocated && p.Size >= page && p.Alignment <= page/2 {
		return page / 2
	}
	return 0
}

// survey notes the shapes and the near ranks, and returns the entries of those.
func (w *Window) survey(entries []entry) (near []entry) {
	w.shapes = []Shape{entries[0].Shape}
	if slices.ContainsFunc(entries, func(e entry) bool { return e.Shape != w.shapes[0] }) {
		w.shapes = make([]Shape, len(entries))
		for rank, e := range entries {
			w.shapes[rank] = e.Shape
		}
	}
	for rank, e := range entries {
		// Ranks may share a host although their messages go through the network.
		if e.host == w.service.host || w.flavor == Shared {
			w.targets, near = append(w.targets, target{rank: rank, index: len(near), mappable: w.mapped || e.inHeap}), append(near, e)
		}
	}
	w.firstNear = w.targets[0].rank
	w.byRank = make([]*target, w.targets[len(near)-1].rank-w.firstNear+1)
	for i := range w.targets {
		w.byRank[w.targets[i].rank-w.firstNear] = &w.targets[i]
	}
	w.own, w.allMapped, w.fewWords = w.near(w.rank), w.mapped && len(near) == w.size, max(1, len(near)/2)
	return near
}

// settle readies the window for operations, which may come as soon as this rank has called agree.
func (w *Window) settle(plan *Plan, l *layout) {
	for i := range w.targets {
		t := &w.targets[i]
		t.shape = w.shapeOf(t.rank)
		t.useRow(&w.segment, len(w.targets))
		if w.mapped && (!plan.Apart || l.parts[i].size > 0) { // an empty part that lies apart has a nil base
			t.base = w.at(l.parts[i].offset)
		}
	}
	if w.flavor == Created {
		w.own.base = plan.Base
	}
	w.own.address = int(uintptr(w.own.base))
	w.engine.Lock()
	w.service.windows[w.id] = w
	w.engine.Unlock()
}

// agree returns an error on every rank if any has one: its own, or else the lowest rank's.
func (w *Window) agree(own error) error {
	culprit := []int{w.size}
	if own != nil {
		culprit[0] = w.rank
	}
	word := datatype.At(unsafe.Pointer(&culprit[0]), 1, datatype.Int64)
	err := w.comm.Collective(&coll.Call{Kind: coll.Allreduce, For: coll.WinCreate, InPlace: true, Op: reduce.Min, Receive: word})
	if err != nil || culprit[0] == w.size {
		return err
	}
	news := make([]byte, 512)
	if culprit[0] == w.rank {
		news[0] = byte(mpierr.ClassOf(own))
		copy(news[1:], own.Error())
	}
	err = w.comm.Collective(&coll.Call{Kind: coll.Bcast, For: coll.WinCreate, Root: culprit[0], Receive: datatype.Bytes(news)})
	return cmp.Or(own, err, mpierr.New(mpierr.Class(news[0]), "on rank %d of the window: %s", culprit[0], bytes.TrimRight(news[1:], "\x00")))
}
