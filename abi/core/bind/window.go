package bind

import (
	"strings"
	"unsafe"

	"github.com/highball-mpi/highball/abi/core/arg"
	"github.com/highball-mpi/highball/abi/core/handles"
	"github.com/highball-mpi/highball/abi/core/program"
	. "github.com/highball-mpi/highball/abi/standard"
	"github.com/highball-mpi/highball/internal/comm"
	"github.com/highball-mpi/highball/internal/info"
	"github.com/highball-mpi/highball/internal/rma"
)

// A window has the state that only C has. Its communicator has its name, attributes, hints and error handler.
type window struct {
	*rma.Window

	// The predefined attributes, to which C gets pointers.
	size                int64
	unit, flavor, model int32
}

var windows = handles.Table[*window]{Kind: handles.Win, IndexBits: handles.ObjectBits}

func PeekWin(h handle) *window { return windows.Peek(h) }

func AsWin(name string, h handle) *window { return windows.Get(name, h) }

func PutWin(to *handle, w *window) {
	if *to = MPI_WIN_NULL; w != nil {
		*to = windows.Add(w)
		w.Comm().Handle = *to
	}
}

func OnWin(h handle) errorTarget {
	if s := windows.Find(h); s != nil {
		return commTarget{s.Comm()}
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

func MPI_Win_create(base address, size, unit int, hints *info.Info, c *comm.Comm) (*window, error) {
	return newWindow(c, rma.Plan{Flavor: rma.Created, Shape: rma.Shape{Size: size, Unit: unit}, Base: unsafe.Pointer(arg.Pointer[byte](base))}, hints)
}

func MPI_Win_create_dynamic(hints *info.Info, c *comm.Comm) (*window, error) {
	return newWindow(c, rma.Plan{Flavor: rma.Dynamic, Shape: rma.Shape{Unit: 1}}, hints)
}

func MPI_Win_allocate(size, unit int, hints *info.Info, c *comm.Comm, to *address) (*window, error) {
	return allocateWindow(rma.Allocated, rma.Shape{Size: size, Unit: unit}, hints, c, to)
}

func MPI_Win_allocate_shared(size, unit int, hints *info.Info, c *comm.Comm, to *address) (*window, error) {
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

func MPI_Win_shared_query(w *window, rank int, to *address) (size, unit int, err error) {
	base, shape, err := w.Query(rank)
	*to = address(base)
	return shape.Size, shape.Unit, err
}

func MPI_Win_attach(w *window, base address, size int) error {
	return w.Attach(unsafe.Pointer(arg.Pointer[byte](base)), size)
}

func MPI_Win_detach(w *window, base address) error {
	return w.Detach(unsafe.Pointer(arg.Pointer[byte](base)))
}

func MPI_Win_free(h *handle) error {
	w := windows.Get("win", *h)
	if err := w.Comm().Attributes.Clear(*h); err != nil {
		return err
	}
	err := w.Free()
	if w.Freed() {
		windows.Free("win", h)
	}
	return err
}

func MPI_Win_set_name(w *window, name string) error { return MPI_Comm_set_name(w.Comm(), name) }

func MPI_Win_get_name(w *window) (string, error) {
	if w == nil {
		return HandleName(MPI_WIN_NULL), nil
	}
	return w.Comm().Name(), nil
}

func MPI_Win_set_info(w *window, hints *info.Info) error {
	info.ForWindow.Take(&w.Comm().Hints, hints, false)
	return nil
}

func MPI_Win_get_info(w *window) (*info.Info, error) {
	return info.ForWindow.InUse(&w.Comm().Hints), nil
}

func MPI_Win_create_keyval(copier, deleter program.Callback, state address) (int, error) {
	return createKeyval(handles.Win, program.Win, copier, deleter, state)
}

func MPI_Win_free_keyval(key int) (int, error) { return freeKeyval(key, handles.Win) }

func MPI_Win_set_attr(w *window, key int, value address, fortran bool) error {
	return w.Comm().Attributes.Set(w.Comm().Handle, asKeyval(key, handles.Win), value, fortran)
}

func MPI_Win_delete_attr(w *window, key int) error {
	return w.Comm().Attributes.Delete(w.Comm().Handle, asKeyval(key, handles.Win))
}

func MPI_Win_get_attr(w *window, key int, to *address, fortran bool) (bool, error) {
	switch key {
	case MPI_WIN_BASE:
		base, _ := w.Own()
		*to = address(base)
		return true, nil
	case MPI_WIN_SIZE:
		return putPredefined(to, fortran, w.size, unsafe.Pointer(&w.size))
	case MPI_WIN_DISP_UNIT:
		return putPredefined(to, fortran, int64(w.unit), unsafe.Pointer(&w.unit))
	case MPI_WIN_CREATE_FLAVOR:
		return putPredefined(to, fortran, int64(w.flavor), unsafe.Pointer(&w.flavor))
	case MPI_WIN_MODEL:
		return putPredefined(to, fortran, int64(w.model), unsafe.Pointer(&w.model))
	}
	return getAttribute(&w.Comm().Attributes, handles.Win, key, to, fortran)
}

func MPI_Win_create_errhandler(function program.Callback) (*comm.ErrorHandler, error) {
	return &comm.ErrorHandler{Action: comm.User, For: "window", Func: func(c *comm.Comm, err error) {
		handleError(function, program.Win, c.Handle, err)
	}}, nil
}

func MPI_Win_set_errhandler(w *window, handler *comm.ErrorHandler) error {
	w.Comm().SetErrorHandler(madeFor("window", handler))
	return nil
}

func MPI_Win_call_errhandler(w *window, code int) error {
	return MPI_Comm_call_errhandler(w.Comm(), code)
}
