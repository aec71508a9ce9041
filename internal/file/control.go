package file

import (
	"cmp"

	"github.com/highball-mpi/highball/internal/coll"
	"github.com/highball-mpi/highball/internal/mpierr"
)

// Size returns the file's length in bytes.
func (f *File) Size() (int, error) {
	if err := f.checkOpen(); err != nil {
		return 0, err
	}
	f.comm.Engine().RunPostponed()
	return f.disk.size()
}

// SetSize cuts or extends the file. It is collective.
func (f *File) SetSize(size int) error { return f.reshape(coll.FileSetSize, size, f.disk.resize) }

// Preallocate reserves space for the first size bytes, and keeps what they hold. It is collective.
func (f *File) Preallocate(size int) error {
	return f.reshape(coll.FilePreallocate, size, f.disk.allocate)
}

func (f *File) reshape(kind coll.Kind, size int, do func(size int) error) error {
	if err := f.checkOpen(); err != nil {
		return err
	}
	err := cmp.Or(f.checkWritable(), f.checkSeekable())
	if size < 0 {
		err = mpierr.New(mpierr.Arg, "the size for file %q is %d, but must not be negative", f.name, size)
	}
	call := f.beginCollectiveAtRest(kind)
	if err := call.agreeOn(err, "size", size); err != nil {
		return err
	}
	return call.lead(func() error { return do(size) })
}

// Sync makes all ranks' writes durable, and those of other handles visible. It is collective, and fails on all ranks or none.
func (f *File) Sync() error {
	if err := f.checkOpen(); err != nil {
		return err
	}
	call := f.beginCollectiveAtRest(coll.FileSync)
	return call.agree(cmp.Or(f.takeUndelivered(), f.disk.sync(), f.disk.refresh()))
}

// Atomic reports whether the file is in atomic mode.
func (f *File) Atomic() bool { return f.current().atomic }

// SetAtomic sets the mode in which accesses that overlap happen one after another. It is collective.
func (f *File) SetAtomic(atomic bool) error {
	if err := f.checkOpen(); err != nil {
		return err
	}
	flag := 0
	if atomic {
		flag = 1
	}
	if err := f.beginCollectiveAtRest(coll.FileSetAtomicity).agreeOn(nil, "flag", flag); err != nil {
		return err
	}
	f.mu.Lock()
	defer f.mu.Unlock()
	f.settings.atomic = atomic
	return nil
}
