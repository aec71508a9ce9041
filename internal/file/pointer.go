package file

import (
	"cmp"
	"io"

	"github.com/highball-mpi/highball/internal/coll"
	"github.com/highball-mpi/highball/internal/mpierr"
)

// Position returns the individual pointer.
func (f *File) Position() (int, error) {
	f.mu.Lock()
	defer f.mu.Unlock()
	return f.pointer, f.checkSeekable()
}

// SeekOwn moves the individual pointer, and returns it. whence is as in package io.
func (f *File) SeekOwn(offset, whence int) (int, error) {
	if err := f.checkSeekable(); err != nil {
		return 0, err
	}
	f.mu.Lock()
	defer f.mu.Unlock()
	target, err := f.target(f.settings.view, f.pointer, offset, whence)
	if err == nil {
		f.pointer = target
	}
	return f.pointer, err
}

// SharedPosition returns the shared pointer.
func (f *File) SharedPosition() (int, error) {
	if err := f.checkSeekable(); err != nil {
		return 0, err
	}
	f.comm.Engine().RunPostponed()
	return f.shared.Add(0)
}

// SeekShared moves the shared pointer. It is collective.
func (f *File) SeekShared(offset, whence int) error {
	if err := f.checkSeekable(); err != nil {
		return err
	}
	call := f.beginCollective(coll.FileSeekShared)
	if err := call.agreeOn(nil, "offset or whence", offset, whence); err != nil {
		return err
	}
	return call.lead(func() error {
		pointer, lost := f.shared.Add(0)
		target, err := f.target(f.current().view, pointer, offset, whence)
		if err = cmp.Or(lost, err); err == nil {
			f.shared.Set(target)
		}
		return err
	})
}

func (f *File) target(v *view, pointer, offset, whence int) (int, error) {
	switch whence {
	case io.SeekStart:
	case io.SeekCurrent:
		offset += pointer
	case io.SeekEnd:
		size, err := f.disk.size()
		if err != nil {
			return 0, err
		}
		offset += v.endOf(size)
	default:
		return 0, mpierr.New(mpierr.Arg, "whence names neither the start of file %q, nor its pointer, nor its end", f.name)
	}
	return offset, f.checkReach(v, offset, 0)
}

// advance moves the individual pointer past an access, and returns where that begins.
func (f *File) advance(v *view, size int) (int, error) {
	f.mu.Lock()
	defer f.mu.Unlock()
	offset := f.pointer
	if err := f.checkReach(v, offset, size); err != nil {
		return 0, err
	}
	f.pointer += size / v.unit
	return offset, nil
}

// retreat puts the individual pointer after the elementary types that an access has moved, unless
// another thread has used it since.
func (f *File) retreat(a *access, moved int) {
	f.mu.Lock()
	defer f.mu.Unlock()
	if unit := a.view.unit; f.pointer == (a.position+a.size)/unit {
		f.pointer = a.position/unit + moved
	}
}

// orderedOffset moves the shared pointer past all ranks' accesses, and returns where this one's begins.
func (call collective) orderedOffset(length int) (offset int, err error) {
	lengths, err := gather(call, length)
	if err != nil {
		return 0, err
	}
	total := 0
	for rank, length := range lengths {
		if rank == call.file.comm.Rank() {
			offset = total
		}
		total += length
	}
	// Only now is every rank done with its earlier uses of the pointer.
	var first int
	if call.leads() {
		first, err = call.file.shared.Add(total)
	}
	first, err = call.broadcast(err, first)
	return first + offset, err
}
