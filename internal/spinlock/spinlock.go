// Package spinlock has the lock of an engine.
package spinlock

import (
	"runtime"
	"sync"
	"sync/atomic"
	"time"

	"github.com/highball-mpi/highball/internal/cpu"
)

// A Lock guards an engine. Uncontended, it costs one atomic operation, where a sync.Mutex costs
// two. Its holder may keep it while spinning, provided that it lets go when the lock is Wanted.
type Lock struct {
	held, wanted uint32
	line         sync.Mutex // contenders queue here, so that only one of them polls the word
}

// Acquire takes the lock.
func (l *Lock) Acquire() {
	if !atomic.CompareAndSwapUint32(&l.held, 0, 1) {
		l.AcquireLast()
	}
}

// Release gives the lock up.
func (l *Lock) Release() { cpu.Release32(&l.held, 0) }

// Held reports whether some thread has the lock.
func (l *Lock) Held() bool { return atomic.LoadUint32(&l.held) != 0 }

// Wanted reports whether another thread waits for the lock.
func (l *Lock) Wanted() bool { return atomic.LoadUint32(&l.wanted) != 0 }

// AcquireLast takes the lock after the threads that already wait for it.
func (l *Lock) AcquireLast() {
	// A holder on another core lets go within the spins; one on this core needs the yields;
	// one that is copying megabytes outlasts both.
	const spins, yields, nap = 200, 200, 50 * time.Microsecond
	l.line.Lock()
	atomic.StoreUint32(&l.wanted, 1)
	for try := 0; atomic.LoadUint32(&l.held) != 0 || !atomic.CompareAndSwapUint32(&l.held, 0, 1); try++ {
		switch {
		case try > spins+yields:
			time.Sleep(nap)
		case try > spins:
			runtime.Gosched()
			cpu.Yield()
		default:
			cpu.Relax()
		}
	}
	atomic.StoreUint32(&l.wanted, 0)
	l.line.Unlock()
}
