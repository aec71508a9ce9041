package rma

import (
	"slices"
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

// A Window is one rank's view of a window. What it keeps for each rank is a Shape, and only if
// they differ; the rest follows near ranks, and those that it has a lock on.
type Window struct {
	gateOrder cpu.Order

	state   mappedState
	service *Service
	engine  *p2p.Engine
	comm    *comm.Comm // its own
	group   *group.Group
	id      uint64
	rank    int
	flavor  Flavor
	credit  uint64
	base    unsafe.Pointer
	shapes  []Shape // one if they are all alike
	freed   bool

	// The near ranks, in order.
	near     []int
	me       int // this rank's index among them
	targets  []Target
	mapped   bool // their memory is in the segment
	fewWords int  // the most that are quicker to update one by one than to shut the gate on
	segment

	access, exposure   []int
	exposed            bool
	posts, completions tally // that have come, and that no call has used

	tickets  map[int]ticket // by target
	checkAll bool           // in LockAll: locks have to be taken
	waiters  fifo[waiter]

	regions      regions
	emptyRegions tally
	failure      error // from a target, for the next call that completes operations
}

// A tally counts each key.
type tally map[int]int

func (t tally) add(key int) { t[key]++ }

func (t tally) remove(key int) {
	if t[key]--; t[key] == 0 {
		delete(t, key)
	}
}

// Comm returns the window's own communicator, which has its group, name and error handler.
func (w *Window) Comm() *comm.Comm { return w.comm }

// Flavor says how the window was made.
func (w *Window) Flavor() Flavor { return w.flavor }

// Own returns this rank's part.
func (w *Window) Own() (unsafe.Pointer, Shape) { return w.base, w.shapeOf(w.rank) }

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
	if index, near := w.nearIndex(rank); near && w.targets[index].Base != nil {
		return w.targets[index].Base, w.shapeOf(rank), nil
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
	return w.discard()
}

// Freed reports whether the window has ended, which it may have although Free failed.
func (w *Window) Freed() bool { return w.freed }

func (w *Window) discard() error {
	w.engine.Lock()
	delete(w.service.windows, w.id)
	w.freed, w.base, w.regions = true, nil, nil
	atomic.StoreUint32(&w.state.Epoch, EpochNone)
	failure := w.takeFailure()
	w.engine.Unlock()
	w.unmap()
	if err := w.comm.Free(); err != nil {
		return err
	}
	return failure
}

func (w *Window) takeFailure() (err error) {
	err, w.failure = w.failure, nil
	return err
}

func (w *Window) shapeOf(rank int) Shape { return w.shapes[min(rank, len(w.shapes)-1)] }

func (w *Window) nearIndex(rank int) (index int, near bool) {
	if w.state.Count > 0 {
		index = rank - int(w.state.First)
		return index, uint(index) < uint(w.state.Count)
	}
	return slices.BinarySearch(w.near, rank)
}

func (w *Window) connectionTo(rank int) *connection {
	return w.service.connectionTo(w.group.Process(rank))
}

func (w *Window) checkUsable() error {
	if w.freed {
		return mpierr.New(mpierr.Win, "the window has been freed")
	}
	return w.comm.CheckUsable()
}

func (w *Window) checkRank(rank int) error {
	if uint(rank) >= uint(w.group.Size()) {
		return mpierr.New(mpierr.Rank, "target %d is not a rank of the window, which has ranks 0 to %d", rank, w.group.Size()-1)
	}
	return nil
}
