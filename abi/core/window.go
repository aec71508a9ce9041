package main

import (
	"strings"
	"unsafe"

	"github.com/highball-mpi/highball/internal/comm"
	"github.com/highball-mpi/highball/internal/group"
	"github.com/highball-mpi/highball/internal/info"
	"github.com/highball-mpi/highball/internal/mpierr"
	"github.com/highball-mpi/highball/internal/rma"
)

// A window has the state that only C has. Its communicator has its name, attributes, hints and error handler.
type window struct {
	*rma.Window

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

func newWindow(c *comm.Comm, plan rma.Plan, hints *info.Info) (*window, error) {
	core, err := rma.New(c, plan)
	if err != nil {
		return nil, err
	}
	core.Comm().SetErrorHandler(&comm.ErrorHandler{Action: comm.Fatal})
	w := &window{Window: core, size: int64(plan.Size), unit: int32(plan.Unit), flavor: int32(plan.Flavor), model: MPI_WIN_UNIFIED}
	info.ForWindow.Take(&w.Comm().Hints, hints, true)
	return w, nil
}

func mpiWinCreate(base address, size, unit int, hints *info.Info, c *comm.Comm) (*window, error) {
	return newWindow(c, rma.Plan{Flavor: rma.Created, Shape: rma.Shape{Size: size, Unit: unit}, Base: unsafe.Pointer(pointerTo[byte](base))}, hints)
}

func mpiWinCreateDynamic(hints *info.Info, c *comm.Comm) (*window, error) {
	return newWindow(c, rma.Plan{Flavor: rma.Dynamic, Shape: rma.Shape{Unit: 1}}, hints)
}

func mpiWinAllocate(size, unit int, hints *info.Info, c *comm.Comm, to *address) (*window, error) {
	return allocateWindow(rma.Allocated, rma.Shape{Size: size, Unit: unit}, hints, c, to)
}

func mpiWinAllocateShared(size, unit int, hints *info.Info, c *comm.Comm, to *address) (*window, error) {
	return allocateWindow(rma.Shared, rma.Shape{Size: size, Unit: unit}, hints, c, to)
}

func allocateWindow(flavor rma.Flavor, shape rma.Shape, hints *info.Info, c *comm.Comm, to *address) (*window, error) {
	alignment, err := alignmentFor(hints)
	plan := rma.Plan{Flavor: flavor, Shape: shape, Alignment: int(min(alignment, 1<<62)), Err: err}
	apart, _ := hints.Get(info.NoncontiguousKey)
	plan.Apart = strings.TrimSpace(apart) == "true"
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
	if err := w.Comm().Attributes.Clear(*h); err != nil {
		return err
	}
	err := w.Free()
	if w.Freed() {
		windows.remove(s)
		*h = MPI_WIN_NULL
	}
	return err
}

func mpiWinGetGroup(w *window) (*group.Group, error) { return w.Comm().Group(), nil }
func mpiWinSetName(w *window, name string) error     { return mpiCommSetName(w.Comm(), name) }

func mpiWinGetName(w *window) (string, error) {
	if w == nil {
		return predefinedName(MPI_WIN_NULL), nil
	}
	return w.Comm().Name(), nil
}

func mpiWinSetInfo(w *window, hints *info.Info) error {
	info.ForWindow.Take(&w.Comm().Hints, hints, false)
	return nil
}

func mpiWinGetInfo(w *window) (*info.Info, error) { return info.ForWindow.InUse(&w.Comm().Hints), nil }

func mpiWinCreateKeyval(copier, deleter callback, state address) (int, error) {
	return createKeyval(winKind, ownerWin, copier, deleter, state)
}

func mpiWinFreeKeyval(key int) (int, error) { return freeKeyval(key, winKind) }

func mpiWinSetAttr(w *window, key int, value address) error {
	return w.Comm().Attributes.Set(w.Comm().Handle, asKeyval(key, winKind), value, calledFromFortran())
}

func mpiWinDeleteAttr(w *window, key int) error {
	return w.Comm().Attributes.Delete(w.Comm().Handle, asKeyval(key, winKind))
}

func mpiWinGetAttr(w *window, key int, to *address) (bool, error) {
	switch key {
	case MPI_WIN_BASE:
		base, _ := w.Own()
		*to = address(base)
		return true, nil
	case MPI_WIN_SIZE:
		return putPredefined(to, w.size, unsafe.Pointer(&w.size))
	case MPI_WIN_DISP_UNIT:
		return putPredefined(to, int64(w.unit), unsafe.Pointer(&w.unit))
	case MPI_WIN_CREATE_FLAVOR:
		return putPredefined(to, int64(w.flavor), unsafe.Pointer(&w.flavor))
	case MPI_WIN_MODEL:
		return putPredefined(to, int64(w.model), unsafe.Pointer(&w.model))
	}
	return getAttribute(&w.Comm().Attributes, winKind, key, to)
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
