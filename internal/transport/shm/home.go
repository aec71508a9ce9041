package shm

import (
	"runtime"
	"time"
	"unsafe"

	"golang.org/x/sys/unix"

	"github.com/highball-mpi/highball/internal/cpu"
)

// A home is the CPU to which a waiting process goes back, where processes outnumber their CPUs.
//
// Linux spreads processes by how they wake, and seldom moves one that yields: it has always just run. So
// eight ranks may stay on two CPUs as seven and one. Each therefore moves itself now and then, and is free
// again at once, so that the kernel still balances those that compute. Neighbours in rank share a home.
type home struct {
	all, own  unix.CPUSet // all is empty if the process has no home
	cpu       uint32
	yields    int
	lastMove  time.Duration // how long it took
	stayUntil time.Duration
}

const (
	yieldsPerLook = 32

	// A move and the yield after it take some microseconds, but a whole time slice if a thread computes on the home. The kernel
	// then does well to take the process away. So it moves again only after this many times the quicker of its last two moves.
	restPerMove = 100

	shortestRest, longestRest = 2 * time.Millisecond, time.Second
)

func newHome(cpus []int, index, processes int) (h home) {
	if len(cpus) < 2 || processes <= len(cpus) {
		return h
	}
	for _, allowed := range cpus {
		h.all.Set(allowed)
	}
	h.cpu = uint32(cpus[index*len(cpus)/processes])
	h.own.Set(int(h.cpu))
	return h
}

// due counts a yield, and reports whether to call goBack.
func (h *home) due() bool {
	h.yields++
	return h.yields%yieldsPerLook == 0 && h.all != unix.CPUSet{}
}

// goBack moves the thread home, if it is away and has rested, and yields there.
func (h *home) goBack(now func() time.Duration) {
	var current uint32
	_, _, errno := unix.RawSyscall(unix.SYS_GETCPU, uintptr(unsafe.Pointer(&current)), 0, 0)
	if start := now(); errno == 0 && current != h.cpu && start >= h.stayUntil {
		h.move()
		cpu.Yield()
		end := now()
		h.stayUntil = end + min(max(restPerMove*min(end-start, h.lastMove), shortestRest), longestRest)
		h.lastMove = end - start
	}
}

// move leaves alone a thread whose CPUs the program, or anybody else, has changed.
func (h *home) move() {
	runtime.LockOSThread()
	defer runtime.UnlockOSThread()
	var allowed unix.CPUSet
	if unix.SchedGetaffinity(0, &allowed) == nil && allowed == h.all && unix.SchedSetaffinity(0, &h.own) == nil {
		_ = unix.SchedSetaffinity(0, &h.all) // it has just had those
	}
}
