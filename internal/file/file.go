// Package file is MPI-IO, on any POSIX file system.
//
// Every rank opens the file itself. An access turns a buffer into a stream of bytes in the file's
// representation (stream.go), and a view says where each byte of that stream lies (view.go). The
// rank then moves the bytes itself (independent.go), or, if a collective access interleaves
// finely, trades them with the ranks that aggregate each stripe (twophase.go).
//
// Only bytes that the program gave are ever written: nothing is read, modified and written back,
// so no hole can get stale data. Nothing is cached either, so a write that has returned is with
// the kernel; where that caches a server's file, disk.go keeps it from trusting its copy.
//
// A file has a private communicator. Its collective calls run there strictly in order: the
// non-blocking ones in a queue, which a blocking one first drains.
package file

import (
	"sync"
	"sync/atomic"

	"github.com/highball-mpi/highball/internal/comm"
	"github.com/highball-mpi/highball/internal/file/counter"
	"github.com/highball-mpi/highball/internal/file/iotask"
	"github.com/highball-mpi/highball/internal/mpierr"
)

// A File is one rank's side of an open file. Any thread may use it, but the program must order
// its collective calls.
type File struct {
	name   string // as the program gave it
	path   string // absolute, since the program may change directory before it is deleted
	mode   Mode
	comm   *comm.Comm
	disk   disk
	shared *counter.Counter // the shared pointer, in elementary types
	closed atomic.Bool

	workspaces workspaces

	// There are two queues, so that an independent access never waits behind one that needs other ranks.
	collectives, independents *iotask.Queue
	backlog                   atomic.Int64 // how many accesses are queued in independents

	mu          sync.Mutex
	settings    settings
	pointer     int // the individual one, in elementary types
	split       *split
	undelivered []*deferredError
}

// settings are what an access takes from the file when it is called.
type settings struct {
	view   *view
	hints  hints
	atomic bool
}

func (f *File) current() settings {
	f.mu.Lock()
	defer f.mu.Unlock()
	return f.settings
}

// Comm returns the file's private communicator, which has its group and its error handler.
func (f *File) Comm() *comm.Comm { return f.comm }

// Name returns the name by which the file was opened.
func (f *File) Name() string { return f.name }

// Mode returns the mode in which it was opened.
func (f *File) Mode() Mode { return f.mode }

// Closed reports whether Close has ended the use of the file, even if that failed.
func (f *File) Closed() bool { return f.closed.Load() }

func (f *File) checkOpen() error {
	if f.Closed() {
		return mpierr.New(mpierr.File, "file %q is closed", f.name)
	}
	return nil
}

func (f *File) checkWritable() error {
	if f.mode&ReadOnly != 0 {
		return mpierr.New(mpierr.ReadOnly, "file %q was opened for reading only", f.name)
	}
	return nil
}

func (f *File) checkReadable() error {
	if f.mode&WriteOnly != 0 {
		return mpierr.New(mpierr.Access, "file %q was opened for writing only", f.name)
	}
	return nil
}

func (f *File) checkSeekable() error {
	if f.mode&Sequential != 0 {
		return mpierr.New(mpierr.UnsupportedOperation,
			"file %q was opened with MPI_MODE_SEQUENTIAL, so it can only be read or written at its shared pointer", f.name)
	}
	return f.checkOpen()
}
