package rma

import (
	"sync/atomic"
	"unsafe"

	"github.com/highball-mpi/highball/internal/coll"
	"github.com/highball-mpi/highball/internal/comm"
	"github.com/highball-mpi/highball/internal/cpu"
	"github.com/highball-mpi/highball/internal/group"
	"github.com/highball-mpi/highball/internal/mpierr"
	"github.com/highball-mpi/highball/internal/p2p"
)

// A Flavor says where a window's memory comes from. They are numbered as in the standard ABI.
type Flavor int

// The flavors.
const (
	Created   Flavor = 311 + iota // the program's own
	Allocated                     // the library's
	Dynamic                       // the program's, attached as it goes
	Shared                        // the library's, and every rank can load and store all of it
)

// A Shape is one rank's part of a window: its bytes, and those of a unit of displacement.
type Shape struct{ Size, Unit int }

// A Window is one rank's view of a window. It keeps a Shape for each rank, if those differ.
// Its other state grows only with the near ranks (those on this host), and those that it synchronises with.
type Window struct {
	plainOrder cpu.Order // of the accumulate locks

	service    *Service
	engine     *p2p.Engine
	comm       *comm.Comm // its own
	group      *group.Group
	id         uint64
	rank, size int
	flavor     Flavor
	credit     uint64
	shapes     []Shape // one if they are all alike
	freed      bool

	targets   []target  // the near ranks, in order
	byRank    []*target // for each rank from firstNear to the last near one; nil if it is far
	firstNear int
	own       *target
	mapped    bool // their memory is in the segment
	allMapped bool // and they are all the ranks
	fewWords  int  // the most that are quicker to update by atomic instructions than under the accumulate lock
	segment
	token uint64 // names this use of the segment

	// Operations read these without the engine's lock, so they are atomic.
	epoch uint32 // the kind of access epoch
	used  uint32 // 1 once an operation has been issued since the last fence

	access, exposure  []int
	accessed, origins lastGroup
	exposed           bool

	far      map[int]*standing // with the far ranks that it has synchronised with
	locks    int               // ranks that Lock has locked
	checkAll bool              // in LockAll: locks have to be taken
	waiters  fifo[waiter]

	regions      regions
	emptyRegions map[int]int // how often each address has been attached with no bytes
	failure      error       // from a target, for the next call that completes operations

	pollState // last, far from what calls read
}

// A target is a near rank: one on this host, which shares the window's segment.
type target struct {
	*control
	base        unsafe.Pointer // of its part, or nil while this process can't load and store that; atomic
	shape       Shape
	mappable    bool            // near ranks may load and store its part, which is in the segment or in its heap
	open        uint32          // closed, unless a lock or a start admits operations; atomic
	rank, index int             // in the window, and among the near ranks
	waiting     []uint64        // a bit for each near rank that waits for its lock
	counters    []noticeCounter // of the notices that each near rank has given it
	connection  *connection     // nil until it is needed
	standing
}

// The values of target.open.
const (
	closed = iota
	admitted
	alone // under an exclusive lock, so no other origin can look
)

// A standing is how far this rank has synchronised with another.
type standing struct {
	ticket  ticket
	notices [2]notices // of posts and of completions
}

func (w *Window) standingWith(rank int) *standing {
	if t := w.near(rank); t != nil {
		return &t.standing
	}
	return w.farStanding(rank)
}

func (w *Window) farStanding(rank int) *standing {
	if w.far == nil {
		w.far = map[int]*standing{}
	}
	if w.far[rank] == nil {
		w.far[rank] = new(standing)
	}
	return w.far[rank]
}

func (t *target) memory() unsafe.Pointer { return atomic.LoadPointer(&t.base) }

// Comm returns the window's own communicator, which has its group, name and error handler.
func (w *Window) Comm() *comm.Comm { return w.comm }

// Own returns this rank's part.
func (w *Window) Own() (unsafe.Pointer, Shape) { return w.own.base, w.shapeOf(w.rank) }

// Query returns a rank's part if this process can load and store it, and else nil and no bytes.
// ProcNull stands for the first rank that has any bytes, wherever they are.
func (w *Window) Query(rank int) (unsafe.Pointer, Shape, error) {
	if w.flavor == Dynamic {
		return nil, Shape{}, mpierr.New(mpierr.RMAFlavor, "a dynamic window has no memory of its own to ask about")
	}
	if err := w.checkUsable(); err != nil {
		return nil, Shape{}, err
	}
	if rank == comm.ProcNull {
		rank = w.firstWithBytes()
	}
	if err := w.checkRank(rank); err != nil {
		return nil, Shape{}, err
	}
	if t := w.near(rank); t != nil && (w.mapped || t == w.own) && t.base != nil {
		return t.base, w.shapeOf(rank), nil
	}
	return nil, Shape{Unit: w.shapeOf(rank).Unit}, nil
}

func (w *Window) firstWithBytes() int {
	for rank := range w.comm.Size() {
		if w.shapeOf(rank).Size > 0 {
			return rank
		}
	}
	return 0
}

// Free waits until no rank can reach the window any more, and gives up its memory.
func (w *Window) Free() error {
	w.engine.Lock()
	err := w.checkNoEpoch("free the window")
	if err == nil {
		w.service.flushAll(atTarget)
	}
	w.engine.Unlock()
	if err != nil {
		return err
	}
	if err := w.comm.Collective(&coll.Call{Kind: coll.Barrier, For: coll.WinFree}); err != nil {
		return err
	}
	w.service.keepSpare(spareSegment{w.segment, w.token, len(w.targets)})
	w.segment = segment{}
	return w.discard()
}

// Freed reports whether the window has ended, which it may have although Free failed.
func (w *Window) Freed() bool { return w.freed }

func (w *Window) discard() error {
	w.engine.Lock()
	delete(w.service.windows, w.id)
	w.freed, w.own, w.regions = true, new(target), nil
	w.setEpoch(epochNone)
	failure := w.takeFailure()
	w.engine.Unlock()
	w.unmap()
	if err := w.comm.Free(); err != nil {
		return err
	}
	return failure
}

func (w *Window) takeFailure() (err error) {
	if err = w.failure; err != nil {
		w.failure = nil
	}
	return err
}

func (w *Window) shapeOf(rank int) Shape { return w.shapes[min(rank, len(w.shapes)-1)] }

// near returns a rank's target if it is near, and else nil.
func (w *Window) near(rank int) *target {
	if i := uint(rank - w.firstNear); i < uint(len(w.byRank)) {
		return w.byRank[i]
	}
	return nil
}

func (w *Window) connectionTo(rank int) *connection {
	t := w.near(rank)
	if t != nil && t.connection != nil {
		return t.connection
	}
	c := w.service.connectionTo(w.group.Process(rank))
	if t != nil {
		t.connection = c
	}
	return c
}

func (w *Window) usable() bool { return !w.freed && w.comm.Usable() }

func (w *Window) checkUsable() error {
	if w.usable() {
		return nil
	}
	return w.whyUnusable()
}

func (w *Window) whyUnusable() error {
	if w.freed {
		return mpierr.New(mpierr.Win, "the window has been freed")
	}
	return w.comm.CheckUsable()
}

func (w *Window) checkRank(rank int) error {
	if uint(rank) >= uint(w.size) {
		return mpierr.New(mpierr.Rank, "target %d is not a rank of the window, which has ranks 0 to %d", rank, w.size-1)
	}
	return nil
}

// checkTarget is checkRank, but allows ProcNull.
func (w *Window) checkTarget(rank int) error {
	if rank == comm.ProcNull {
		return nil
	}
	return w.checkRank(rank)
}
