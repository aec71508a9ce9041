package mpi

import (
	"math"
	"unsafe"

	"github.com/highball-mpi/highball/internal/datatype"
	"github.com/highball-mpi/highball/internal/mpierr"
	"github.com/highball-mpi/highball/internal/rma"
)

// The classes of errors that only windows have.
var (
	ErrEpoch  error = mpierr.RMASync  // the call does not fit the window's fences, locks and posts
	ErrMemory error = mpierr.NoMem    // the host has too little memory for the window
	ErrRange  error = mpierr.RMARange // the elements are not all in the target's part of the window
	ErrWindow error = mpierr.Win      // the window has been freed
)

// A Window is a slice on each rank that the others can read and update, with no call by its owner.
// Operations name a rank, and the index in its slice at which they begin.
//
// They are issued within an epoch: between two calls of Fence, under Lock or LockAll, or between
// Start and Complete. Their slices are in use, and their results undefined, until the epoch ends
// or is flushed. Any goroutine may call, but an epoch belongs to the rank, not to a goroutine.
type Window[T any] struct {
	core    *rma.Window
	element *datatype.Type

	// room is for the operand and the result of one exchange. They can't be on the stack, since
	// another goroutine may store a reply.
	room      [2]T
	roomTaken uint32 // atomic
}

func newWindow[T any](c *Comm, flavor rma.Flavor, base unsafe.Pointer, length int) (*Window[T], error) {
	defer record().end()
	plan := rma.Plan{Flavor: flavor, Base: base, Shape: rma.Shape{Size: length * sizeOf[T](), Unit: sizeOf[T]()}}
	if typeOf[T]() == nil {
		plan.Err = errElement[T]()
	} else if length < 0 || length > math.MaxInt/sizeOf[T]() {
		plan.Err = mpierr.New(mpierr.Count, "a window cannot have %d elements", length)
	}
	core, err := rma.New(c.core, plan)
	if err != nil {
		return nil, locate(err)
	}
	return &Window[T]{core: core, element: typeOf[T]()}, nil
}

// AllocateWindow makes a window with length zeroed elements on this rank. Ranks of one host reach
// each other's by loads and stores, so it is the fastest kind. It is collective.
func AllocateWindow[T any](c *Comm, length int) (*Window[T], error) {
	return newWindow[T](c, rma.Allocated, nil, length)
}

// AllocateSharedWindow is AllocateWindow for ranks that are all on one host. Their slices follow
// each other in memory, and Shared returns any of them.
func AllocateSharedWindow[T any](c *Comm, length int) (*Window[T], error) {
	return newWindow[T](c, rma.Shared, nil, length)
}

// NewWindow makes a window of a slice that the program has. It is collective.
func NewWindow[T any](c *Comm, data []T) (*Window[T], error) {
	return newWindow[T](c, rma.Created, unsafe.Pointer(unsafe.SliceData(data)), len(data))
}

// NewDynamicWindow makes a window to which each rank may Attach slices at any time. Operations
// on it take an address in place of an index. It is collective.
func NewDynamicWindow[T any](c *Comm) (*Window[T], error) {
	return newWindow[T](c, rma.Dynamic, nil, 0)
}

// Attach adds a slice to a dynamic window, and returns the address by which other ranks name its
// first element. Addresses count bytes: see Advance.
func (w *Window[T]) Attach(data []T) (address int, err error) {
	memory := unsafe.Pointer(unsafe.SliceData(data))
	err = w.core.Attach(memory, len(data)*sizeOf[T]())
	return int(uintptr(memory)), located(err)
}

// Advance returns the address that lies n elements after another.
func (w *Window[T]) Advance(address, n int) int { return address + n*sizeOf[T]() }

// Detach undoes Attach.
func (w *Window[T]) Detach(data []T) error {
	return located(w.core.Detach(unsafe.Pointer(unsafe.SliceData(data))))
}

// Local returns this rank's slice. If the window allocated it, it must not be used after Free.
func (w *Window[T]) Local() []T { return windowSlice[T](w.core.Own()) }

// Shared returns a rank's slice if this process can load and store it, and otherwise nil. Like
// Local's, it ends with the window.
func (w *Window[T]) Shared(rank int) ([]T, error) {
	base, shape, err := w.core.Query(rank)
	return windowSlice[T](base, shape), located(err)
}

func windowSlice[T any](base unsafe.Pointer, shape rma.Shape) []T {
	if base == nil {
		return nil
	}
	return unsafe.Slice((*T)(base), shape.Size/sizeOf[T]())
}

// Group returns the window's ranks.
func (w *Window[T]) Group() Group { return Group{w.core.Comm().Group()} }

// SetName names the window in reports.
func (w *Window[T]) SetName(name string) { w.core.Comm().SetName(name) }

// Free ends the window. It is collective. One that is merely dropped keeps its memory.
func (w *Window[T]) Free() error { return record().endWith(w.core.Free()) }

// Fence completes all ranks' operations, and begins an epoch that is open to every rank. It is
// collective.
func (w *Window[T]) Fence() error { return record().endWith(w.core.Fence(0)) }

// Lock begins an epoch in which no other rank has a lock on the given one. Locks are granted in
// the order that they were asked for.
func (w *Window[T]) Lock(rank int) error {
	return recordWith(rank, none, none).endWith(w.core.Lock(rank, true, 0))
}

// LockShared is Lock, but lets other ranks hold shared locks too.
func (w *Window[T]) LockShared(rank int) error {
	return recordWith(rank, none, none).endWith(w.core.Lock(rank, false, 0))
}

// Unlock completes the operations on a rank, and gives up its lock.
func (w *Window[T]) Unlock(rank int) error {
	return recordWith(rank, none, none).endWith(w.core.Unlock(rank))
}

// LockAll is LockShared for every rank. It is not collective.
func (w *Window[T]) LockAll() error { return record().endWith(w.core.LockAll(0)) }

// UnlockAll completes all operations, and ends LockAll.
func (w *Window[T]) UnlockAll() error { return record().endWith(w.core.UnlockAll()) }

// Flush completes the operations on a locked rank, and keeps the lock.
func (w *Window[T]) Flush(rank int) error {
	return recordWith(rank, none, none).endWith(w.core.Flush(rank, false))
}

// FlushAll is Flush for every locked rank.
func (w *Window[T]) FlushAll() error { return record().endWith(w.core.FlushAll(false)) }

// FlushLocal waits only until the slices of the operations on a locked rank are free.
func (w *Window[T]) FlushLocal(rank int) error {
	return recordWith(rank, none, none).endWith(w.core.Flush(rank, true))
}

// Sync orders this goroutine's loads and stores on the window's slices. A loop that waits for
// an element to change calls it each time round.
func (w *Window[T]) Sync() error { return located(w.core.Sync()) }

// Post opens this rank's slice to a group of origins, until Wait.
func (w *Window[T]) Post(origins Group) error {
	return record().endWith(w.core.Post(origins.members(), 0))
}

// Start begins an epoch that is open to a group of targets, once they have posted.
func (w *Window[T]) Start(targets Group) error {
	return record().endWith(w.core.Start(targets.members(), 0))
}

// Complete ends the epoch that Start began.
func (w *Window[T]) Complete() error { return record().endWith(w.core.Complete()) }

// Wait returns when all the origins given to Post have completed, and their updates are here.
func (w *Window[T]) Wait() error { return record().endWith(w.core.Wait()) }

// Test is Wait if that would not block, and reports whether it was.
func (w *Window[T]) Test() (bool, error) {
	defer record().end()
	ended, err := w.core.Test()
	return ended, located(err)
}
