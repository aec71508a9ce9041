package file

import (
	"errors"
	"io/fs"
	"slices"
	"sync/atomic"
	"syscall"

	"github.com/highball-mpi/highball/internal/mpierr"
)

// systemError gives an error of the kernel's, which may be nil, its class and the file's name.
func systemError(verb, name string, err error) error {
	if err == nil {
		return nil
	}
	errno, _ := errors.AsType[syscall.Errno](err)
	if inner, ok := errors.AsType[*fs.PathError](err); ok {
		err = inner.Err // the rest would repeat the path, unquoted
	} else if errno != 0 {
		err = errno
	}
	return mpierr.New(classOf(errno), "cannot %s file %q: %w", verb, name, err)
}

func classOf(errno syscall.Errno) mpierr.Class {
	switch errno {
	case syscall.ENOENT:
		return mpierr.NoSuchFile
	case syscall.EEXIST:
		return mpierr.FileExists
	case syscall.EACCES, syscall.EPERM:
		return mpierr.Access
	case syscall.EROFS:
		return mpierr.ReadOnly
	case syscall.ENOSPC:
		return mpierr.NoSpace
	case syscall.EDQUOT:
		return mpierr.Quota
	case syscall.ENAMETOOLONG, syscall.ENOTDIR, syscall.EISDIR, syscall.ELOOP:
		return mpierr.BadFile
	case syscall.EBUSY, syscall.ETXTBSY:
		return mpierr.FileInUse
	case syscall.EFAULT:
		return mpierr.Buffer
	case syscall.ENOMEM:
		return mpierr.NoMem
	}
	return mpierr.IO
}

// A deferredError is that of a non-blocking write. If the program frees the request, or never
// completes it, the next Sync or Close has to tell it.
type deferredError struct {
	error
	delivered atomic.Bool
}

func (e *deferredError) Unwrap() error { return e.error }
func (e *deferredError) Delivered()    { e.delivered.Store(true) }

func (f *File) deferError(err error) error {
	deferred := &deferredError{error: err}
	f.mu.Lock()
	defer f.mu.Unlock()
	// Each pruning is paid for by the appends that filled the list.
	if len(f.undelivered) == cap(f.undelivered) {
		f.undelivered = slices.DeleteFunc(f.undelivered, func(e *deferredError) bool { return e.delivered.Load() })
	}
	f.undelivered = append(f.undelivered, deferred)
	return deferred
}

func (f *File) takeUndelivered() error {
	f.mu.Lock()
	defer f.mu.Unlock()
	list := f.undelivered
	f.undelivered = nil
	for _, e := range list {
		if !e.delivered.Load() {
			return mpierr.New(mpierr.ClassOf(e), "an earlier non-blocking write failed: %w", e.error)
		}
	}
	return nil
}
