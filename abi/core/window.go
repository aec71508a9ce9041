package main

import (
	"slices"
	"strings"
	"unsafe"

	"github.com/highball-mpi/highball/internal/comm"
	"github.com/highball-mpi/highball/internal/mpierr"
	"github.com/highball-mpi/highball/internal/rma"
)

// A window has the state that only C has. Its communicator has its name and its error handler.
type window struct {
	*rma.Window
	cache cache
	hints info

	// The predefined attributes, to which C gets pointers.
	size                int64
	unit, flavor, model int32
}

var windows = table[*window]{kind: winKind, indexBits: objectBits}

func asWin(name string, h handle) *window { return windows.get(name, h).value }

func putWin(to *handle, w *window) {
	if *to = MPI_WIN_NULL; w != nil {
		*to = windows.add(w)
		w.Comm().Handle = *to
	}
}

func onWin(h handle) errorTarget {
	if s := windows.find(h); s != nil {
		return commTarget{s.value.Comm()}
	}
	return nil
}

func newWindow(c *comm.Comm, plan rma.Plan, hints *info) (*window, error) {
	core, err := rma.New(c, plan)
	if err != nil {
		return nil, err
	}
	core.Comm().SetErrorHandler(&comm.ErrorHandler{Action: comm.Fatal})
	w := &window{Window: core, size: int64(plan.Size), unit: int32(plan.Unit), flavor: int32(plan.Flavor), model: MPI_WIN_UNIFIED}
	w.takeHints(hints, true)
	return w, nil
}

func mpiWinCreate(base address, size, unit int, hints *info, c *comm.Comm) (*window, error) {
	return newWindow(c, rma.Plan{Flavor: rma.Created, Shape: rma.Shape{Size: size, Unit: unit}, Base: unsafe.Pointer(pointerTo[byte](base))}, hints)
}

func mpiWinCreateDynamic(hints *info, c *comm.Comm) (*window, error) {
	return newWindow(c, rma.Plan{Flavor: rma.Dynamic, Shape: rma.Shape{Unit: 1}}, hints)
}

func mpiWinAllocate(size, unit int, hints *info, c *comm.Comm, to *address) (*window, error) {
	return allocateWindow(rma.Allocated, rma.Shape{Size: size, Unit: unit}, hints, c, to)
}

func mpiWinAllocateShared(size, unit int, hints *info, c *comm.Comm, to *address) (*window, error) {
	return allocateWindow(rma.Shared, rma.Shape{Size: size, Unit: unit}, hints, c, to)
}

func allocateWindow(flavor rma.Flavor, shape rma.Shape, hints *info, c *comm.Comm, to *address) (*window, error) {
	alignment, err := alignmentFor(hints)
	plan := rma.Plan{Flavor: flavor, Shape: shape, Alignment: int(min(alignment, 1<<62)), Err: err}
	if hints != nil {
		value, _ := hints.get(noncontiguousKey)
		plan.Apart = strings.TrimSpace(value) == "true"
	}
	w, err := newWindow(c, plan, hints)
	if err == nil {
		base, _ := w.Own()
		*to = address(base)
	}
	return w, err
}

func mpiWinSharedQuery(w *window, rank int, to *address) (size, unit int, err error) {
	base, shape, err := w.Query(rank)
	*to = address(base)
	return shape.Size, shape.Unit, err
}

func mpiWinAttach(w *window, base address, size int) error {
	return w.Attach(unsafe.Pointer(pointerTo[byte](base)), size)
}

func mpiWinDetach(w *window, base address) error {
	return w.Detach(unsafe.Pointer(pointerTo[byte](base)))
}

func mpiWinFree(h *handle) error {
	s := windows.get("win", *h)
	w := s.value
	if err := w.cache.clear(*h); err != nil {
		return err
	}
	err := w.Free()
	if w.Freed() {
		windows.remove(s)
		*h = MPI_WIN_NULL
	}
	return err
}

func mpiWinGetGroup(w *window) (*comm.Group, error) { return w.Comm().Group(), nil }
func mpiWinSetName(w *window, name string) error    { return mpiCommSetName(w.Comm(), name) }

