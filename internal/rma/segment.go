package rma

import (
	"errors"
	"fmt"
	"os"
	"unsafe"

	"golang.org/x/sys/unix"

	"github.com/highball-mpi/highball/internal/cpu"
	"github.com/highball-mpi/highball/internal/descriptor"
	"github.com/highball-mpi/highball/internal/mpierr"
	"github.com/highball-mpi/highball/internal/ownsocket"
	"github.com/highball-mpi/highball/internal/topology"
	"github.com/highball-mpi/highball/internal/transport/shm"
	"github.com/highball-mpi/highball/internal/ulimit"
)

const page = 4 << 10

// A control block is what a rank's near ranks know of it. Words that different processes write
// lie in different pairs of cache lines.
type control struct {
	ticketLock
	_            [2*cpu.Line - unsafe.Sizeof(ticketLock{})]byte
	accumulating accumulateLock
	_            [2*cpu.Line - 4]byte
	inAtomics    uint32
	_            [2*cpu.Line - 4]byte

	address int // of its part, in its own address space
	listed  int // the accumulate lock guards this and the regions
	regions [listedRegions][2]int
	_       [2*cpu.Line - 16]byte
}

// A segment is the memory that near ranks share for one window: a row for each, and then their
// parts if those are mapped. A row is a control block, a noticeCounter for each near rank, and a bit for each that waits for the lock.
type segment struct {
	start, reserved    unsafe.Pointer
	size, reservedSize int
}

const controlSize = int(unsafe.Sizeof(control{}))

type extent struct{ offset, size int }

type layout struct {
	parts           []extent
	head            int // bytes before the first part
	size, alignment int
}

func roundUp(n, unit int) int { return (n + unit - 1) &^ (unit - 1) }

func waitingWords(members int) int { return roundUp(members, 64) / 64 }

func rowSize(members int) int {
	return roundUp(controlSize+members*int(unsafe.Sizeof(noticeCounter{}))+8*waitingWords(members), 2*cpu.Line)
}

// useRow points a target at its row.
func (t *target) useRow(s *segment, members int) {
	row := s.at(t.index * rowSize(members))
	t.control, t.counters = (*control)(row), unsafe.Slice((*noticeCounter)(unsafe.Add(row, controlSize)), members)
	t.waiting = unsafe.Slice((*uint64)(unsafe.Add(row, controlSize+members*int(unsafe.Sizeof(noticeCounter{})))), waitingWords(members))
}

func (l *layout) row(index int) extent {
	return extent{index * rowSize(len(l.parts)), rowSize(len(l.parts))}
}

func layOut(near []entry, mapped bool) layout {
	l := layout{parts: make([]extent, len(near)), alignment: os.Getpagesize()}
	l.head = len(near) * rowSize(len(near))
	l.size = l.head
	for i := 0; mapped && i < len(near); i++ {
		l.parts[i] = extent{roundUp(l.size, near[i].alignment) + near[i].skew, near[i].Size}
		l.size, l.alignment = min(l.parts[i].offset+near[i].Size, 2*mostBytes), max(l.alignment, near[i].alignment)
	}
	l.size++ // so that even an empty part at the end has an address inside
	return l
}

// A source is a segment's memfd, while the window is being made.
type source struct {
	sockets ownsocket.Namespace
	file    *os.File
	handout *shm.FDServer
}

func (s *source) make(name string, size int, others bool) error {
	if err := checkRoom(size); err != nil {
		return err
	}
	if limit := ulimit.FileSize(); uint64(size) > limit {
		return mpierr.New(mpierr.NoMem, "the window needs %d bytes of shared memory, but ulimit -f allows %d", size, limit)
	}
	fd, err := descriptor.Memfd("highball-window")
	if err == nil {
		s.file = os.NewFile(uintptr(fd), name)
		err = unix.Ftruncate(fd, int64(size))
	}
	if err == nil && others {
		s.handout, err = shm.ServeFD(s.sockets, name, fd)
	}
	if err != nil {
		return mpierr.New(mpierr.NoMem, "making %d bytes of shared memory: %w", size, err)
	}
	return nil
}

