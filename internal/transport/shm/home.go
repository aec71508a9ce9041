package shm

import (
	"runtime"
	"time"
	"unsafe"

	"golang.org/x/sys/unix"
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
	stayUntil time.Duration
}

const (
	yieldsPerLook = 32
	betweenMoves  = 2 * time.Millisecond // a move takes about a hundredth of that
)

func newHome(cpus []int, index, processes int) (h home) {
	if len(cpus) < 2 || processes <= len(cpus) {
		return h
	}
	for _, cpu := range cpus {
		h.all.Set(cpu)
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

// goBack leaves alone a thread whose CPUs the program, or anybody else, has changed.
func (h *home) goBack(now time.Duration) {
	var cpu uint32
	if _, _, errno := unix.RawSyscall(unix.SYS_GETCPU, uintptr(unsafe.Pointer(&cpu)), 0, 0); errno != 0 || cpu == h.cpu || now < h.stayUntil {
		return
	}
	h.stayUntil = now + betweenMoves
	runtime.LockOSThread()
	defer runtime.UnlockOSThread()
	var allowed unix.CPUSet
	if unix.SchedGetaffinity(0, &allowed) == nil && allowed == h.all && unix.SchedSetaffinity(0, &h.own) == nil {
		_ = unix.SchedSetaffinity(0, &h.all) // it has just had those
	}
}
