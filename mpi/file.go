package mpi

import (
	"cmp"
	"io"
	"io/fs"
	"os"
	"reflect"
	"strconv"

	"github.com/highball-mpi/highball/internal/datatype"
	"github.com/highball-mpi/highball/internal/file"
	"github.com/highball-mpi/highball/internal/mpierr"
)

// The classes of errors that files add. Where the kernel gave the error, errors.Is also finds
// that, so [fs.ErrNotExist], [fs.ErrExist] and [fs.ErrPermission] work as usual.
var (
	ErrAccess     error = mpierr.Access     // permission is denied, or the file is open for writing only
	ErrConversion error = mpierr.Conversion // a value does not fit the file's representation
	ErrFile       error = mpierr.File       // the file is closed
	ErrIO         error = mpierr.IO         // the file system failed in some other way
	ErrMode       error = mpierr.Amode      // the flags contradict each other
	ErrNoSpace    error = mpierr.NoSpace    // the disk is full
	ErrNotSame    error = mpierr.NotSame    // the ranks differ in an argument that they must share
	ErrQuota      error = mpierr.Quota      // the user's quota is spent
	ErrReadOnly   error = mpierr.ReadOnly   // the file, or its file system, is for reading only
)

// A File is a file of elements of type T, which the ranks of a communicator have opened together.
// Offsets and counts are in elements of this rank's view, which at first is the whole file.
// A File[byte] is an [io.ReaderAt], an [io.WriterAt], an [io.ReadWriteSeeker] and an [io.Closer].
//
// Any goroutine may use it, but each rank must make its collective calls in the same order.
type File[T any] struct {
	core    *file.File
	element *datatype.Type
	form    *file.Representation
}

// A FileOption changes how a file is opened.
type FileOption func(*fileOptions)

type fileOptions struct {
	mode     file.Mode
	portable bool
	hints    file.Info
}

// DeleteOnClose makes a file temporary.
func DeleteOnClose() FileOption { return func(o *fileOptions) { o.mode |= file.DeleteOnClose } }

// Portable stores numbers in the standard's external32 form, which is big-endian.
// All the fields of an element must then have one type.
func Portable() FileOption { return func(o *fileOptions) { o.portable = true } }

// FileHint passes one of MPI's hints, such as "cb_nodes". Hints affect only speed.
func FileHint(key, value string) FileOption { return func(o *fileOptions) { o.hints[key] = value } }

// Open opens a file for reading. It is collective.
func Open[T any](c *Comm, name string, options ...FileOption) (*File[T], error) {
	return OpenFile[T](c, name, os.O_RDONLY, 0, options...)
}

// Create creates or empties a file, and opens it for reading and writing. It is collective.
func Create[T any](c *Comm, name string, options ...FileOption) (*File[T], error) {
	return OpenFile[T](c, name, os.O_RDWR|os.O_CREATE|os.O_TRUNC, 0o666, options...)
}

// OpenFile is the collective form of [os.OpenFile]: it succeeds on all ranks or on none.
// With os.O_APPEND the pointers start at the end, but each write goes where it is told.
func OpenFile[T any](c *Comm, name string, flag int, perm fs.FileMode, options ...FileOption) (*File[T], error) {
	defer record().end()
	o := fileOptions{mode: modeOf(flag), hints: file.Info{"file_perm": strconv.FormatUint(uint64(perm.Perm()), 8)}}
	for _, option := range options {
		option(&o)
	}
	f := &File[T]{element: typeOf[T](), form: file.Native()}
	if f.element == nil {
		return nil, locate(errElement[T]())
	}
	if goType := reflect.TypeFor[T](); o.portable {
		if f.form = file.External32(); !f.element.Predefined() && compositeOf(goType).scalar == nil {
			return nil, locate(mpierr.New(mpierr.Type, "a %v has fields of several types, so it has no portable form", goType))
		}
	}
	var err error
	if f.core, err = file.Open(c.core, name, o.mode, o.hints, nil); err != nil {
		return nil, locate(err)
	}
	if err := f.prepare(flag); err != nil {
		return nil, locate(cmp.Or(err, f.core.Close()))
	}
	return f, nil
}

