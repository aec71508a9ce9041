package shm

import (
	"math"
	"sync/atomic"
	"time"
	"unsafe"

	"github.com/highball-mpi/highball/internal/cpu"
	"golang.org/x/sys/unix"
)

// A door is where peers get a process's attention.
type door struct {
	*doorWords
	bells  []atomic.Uint64 // a bit for each peer: look at my ring, or at the room in yours
	kernel Kernel          // nil outside the simulator
}

type doorWords struct {
	// sleep is odd while a thread sleeps on it, or is about to. Waking adds one, so a sleeper
	// can't mistake a later sleep for its own.
	sleep atomic.Uint32
	_     [cpu.Line - 4]byte
	knock atomic.Uint32 // the background goroutine sleeps on this
	_     [cpu.Line - 4]byte
}

// The bits of knock.
const (
	nudged = 1 << iota
	closing
	everNudged
)

// guestBell follows those of the job's own processes.
func (l layout) guestBell() int { return l.processes }

func bellWords(processes int) int { return processes/64 + 1 }
func doorSize(processes int) int  { return int(unsafe.Sizeof(doorWords{})) + 8*bellWords(processes) }

func (s *segment) door() *door {
	bells := (*atomic.Uint64)(s.at(int(unsafe.Sizeof(doorWords{}))))
	return &door{(*doorWords)(s.at(0)), unsafe.Slice(bells, bellWords(s.processes)), s.kernel}
}

// preempt marks a place where the simulator may let other processes run.
func (d *door) preempt() {
	if d.kernel != nil {
		d.kernel.Preempt()
	}
}

// ring sets a peer's bell. Both it and announceSleep write one word and then read the other,
// with full fences, so either the sleeper sees the bell or the ringer sees the sleeper.
func (d *door) ring(index int) {
	d.bells[index/64].Or(1 << (index % 64))
	d.preempt()
	d.wake()
}

func (d *door) rung() bool {
	for i := range d.bells {
		if d.bells[i].Load() != 0 {
			return true
		}
	}
	return false
}

func (d *door) wake() {
	if s := d.sleep.Load(); s&1 != 0 && d.sleep.CompareAndSwap(s, s+1) {
		d.futexWake(&d.sleep)
	}
}

// announceSleep returns the value to sleep on, and whether it was announced before.
func (d *door) announceSleep() (value uint32, already bool) {
	old := d.sleep.Or(1)
	return old | 1, old&1 != 0
}

// withdrawSleep spares peers the system call for a sleep that nobody began.
func (d *door) withdrawSleep(value uint32) { d.sleep.CompareAndSwap(value, value+1) }

func (d *door) asleep() bool { return d.sleep.Load()&1 != 0 }

func (d *door) nudge() {
	if d.knock.Or(nudged|everNudged)&nudged == 0 {
		d.futexWake(&d.knock)
	}
}

// catchUp gives a peer the bell, and perhaps the nudge, that were due before its door was mapped.
func (d *door) catchUp(bell int, nudge bool) {
	if d.ring(bell); nudge {
		d.nudge()
	}
}

// admit has this process look at the ring of a peer that it has just mapped. Any nudge up to
// that bell may have been the peer's, and in vain.
func (d *door) admit(bell int) {
	if d.ring(bell); d.wasEverNudged() {
		d.nudge()
	}
}

func (d *door) wasEverNudged() bool { return d.knock.Load()&everNudged != 0 }

func (d *door) shut() {
	d.knock.Or(closing)
	d.futexWake(&d.knock)
}

func (d *door) awaitNudge() bool {
	for {
		knock := d.knock.And(^uint32(nudged))
		if knock&(nudged|closing) != 0 {
			return knock&closing == 0
		}
		d.futexWait(&d.knock, knock, -1)
	}
}

const (
	futexWaitOp = 0
	futexWakeOp = 1
)

func (d *door) futexWake(word *atomic.Uint32) {
	if d.kernel != nil {
		d.kernel.FutexWake(word)
		return
	}
	_, _, _ = unix.RawSyscall(unix.SYS_FUTEX, uintptr(unsafe.Pointer(word)), futexWakeOp, math.MaxInt32)
}

// futexWait sleeps while the word has this value. A negative timeout is none.
func (d *door) futexWait(word *atomic.Uint32, value uint32, timeout time.Duration) {
	if d.kernel != nil {
		d.kernel.FutexWait(word, value, timeout)
		return
	}
	var limit *unix.Timespec
	if timeout >= 0 {
		limit = new(unix.NsecToTimespec(int64(timeout)))
	}
	_, _, _ = unix.Syscall6(unix.SYS_FUTEX, uintptr(unsafe.Pointer(word)), futexWaitOp, uintptr(value), uintptr(unsafe.Pointer(limit)), 0, 0)
}

// futexNap is futexWait unknown to Go's scheduler, which saves it handing the thread's
// processor on and back. The collector may have to wait for it, so it must be short.
func futexNap(word *atomic.Uint32, value uint32, timeout time.Duration) {
	limit := unix.NsecToTimespec(int64(timeout))
	_, _, _ = unix.RawSyscall6(unix.SYS_FUTEX, uintptr(unsafe.Pointer(word)), futexWaitOp, uintptr(value), uintptr(unsafe.Pointer(&limit)), 0, 0)
}
