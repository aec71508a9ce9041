package file

import (
	"cmp"
	"errors"
	"io"
	"os"
	"sync"
	"sync/atomic"
	"syscall"
	"unsafe"

	"golang.org/x/sys/unix"

	"github.com/highball-mpi/highball/internal/descriptor"
)

// A disk is the file as the kernel has it. A transfer carries on after a signal, and after one
// system call has moved only a part, as it does from 2 GiB up.
type disk struct {
	name  string
	file  *os.File
	dirty atomic.Bool // changed since the last sync

	// Calls on the descriptor hold closing for reading, so that none can reach a later file of that number.
	closing sync.RWMutex
	fd      int // -1 once it is closed

	// An NFS client revalidates its cache when it takes a lock, and writes it back on unlocking.
	// Without locks, hosts that write to one page would undo each other's bytes.
	alwaysLocks bool
	locking     sync.Mutex // the kernel does not tell this process's threads apart

	// A FUSE client trusts its cache for a time, locks or not, so it is told when to forget.
	keepsCache   bool
	otherWriters bool // the file's other ranks may write
}

func (d *disk) open(name, path string, flags int, permissions os.FileMode, nfs bool) (err error) {
	d.name = name
	if d.file, err = descriptor.OpenFile(path, flags, permissions); err != nil {
		return systemError("open", name, err)
	}
	d.fd = int(d.file.Fd())
	status, err := d.file.Stat()
	if err == nil && status.IsDir() {
		err = unix.EISDIR
	}
	var system unix.Statfs_t
	err = cmp.Or(err, d.control(func(fd int) error { return unix.Fstatfs(fd, &system) }))
	d.alwaysLocks = nfs || system.Type == unix.NFS_SUPER_MAGIC
	if d.keepsCache = system.Type == unix.FUSE_SUPER_MAGIC && err == nil && status.Mode().IsRegular(); err != nil {
		return systemError("open", name, err)
	}
	return d.refresh()
}

func (d *disk) close() error {
	d.closing.Lock()
	defer d.closing.Unlock()
	d.fd = -1
	return systemError("close", d.name, d.file.Close())
}

// control makes system calls on the descriptor, again if a signal interrupts it.
func (d *disk) control(call func(fd int) error) error {
	d.closing.RLock()
	defer d.closing.RUnlock()
	if d.fd < 0 {
		return os.ErrClosed
	}
	for {
		if err := call(d.fd); err != unix.EINTR {
			return err
		}
	}
}

// read fills room, or as much of it as lies before the end of the file.
func (d *disk) read(room []byte, offset int) (int, error) { return d.transfer(false, room, offset) }

func (d *disk) write(data []byte, offset int) (int, error) { return d.transfer(true, data, offset) }

// transfer also counts the bytes that went before a failure. It makes its own system calls, because the
// kernel leaves the processor unable to predict returns, so each function on the way there is costly.
func (d *disk) transfer(write bool, data []byte, offset int) (moved int, err error) {
	verb, call := "read", uintptr(unix.SYS_PREAD64)
	if write {
		verb, call = "write", unix.SYS_PWRITE64
	}
	d.closing.RLock()
	if d.fd < 0 {
		err = os.ErrClosed
	}
	for moved < len(data) && err == nil {
		n, _, errno := syscall.Syscall6(call, uintptr(d.fd), uintptr(unsafe.Pointer(&data[moved])), uintptr(len(data)-moved), uintptr(offset+moved), 0, 0)
		switch {
		case errno == unix.EINTR:
		case errno != 0:
			err = errno
		case n > 0:
			moved += int(n)
		case write:
			err = io.ErrShortWrite
		default: // the file ends
			data = data[:moved]
		}
	}
	d.closing.RUnlock()
	if write && !d.dirty.Load() {
		d.dirty.Store(true)
	}
	return moved, systemError(verb, d.name, err)
}

func (d *disk) locks(atomic bool) bool { return atomic || d.alwaysLocks }

// guard runs an access to the bytes from low to high, under a lock if it needs one. A read sees
// what the file's ranks have written before, from any host: in two phases, that may be its own data.
func (d *disk) guard(atomic, write bool, low, high int, access func() error) error {
	if read := access; !write && d.keepsCache && (atomic || d.otherWriters) {
		access = func() error { return cmp.Or(d.refresh(), read()) }
	}
	if !d.locks(atomic) {
		return access()
	}
	set := func(kind int16) error {
		return systemError("lock", d.name, d.control(func(fd int) error {
			return unix.FcntlFlock(uintptr(fd), unix.F_OFD_SETLKW, &unix.Flock_t{Type: kind, Start: int64(low), Len: int64(high - low)})
		}))
	}
	var kind int16 = unix.F_RDLCK
	if write {
		kind = unix.F_WRLCK
	}
	d.locking.Lock()
	defer d.locking.Unlock()
	if err := set(kind); err != nil {
		return err
	}
	return cmp.Or(access(), set(unix.F_UNLCK))
}

// size asks the server, if there is one. fstat would give what this host heard last.
func (d *disk) size() (size int, err error) {
	err = d.control(func(fd int) error {
		size, err = currentSize(fd, "")
		return err
	})
	return size, systemError("find the size of", d.name, err)
}

// currentSize takes a path as the calls that end in "at" do, and renews the host's cached attributes.
func currentSize(fd int, path string) (int, error) {
	var status unix.Statx_t
	err := unix.Statx(fd, path, unix.AT_EMPTY_PATH|unix.AT_STATX_FORCE_SYNC, unix.STATX_SIZE|unix.STATX_MTIME, &status)
	if err == unix.ENOSYS || err == unix.EPERM { // an old kernel, or an old container's filter
		var cached unix.Stat_t
		err = unix.Fstatat(fd, path, &cached, unix.AT_EMPTY_PATH)
		return int(cached.Size), err
	}
	return int(status.Size), err
}

// refresh makes the next read see what other hosts have written.
func (d *disk) refresh() error {
	if !d.keepsCache {
		return nil
	}
	_, err := d.size()
	return cmp.Or(err, systemError("refresh", d.name, d.control(func(fd int) error { return unix.Fadvise(fd, 0, 0, unix.FADV_DONTNEED) })))
}

func (d *disk) resize(size int) error {
	if _, err := d.size(); err != nil { // an NFS client skips a change to the size that it has cached
		return err
	}
	d.dirty.Store(true)
	return systemError("resize", d.name, d.file.Truncate(int64(size)))
}

func (d *disk) allocate(size int) error {
	if size == 0 {
		return nil
	}
	d.dirty.Store(true)
	err := d.control(func(fd int) error { return unix.Fallocate(fd, 0, 0, int64(size)) })
	if err != unix.EOPNOTSUPP {
		return systemError("allocate space for", d.name, err)
	}
	// NFS 3 and some others give space only for data. The zeros must reach the server now, or they
	// would later go over what other hosts write.
	return d.guard(false, true, 0, size, func() error {
		end, err := d.size()
		for zeros := make([]byte, pieceSize); err == nil && end < size; end += pieceSize {
			_, err = d.write(zeros[:min(pieceSize, size-end)], end)
		}
		return cmp.Or(err, d.sync())
	})
}

// sync is where the kernel tells of data that it took in and could not store.
func (d *disk) sync() error {
	if !d.dirty.Swap(false) {
		return nil
	}
	if err := d.file.Sync(); !errors.Is(err, unix.EINVAL) { // which is for devices that store nothing
		return systemError("store the data of", d.name, err)
	}
	return nil
}
