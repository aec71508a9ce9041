package sim

import (
	"sync/atomic"
	"time"

	"golang.org/x/sys/unix"

	"github.com/highball-mpi/highball/internal/transport/shm"
)

// A kernel is the operating system under one process's shared memory.
type kernel struct {
	*Process
	idle time.Duration // how long the caller of the current pause has waited
}

// FutexWait lasts exactly as long as it may, so a wake-up that is missing shows as a hang.
func (k *kernel) FutexWait(word *atomic.Uint32, value uint32, timeout time.Duration) {
	if k.Preempt(); word.Load() != value {
		return
	}
	w, until := k.world, never
	if timeout >= 0 {
		until = w.now + timeout
	}
	a := w.running
	a.futex = word
	w.sleepers[word] = a.process
	k.restUnlocked(until, nothing)
	a.futex = nil
}

func (k *kernel) FutexWake(word *atomic.Uint32) {
	k.Preempt()
	w := k.world
	if p := w.sleepers[word]; p != nil {
		for _, a := range []*actor{p.program, p.background} {
			if a.futex == word {
				w.counts.WakeUps++
				w.resumeBy(a, w.now+w.upTo(50*time.Microsecond))
			}
		}
	}
}

// Spin takes longer steps as the wait goes on, so that milliseconds of it cost little.
func (k *kernel) Spin() { k.pass(k.world.upTo(2*time.Microsecond + k.idle)) }

func (k *kernel) Yield() {
	k.world.counts.Yields++
	k.pass(k.world.upTo(20*time.Microsecond + k.idle))
}

// Preempt mostly lets a neighbour get a few steps in. Now and then it outlasts all their spinning.
func (k *kernel) Preempt() {
	if w := k.world; k.preempted() {
		longest := 100 * time.Nanosecond << w.random.IntN(8)
		if w.random.IntN(32) == 0 {
			longest = 8 * time.Millisecond
		}
		k.pass(w.upTo(longest))
	}
}

// preempted is never true for what happens outside the process's own coroutines.
func (k *kernel) preempted() bool {
	w := k.world
	return w.running != nil && w.running.process == k.Process && w.random.Float64() < w.config.Preemption
}

func (k *kernel) pass(d time.Duration) { k.restLocked(k.world.now+d, nothing) }

// Copy may be forbidden, which is for good, or fault on one buffer. A write faults at once or not
// at all, as memory that can be read to the end can be written too. Nothing preempts a copy, since
// package rma makes some under a spin lock.
func (k *kernel) Copy(here []byte, there uint64, write bool) (copied int, errno unix.Errno) {
	w, dst, src := k.world, here, memoryAt(there, len(here))
	if write {
		dst, src = src, dst
	}
	if w.random.Float64() >= w.config.Refusal {
		w.counts.Copies++
		return copy(dst, src), 0
	}
	w.counts.Refusals++
	if !write && w.random.IntN(2) == 0 {
		return copy(dst, src[:len(src)/2]), 0
	}
	return 0, []unix.Errno{unix.EPERM, unix.EFAULT}[w.random.IntN(2)]
}

func (k *kernel) Send(to int, s shm.Segment) {
	w := k.world
	w.after(w.upTo(w.config.SegmentDelay), func() { w.processes[to].onHost().memory.Receive(s) })
}
