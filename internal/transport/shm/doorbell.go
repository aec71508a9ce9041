package shm

import (
	"math"
	"sync/atomic"
	"time"
	"unsafe"

	"golang.org/x/sys/unix"

	"github.com/highball-mpi/highball/internal/cpu"
)

// A doorbell is the head of a segment, through which peers signal its owner. They ring it to say which
// ring buffers need a look, end the owner's sleep, and wake its asynchronous progress.
type doorbell struct {
	*doorbellWords
	bits   []atomic.Uint64 // one for each peer, set when it has written records or released room
	kernel Kernel          // nil outside the simulator
}

type doorbellWords struct {
	// sleep is odd while a thread sleeps on it, or is about to. Waking adds one, so a sleeper
	// can't mistake a later sleep for its own.
	sleep     atomic.Uint32
	_         [cpu.Line - 4]byte
	wakeState atomic.Uint32 // the goroutine of asynchronous progress sleeps on this
	_         [cpu.Line - 4]byte
}

// The bits of wakeState.
const (
	wakePending = 1 << iota
	closing
	everWoken
)

// remoteBit is the one bit that all remote processes share. It follows those of the job's own.
func (l layout) remoteBit() int { return l.processes }

func bitWords(processes int) int { return processes/64 + 1 }
func doorbellSize(processes int) int {
	return int(unsafe.Sizeof(doorbellWords{})) + 8*bitWords(processes)
}

func (s *segment) doorbell() *doorbell {
	bits := (*atomic.Uint64)(s.at(int(unsafe.Sizeof(doorbellWords{}))))
	return &doorbell{(*doorbellWords)(s.at(0)), unsafe.Slice(bits, bitWords(s.processes)), s.kernel}
}

// preempt marks a place where the simulator may let other processes run.
func (d *doorbell) preempt() {
	if d.kernel != nil {
		d.kernel.Preempt()
	}
}

// ring sets a bit, and ends the owner's sleep. Both it and announceSleep write one word and then read
// the other, with full fences, so either the sleeper sees the bit or the ringer sees the sleeper.
func (d *doorbell) ring(index int) {
	d.bits[index/64].Or(1 << (index % 64))
	d.preempt()
	d.endSleep()
}

func (d *doorbell) rung() bool {
	if len(d.bits) == 1 {
		return d.bits[0].Load() != 0
	}
	for i := range d.bits {
		if d.bits[i].Load() != 0 {
			return true
		}
	}
	return false
}

func (d *doorbell) endSleep() {
	if s := d.sleep.Load(); s&1 != 0 && d.sleep.CompareAndSwap(s, s+1) {
		d.futexWake(&d.sleep)
	}
}

// announceSleep returns the value to sleep on, and whether it was announced before.
func (d *doorbell) announceSleep() (value uint32, already bool) {
	old := d.sleep.Or(1)
	return old | 1, old&1 != 0
}

// withdrawSleep spares peers the system call for a sleep that nobody began.
func (d *doorbell) withdrawSleep(value uint32) { d.sleep.CompareAndSwap(value, value+1) }

func (d *doorbell) asleep() bool { return d.sleep.Load()&1 != 0 }

func (d *doorbell) wake() {
	if d.wakeState.Or(wakePending|everWoken)&wakePending == 0 {
		d.futexWake(&d.wakeState)
	}
}

// announcePeer rings this process's own doorbell on behalf of a peer that it has just mapped. An earlier wake may
// have been that peer's, and have found nothing to read, so it is repeated.
func (d *doorbell) announcePeer(bit int) {
	if d.ring(bit); d.wasEverWoken() {
		d.wake()
	}
}

func (d *doorbell) wasEverWoken() bool { return d.wakeState.Load()&everWoken != 0 }

func (d *doorbell) close() {
	d.wakeState.Or(closing)
	d.futexWake(&d.wakeState)
}

func (d *doorbell) awaitWake() bool {
	for {
		wakeState := d.wakeState.And(^uint32(wakePending))
		if wakeState&(wakePending|closing) != 0 {
			return wakeState&closing == 0
		}
		d.futexWait(&d.wakeState, wakeState, -1)
	}
}

const (
	futexWaitOp = 0
	futexWakeOp = 1
)

func (d *doorbell) futexWake(word *atomic.Uint32) {
	if d.kernel != nil {
		d.kernel.FutexWake(word)
		return
	}
	_, _, _ = unix.RawSyscall(unix.SYS_FUTEX, uintptr(unsafe.Pointer(word)), futexWakeOp, math.MaxInt32)
}

// futexWait sleeps while the word has this value. A negative timeout is none.
func (d *doorbell) futexWait(word *atomic.Uint32, value uint32, timeout time.Duration) {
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
