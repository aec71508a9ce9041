package bind

import (
	"cmp"
	"io"
	"maps"
	"slices"
	"sync/atomic"

	"github.com/highball-mpi/highball/abi/core/handles"
	"github.com/highball-mpi/highball/abi/core/program"
	. "github.com/highball-mpi/highball/abi/standard"
	"github.com/highball-mpi/highball/internal/comm"
	"github.com/highball-mpi/highball/internal/datatype"
	"github.com/highball-mpi/highball/internal/file"
	"github.com/highball-mpi/highball/internal/info"
	"github.com/highball-mpi/highball/internal/mpierr"
)

// A fileObject is a file with the state that only C has. Its handle and its error handler are
// those of its private communicator, so that a request's error finds them.
type fileObject struct {
	*file.File
	types atomic.Pointer[[2]*typeObject] // the view's etype and filetype, once one has been set
}

var (
	files = handles.Table[*fileObject]{Kind: handles.File, IndexBits: handles.ObjectBits}

	// nullFileHandler is MPI_FILE_NULL's, which new files inherit, once the program has set it.
	nullFileHandler atomic.Pointer[comm.ErrorHandler]
)

func AsFile(name string, h handle) *fileObject { return files.Get(name, h) }

func PutFile(to *handle, f *fileObject) {
	*to = MPI_FILE_NULL
	if f != nil {
		f.Comm().Handle = files.Add(f)
		*to = f.Comm().Handle
	}
}

// A fileTarget is a file's private communicator, or nil for MPI_FILE_NULL.
type fileTarget struct{ comm *comm.Comm }

func OnFile(h handle) errorTarget {
	if s := files.Find(h); s != nil {
		return s.target()
	}
	return fileTarget{}
}

func (f *fileObject) target() fileTarget {
	if f == nil {
		return fileTarget{}
	}
	return fileTarget{f.Comm()}
}

func (t fileTarget) handler() *comm.ErrorHandler {
	if t.comm != nil {
		return t.comm.ErrorHandler()
	}
	return cmp.Or(nullFileHandler.Load(), &comm.ErrorHandler{Action: comm.Return, Handle: MPI_ERRORS_RETURN})
}

func (t fileTarget) raise(err error) {
	switch handler := t.handler(); {
	case handler.Action == comm.Fatal, handler.Action == comm.Abort, started.Load() == nil:
		endJobFor(err)
	case handler.Func != nil:
		handler.Func(t.comm, err)
	}
}

func MPI_File_create_errhandler(function program.Callback) (*comm.ErrorHandler, error) {
	return &comm.ErrorHandler{Action: comm.User, For: "file", Func: func(c *comm.Comm, err error) {
		h := handle(MPI_FILE_NULL)
		if c != nil {
			h = c.Handle
		}
		handleError(function, program.File, h, err)
	}}, nil
}

func MPI_File_set_errhandler(f *fileObject, handler *comm.ErrorHandler) error {
	if madeFor("file", handler); f == nil {
		nullFileHandler.Store(handler)
	} else {
		f.Comm().SetErrorHandler(handler)
	}
	return nil
}

func MPI_File_get_errhandler(f *fileObject) (*comm.ErrorHandler, error) {
	return f.target().handler(), nil
}

func MPI_File_call_errhandler(f *fileObject, code int) error {
	return callErrhandler(f.target(), f.target().handler(), code)
}

func MPI_File_open(c *comm.Comm, name string, mode int, hints *info.Info) (*fileObject, error) {
	f, err := file.Open(c, name, file.Mode(mode), hints.Map(), fileTarget{}.handler())
	if err != nil {
		return nil, err
	}
	return &fileObject{File: f}, nil
}

// The handle ends even if closing fails, so a handler is given MPI_FILE_NULL.
func MPI_File_close(h *handle) error {
	f := files.Get("fh", *h)
	err := f.Close()
	files.Free("fh", h).Comm().Handle = MPI_FILE_NULL
	return err
}

func MPI_File_delete(name string, _ *info.Info) error { return file.Delete(name) }

func MPI_File_get_info(f *fileObject) (*info.Info, error) {
	used, hints := new(info.Info), f.Info()
	for _, key := range slices.Sorted(maps.Keys(hints)) {
		if len(hints[key]) <= MPI_MAX_INFO_VAL { // a file's name may be longer
			used.Set(key, hints[key])
		}
	}
	used.Set(info.MemoryKindsKey, info.MemoryKinds)
	return used, nil
}

func MPI_File_set_view(f *fileObject, displacement int, etype, filetype *typeObject, datarep string, hints *info.Info) error {
	form, err := findDatarep(datarep)
	if !etype.committed.Load() || !filetype.committed.Load() {
		err = mpierr.New(mpierr.Type, "etype or filetype has not been committed: call MPI_Type_commit on it first")
	}
	view := file.View{Displacement: displacement, Elementary: etype.Type, Tile: filetype.Type, Representation: form}
	if err = f.SetView(view, hints.Map(), err); err == nil {
		f.types.Store(&[2]*typeObject{etype, filetype})
	}
	return err
}

func MPI_File_get_view(f *fileObject) (displacement int, etype, filetype *typeObject, datarep string, err error) {
	view, bytes := f.View(), predefinedObject(datatype.Byte)
	types := cmp.Or(f.types.Load(), &[2]*typeObject{bytes, bytes})
	return view.Displacement, types[0].twin(), types[1].twin(), view.Representation.Name, nil
}

// origin turns MPI's whence into package io's, or into none of them.
func origin(whence int) int {
	switch whence {
	case MPI_SEEK_SET:
		return io.SeekStart
	case MPI_SEEK_CUR:
		return io.SeekCurrent
	case MPI_SEEK_END:
		return io.SeekEnd
	}
	return -1
}

func MPI_File_seek(f *fileObject, offset, whence int) error {
	_, err := f.SeekOwn(offset, origin(whence))
	return err
}

func MPI_File_seek_shared(f *fileObject, offset, whence int) error {
	return f.SeekShared(offset, origin(whence))
}
