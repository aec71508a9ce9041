package mpi

import (
	"io"

	"github.com/highball-mpi/highball/internal/datatype"
	"github.com/highball-mpi/highball/internal/file"
	"github.com/highball-mpi/highball/internal/mpierr"
)

// ReadAt fills data from an offset on, and returns the number of elements. Like every blocking
// read, it returns [io.EOF] if the file ends first.
func (f *File[T]) ReadAt(data []T, offset int64) (int, error) {
	return f.do(file.Read|file.Explicit, offset, data)
}

// WriteAt writes data from an offset on. It returns an error if it wrote less than all.
func (f *File[T]) WriteAt(data []T, offset int64) (int, error) {
	return f.do(file.Write|file.Explicit, offset, data)
}

// ReadAtAll is a collective ReadAt, which is much quicker where the ranks' views interleave.
func (f *File[T]) ReadAtAll(data []T, offset int64) (int, error) {
	return f.do(file.Read|file.Explicit|file.All, offset, data)
}

// WriteAtAll is a collective WriteAt.
func (f *File[T]) WriteAtAll(data []T, offset int64) (int, error) {
	return f.do(file.Write|file.Explicit|file.All, offset, data)
}

// Read reads at this rank's own pointer, and moves that past the elements that it has read.
func (f *File[T]) Read(data []T) (int, error) { return f.do(file.Read|file.Halts, 0, data) }

// Write writes at this rank's own pointer, and moves it.
func (f *File[T]) Write(data []T) (int, error) { return f.do(file.Write|file.Halts, 0, data) }

// ReadAll is a collective Read.
func (f *File[T]) ReadAll(data []T) (int, error) {
	return f.do(file.Read|file.All|file.Halts, 0, data)
}

// WriteAll is a collective Write.
func (f *File[T]) WriteAll(data []T) (int, error) {
	return f.do(file.Write|file.All|file.Halts, 0, data)
}

// Seek moves this rank's own pointer, as [io.Seeker] says.
func (f *File[T]) Seek(offset int64, whence int) (int64, error) {
	pointer, err := f.core.SeekOwn(int(offset), whence)
	return int64(pointer), located(err)
}

// ReadShared reads at the pointer that all ranks share, and moves it. They must have the same view.
func (f *File[T]) ReadShared(data []T) (int, error) { return f.do(file.Read|file.Shared, 0, data) }

// WriteShared writes at the shared pointer, so that what ranks write never overlaps, as in a log.
func (f *File[T]) WriteShared(data []T) (int, error) { return f.do(file.Write|file.Shared, 0, data) }

// ReadOrdered is a ReadShared by every rank, in their order. It is collective.
func (f *File[T]) ReadOrdered(data []T) (int, error) { return f.do(file.Read|file.Ordered, 0, data) }

// WriteOrdered is a WriteShared by every rank, in their order. It is collective.
func (f *File[T]) WriteOrdered(data []T) (int, error) { return f.do(file.Write|file.Ordered, 0, data) }

// SeekShared moves the shared pointer. It is collective.
func (f *File[T]) SeekShared(offset int64, whence int) error {
	return record().endWith(f.core.SeekShared(int(offset), whence))
}

// SharedPosition returns the shared pointer.
func (f *File[T]) SharedPosition() (int64, error) {
	pointer, err := f.core.SharedPosition()
	return int64(pointer), located(err)
}

// IreadAt starts a ReadAt. The status has the count, which is short if the file ends first.
func (f *File[T]) IreadAt(data []T, offset int64) (Request, error) {
	return f.start(file.Read|file.Explicit, offset, data)
}

// IwriteAt starts a WriteAt.
func (f *File[T]) IwriteAt(data []T, offset int64) (Request, error) {
	return f.start(file.Write|file.Explicit, offset, data)
}

// IreadAtAll starts a ReadAtAll.
func (f *File[T]) IreadAtAll(data []T, offset int64) (Request, error) {
	return f.start(file.Read|file.Explicit|file.All, offset, data)
}

// IwriteAtAll starts a WriteAtAll.
func (f *File[T]) IwriteAtAll(data []T, offset int64) (Request, error) {
	return f.start(file.Write|file.Explicit|file.All, offset, data)
}

// ReadViewAtAll is ReadAtAll into some elements of a slice, such as a grid without its halo.
func (f *File[T]) ReadViewAtAll(v View, offset int64) (int, error) {
	return f.move(file.Read|file.Explicit|file.All, offset, v.buf, f.checkView(v))
}

// WriteViewAtAll is WriteAtAll from some elements of a slice.
func (f *File[T]) WriteViewAtAll(v View, offset int64) (int, error) {
	return f.move(file.Write|file.Explicit|file.All, offset, v.buf, f.checkView(v))
}

func (f *File[T]) checkView(v View) error {
	err := v.Err()
	if err == nil && (v.elementSize != sizeOf[T]() || v.buf.Type.Uniform() != f.element.Uniform()) {
		return mpierr.New(mpierr.Type, "the view's elements are not those of file %q", f.Name())
	}
	return err
}

func (f *File[T]) do(way file.Way, offset int64, data []T) (int, error) {
	return f.move(way, offset, bufferAs(data, f.element), nil)
}

func (f *File[T]) move(way file.Way, offset int64, buf datatype.Buffer, refused error) (int, error) {
	defer recordWith(none, none, bufferBytes(buf)).end()
	size, err := f.core.Do(way, int(offset), buf, refused)
	if err == nil && size < buf.Size() {
		return size / sizeOf[T](), io.EOF
	}
	return size / sizeOf[T](), located(err)
}

func (f *File[T]) start(way file.Way, offset int64, data []T) (Request, error) {
	defer recordWith(none, none, len(data)*sizeOf[T]()).end()
	r, err := f.core.Start(way|file.Whole, int(offset), bufferAs(data, f.element), nil)
	return receiving(r, err, sizeOf[T]())
}
