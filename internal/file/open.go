package file

import (
	"cmp"
	"errors"
	"math/bits"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"golang.org/x/sys/unix"

	"github.com/highball-mpi/highball/internal/coll"
	"github.com/highball-mpi/highball/internal/comm"
	"github.com/highball-mpi/highball/internal/file/counter"
	"github.com/highball-mpi/highball/internal/file/iotask"
	"github.com/highball-mpi/highball/internal/mpierr"
)

// A Mode says how a file is opened. The values are the standard ABI's.
type Mode int

// The bits of a mode.
const (
	Append Mode = 1 << iota // the pointers start at the end
	Create
	DeleteOnClose
	Exclusive
	ReadOnly
	ReadWrite
	Sequential
	UniqueOpen
	WriteOnly

	allModes = WriteOnly<<1 - 1
)

func (m Mode) check(name string) error {
	var fault string
	switch {
	case m&^allModes != 0:
		fault = "has bits that mean nothing"
	case bits.OnesCount(uint(m&(ReadOnly|ReadWrite|WriteOnly))) != 1:
		fault = "must have exactly one of MPI_MODE_RDONLY, MPI_MODE_RDWR and MPI_MODE_WRONLY"
	case m&ReadOnly != 0 && m&(Create|Exclusive) != 0:
		fault = "is for reading only, and so cannot create it"
	case m&ReadWrite != 0 && m&Sequential != 0:
		fault = "cannot have both MPI_MODE_RDWR and MPI_MODE_SEQUENTIAL"
	default:
		return nil
	}
	return mpierr.New(mpierr.Amode, "the mode for file %q %s", name, fault)
}

// flags returns the flags of open(2) for the rank that goes first, or for the others.
func (m Mode) flags(first bool) int {
	flags := os.O_RDONLY
	if m&ReadWrite != 0 {
		flags = os.O_RDWR
	} else if m&WriteOnly != 0 {
		flags = os.O_WRONLY
	}
	if first && m&Create != 0 {
		if flags |= os.O_CREATE; m&Exclusive != 0 {
			flags |= os.O_EXCL
		}
	}
	return flags
}

// splitPrefix takes off the prefix by which programs tell ROMIO the kind of file system.
// Any other colon is part of the path.
func splitPrefix(name string) (system, path string) {
	system, path, found := strings.Cut(name, ":")
	system = strings.ToLower(system)
	if found && slices.Contains([]string{"ufs", "nfs", "xfs", "lustre", "gpfs", "panfs", "pvfs2", "beegfs"}, system) {
		return system, path
	}
	return "", name
}

// Open opens a file on all ranks of c, or on none. Its errors go to handler.
func Open(c *comm.Comm, name string, mode Mode, info Info, handler *comm.ErrorHandler) (*File, error) {
	if err := c.CheckIntra("MPI_File_open"); err != nil {
		return nil, err
	}
	private, err := c.DupFor(coll.FileOpen, "file", name)
	if err != nil {
		return nil, err
	}
	private.SetErrorHandler(handler)
	f := &File{name: name, mode: mode, comm: private, shared: counter.New(private),
		collectives: iotask.NewQueue(private), independents: iotask.NewQueue(private),
		settings: settings{view: byteView(), hints: defaultHints(c.Size()).with(info)}}
	if err := f.open(); err != nil {
		if f.disk.file != nil {
			_ = f.disk.close() // nothing was written
		}
		return nil, cmp.Or(err, f.release())
	}
	return f, nil
}

// open has rank 0 go first, so that the file is created once, and a host that does not share it
// gives an error rather than a second file.
func (f *File) open() error {
	call := f.beginCollective(coll.FileOpen)
	if err := call.agreeOn(f.mode.check(f.name), "mode", int(f.mode)); err != nil {
		return err
	}
	var err error
	if call.leads() {
		err = f.openHere(true)
	}
	if err := call.agree(err); err != nil {
		return err
	}
	if !call.leads() {
		err = f.openHere(false)
	} else if f.mode&Append != 0 {
		f.pointer, err = f.disk.size()
		f.shared.Set(f.pointer)
	}
	f.pointer, err = call.broadcast(err, f.pointer)
	return err
}

func (f *File) openHere(first bool) error {
	system, path := splitPrefix(f.name)
	if f.path = path; f.mode&DeleteOnClose != 0 && !filepath.IsAbs(path) {
		directory, err := os.Getwd()
		if err != nil {
			return systemError("open", f.name, err)
		}
		f.path = directory + "/" + path // not cleaned: ".." may follow a link
	}
	f.disk.otherWriters = f.comm.Size() > 1 && f.mode&ReadOnly == 0
	open := func() error {
		return f.disk.open(f.name, path, f.mode.flags(first), f.settings.hints.permissions, system == "nfs")
	}
	if err := open(); !errors.Is(err, unix.ENOENT) {
		return err
	}
	// An NFS client remembers that a name was missing until it hears that the directory has changed.
	directory, _ := filepath.Split(path)
	_, _ = currentSize(unix.AT_FDCWD, directory) // the second try says what is wrong
	return open()
}

// Close completes all accesses, makes what was written durable, and closes the file. It is
// collective. The file is closed even if that fails, and all ranks then get an error.
func (f *File) Close() error {
	if err := f.checkOpen(); err != nil {
		return err
	}
	call := f.beginCollectiveAtRest(coll.FileClose)
	err := cmp.Or(f.takeUndelivered(), f.checkNoSplit())
	f.closed.Store(true)
	if f.mode&DeleteOnClose == 0 {
		err = cmp.Or(err, f.disk.sync())
	}
	err = call.agree(cmp.Or(err, f.disk.close()))
	if f.mode&DeleteOnClose != 0 {
		err = cmp.Or(err, call.lead(func() error { return systemError("delete", f.name, unix.Unlink(f.path)) }))
	}
	return cmp.Or(err, f.release())
}

func (f *File) release() error {
	f.shared.Free()
	return f.comm.Free()
}

// Delete removes a file.
func Delete(name string) error {
	_, path := splitPrefix(name)
	return systemError("delete", name, unix.Unlink(path))
}