func mpiWinGetName(w *window) (string, error) {
	if w == nil {
		return predefinedName(MPI_WIN_NULL), nil
	}
	return w.Comm().Name(), nil
}

const noncontiguousKey = "alloc_shared_noncontig"

// windowHints are the hints that a window remembers. But for the layout of shared memory, it is
// as quick without them.
var windowHints = []struct {
	key, initial string
	words        string // a value is a list of these
	atCreation   bool
}{
	{"no_locks", "false", "true false", false},
	{"accumulate_ordering", "rar,raw,war,waw", "none rar raw war waw", false},
	{"accumulate_ops", "same_op_no_op", "same_op same_op_no_op", false},
	{"mpi_accumulate_granularity", "0", "0", false},
	{"same_size", "false", "true false", false},
	{"same_disp_unit", "false", "true false", false},
	{noncontiguousKey, "false", "true false", true},
	{"mpi_memory_alloc_kinds", memoryKinds, "", true},
	{"mpi_assert_memory_alloc_kinds", "", "mpi system mpi:alloc_mem mpi:win_allocate mpi:win_allocate_shared", true},
}

func (w *window) takeHints(hints *info, creating bool) {
	for _, hint := range windowHints {
		if creating && hint.initial != "" {
			w.hints.set(hint.key, hint.initial)
		}
		if hints == nil || hint.atCreation && !creating {
			continue
		}
		value, found := hints.get(hint.key)
		value = strings.ReplaceAll(value, " ", "")
		unknown := func(word string) bool { return !slices.Contains(strings.Fields(hint.words), word) }
		if found && !slices.ContainsFunc(strings.Split(value, ","), unknown) {
			w.hints.set(hint.key, value)
		}
	}
}

func mpiWinSetInfo(w *window, hints *info) error {
	w.takeHints(hints, false)
	return nil
}

func mpiWinGetInfo(w *window) (*info, error) { return mpiInfoDup(&w.hints) }

func mpiWinCreateKeyval(copier, deleter callback, state address) (int, error) {
	return createKeyval(ownerWin, copier, deleter, state)
}

func mpiWinFreeKeyval(key int) (int, error) { return freeKeyval(key, winKind) }

func mpiWinSetAttr(w *window, key int, value address) error {
	return w.cache.set(winKind, w.Comm().Handle, key, value)
}

func mpiWinDeleteAttr(w *window, key int) error { return w.cache.delete(winKind, w.Comm().Handle, key) }

func mpiWinGetAttr(w *window, key int, to *address) (bool, error) {
	give := func(value int64, place unsafe.Pointer) {
		if *to = address(place); calledFromFortran() {
			*to = address(value)
		}
	}
	switch key {
	case MPI_WIN_BASE:
		base, _ := w.Own()
		*to = address(base)
	case MPI_WIN_SIZE:
		give(w.size, unsafe.Pointer(&w.size))
	case MPI_WIN_DISP_UNIT:
		give(int64(w.unit), unsafe.Pointer(&w.unit))
	case MPI_WIN_CREATE_FLAVOR:
		give(int64(w.flavor), unsafe.Pointer(&w.flavor))
	case MPI_WIN_MODEL:
		give(int64(w.model), unsafe.Pointer(&w.model))
	default:
		return w.cache.get(winKind, key, to), nil
	}
	return true, nil
}

func mpiWinCreateErrhandler(function callback) (*comm.ErrorHandler, error) {
	return &comm.ErrorHandler{Action: comm.User, For: "window", Func: func(c *comm.Comm, err error) {
		function.handleError(ownerWin, c.Handle, err)
	}}, nil
}

func mpiWinSetErrhandler(w *window, handler *comm.ErrorHandler) error {
	if handler.Action == comm.User && handler.For != "window" {
		return mpierr.New(mpierr.Arg, "errhandler was not made for a window")
	}
	w.Comm().SetErrorHandler(handler)
	return nil
}

func mpiWinGetErrhandler(w *window) (*comm.ErrorHandler, error) { return w.Comm().ErrorHandler(), nil }
func mpiWinCallErrhandler(w *window, code int) error            { return mpiCommCallErrhandler(w.Comm(), code) }