func (s *source) obtain(name string, maker int) error {
	fd, err := shm.ReceiveFD(s.sockets, name)
	if errors.Is(err, unix.ECONNREFUSED) {
		return mpierr.New(mpierr.RMAShared, "cannot share memory with rank %d, which is on another host; split the communicator with MPI_COMM_TYPE_SHARED", maker)
	} else if err != nil {
		return mpierr.New(mpierr.RMAShared, "cannot share memory with rank %d: %w", maker, err)
	}
	s.file = os.NewFile(uintptr(fd), name)
	return nil
}

func (s *source) close() {
	if s.handout != nil {
		s.handout.Close()
	}
	if s.file != nil {
		_ = s.file.Close()
	}
}

// checkRoom is needed because Linux seldom refuses memory: it kills a process instead.
func checkRoom(size int) error {
	const trifle = 1 << 20
	if size < trifle {
		return nil
	}
	if spare := topology.SpareMemory(); size > spare {
		return mpierr.New(mpierr.NoMem, "the window needs %d MiB on this host, but only %d MiB are available", size>>20, spare>>20)
	}
	return nil
}

// back gives pages to a part of the file now, so that no later touch can fail. It looks at what
// is left as it goes, since other windows may be growing too.
func back(file *os.File, e extent) error {
	const step = 64 << 20
	for e.size > 0 {
		if err := checkRoom(e.size); err != nil {
			return err
		}
		n := min(e.size, step)
		switch err := unix.Fallocate(int(file.Fd()), 0, int64(e.offset), int64(n)); {
		case err == nil:
			e = extent{e.offset + n, e.size - n}
		case !errors.Is(err, unix.EINTR):
			return mpierr.New(mpierr.NoMem, "allocating %d bytes of shared memory: %w", e.size, err)
		}
	}
	return nil
}

// open maps the file. Its pages come when they are first touched, unless backNow: the rank with this
// index then backs its own now.
func (s *segment) open(file *os.File, l *layout, index int, backNow bool) error {
	if err := s.mapFile(int(file.Fd()), l); err != nil {
		return mpierr.New(mpierr.NoMem, "%w (see ulimit -v and vm.max_map_count)", err)
	}
	if !backNow {
		return nil
	}
	return errors.Join(back(file, l.row(index)), back(file, l.parts[index]))
}

func (s *segment) mapFile(fd int, l *layout) (err error) {
	size, flags := l.size, unix.MAP_SHARED
	var at unsafe.Pointer
	if l.alignment > os.Getpagesize() {
		size, flags = size+l.alignment, flags|unix.MAP_FIXED
		if at, err = unix.MmapPtr(-1, 0, nil, uintptr(size), unix.PROT_NONE, unix.MAP_PRIVATE|unix.MAP_ANONYMOUS); err != nil {
			return fmt.Errorf("reserving %d bytes: %w", size, err)
		}
		s.reserved, s.reservedSize = at, size
		at = unsafe.Add(at, -int(uintptr(at))&(l.alignment-1))
	}
	if s.start, err = unix.MmapPtr(fd, 0, at, uintptr(l.size), unix.PROT_READ|unix.PROT_WRITE, flags); err != nil {
		s.start = nil
		return fmt.Errorf("mapping %d bytes of shared memory: %w", l.size, err)
	}
	if s.size = l.size; s.reserved == nil {
		s.reserved, s.reservedSize = s.start, size
	}
	return nil
}

func (s *segment) at(offset int) unsafe.Pointer { return unsafe.Add(s.start, offset) }

func (s *segment) unmap() {
	if s.reserved != nil {
		_ = unix.MunmapPtr(s.reserved, uintptr(s.reservedSize)) // it fails only for a bad range
	}
	*s = segment{}
}