// modeOf gives a mode that is refused for flags that it does not know.
func modeOf(flag int) file.Mode {
	mode := file.ReadOnly
	if flag&(os.O_RDWR|os.O_WRONLY) != 0 {
		mode = 0
	}
	for known, bit := range map[int]file.Mode{
		os.O_RDWR: file.ReadWrite, os.O_WRONLY: file.WriteOnly, os.O_CREATE: file.Create,
		os.O_EXCL: file.Exclusive, os.O_APPEND: file.Append, os.O_TRUNC: 0,
	} {
		if flag&known != 0 {
			mode, flag = mode|bit, flag&^known
		}
	}
	if flag != 0 {
		return -1
	}
	return mode
}

func (f *File[T]) prepare(flag int) error {
	if flag&os.O_TRUNC != 0 {
		if err := f.core.SetSize(0); err != nil {
			return err
		}
	}
	if err := f.setView(0, Layout{}); err != nil || flag&os.O_APPEND == 0 {
		return err
	}
	_, err := f.core.SeekOwn(0, io.SeekEnd)
	return cmp.Or(f.core.SeekShared(0, io.SeekEnd), err)
}

// Close stores what was written, and closes the file. It is collective, and its error matters:
// a file system may tell only now that it is full.
func (f *File[T]) Close() error { return record().endWith(f.core.Close()) }

// Name returns the name by which the file was opened.
func (f *File[T]) Name() string { return f.core.Name() }

// Size returns the length of the whole file, in bytes.
func (f *File[T]) Size() (int64, error) {
	size, err := f.core.Size()
	return int64(size), located(err)
}

// Truncate sets that length. It is collective.
func (f *File[T]) Truncate(bytes int64) error { return record().endWith(f.core.SetSize(int(bytes))) }

// Preallocate reserves space for the first bytes of the file. It is collective.
func (f *File[T]) Preallocate(bytes int64) error {
	return record().endWith(f.core.Preallocate(int(bytes)))
}

// Sync stores every rank's writes, and lets the others read them. It is collective.
func (f *File[T]) Sync() error { return record().endWith(f.core.Sync()) }

// SetAtomic sets the mode in which accesses that overlap happen one after another. It is collective.
func (f *File[T]) SetAtomic(atomic bool) error { return record().endWith(f.core.SetAtomic(atomic)) }

// Hints returns the hints in use.
func (f *File[T]) Hints() map[string]string { return f.core.Info() }

// A Layout is a pattern of elements, which repeats through a file. The zero Layout is all of them.
type Layout struct {
	tile func(element *datatype.Type) (*datatype.Type, error)
}

// Box returns the layout of a box within an array of the given shape, whose last index varies
// fastest. The box has its first corner at start, and the given size.
func Box(shape, start, size []int) Layout {
	return Layout{func(element *datatype.Type) (*datatype.Type, error) {
		return datatype.Subarray(shape, size, start, datatype.OrderC, element)
	}}
}

// Cyclic returns the layout of one rank's runs, where runs of length elements are dealt to the ranks in turn.
func Cyclic(length, rank, ranks int) Layout {
	return Box([]int{ranks, length}, []int{rank, 0}, []int{1, length})
}

// SetView has this rank see only the elements of a layout, which begins after skip bytes of the
// file. Offsets then count those elements, and both pointers are at zero. It is collective.
func (f *File[T]) SetView(skip int64, layout Layout) error {
	return record().endWith(f.setView(skip, layout))
}

func (f *File[T]) setView(skip int64, layout Layout) (err error) {
	view := file.View{Displacement: int(skip), Elementary: f.element, Tile: f.element, Representation: f.form}
	if layout.tile != nil {
		view.Tile, err = layout.tile(f.element)
	}
	return f.core.SetView(view, nil, err)
}
