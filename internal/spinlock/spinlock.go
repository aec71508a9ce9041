// Package spinlock has the lock of an engine.
//
// An atomic instruction waits for every cache line that the last message is still taking from its reader,
// and most programs call MPI from one thread.
// So a goroutine that has taken the lock many times in a row is given a bias: it then takes the lock
// with a plain store and load. Another goroutine ends the bias, with a system call that is the fence of both.
package spinlock

import (
	"runtime"
	"sync"
	"sync/atomic"
	"time"

	"github.com/highball-mpi/highball/internal/cpu"
)

// A Lock guards an engine. Its holder may keep it while spinning, provided that it soon lets go when
// the lock is Wanted. It needs Init, and must not be copied.
type Lock struct {
	word   atomic.Pointer[word] // plain, or that of a bias, during which plain stays held; only the holder changes it
	held   *uint32              // of word, for the holder
	plain  word
	wanted atomic.Bool
	line   sync.Mutex // contenders queue here, so that only one of them polls the word

	// The goroutine that took the plain word last, and how often in a row.
	last   uintptr
	streak int

	wasBiased bool
}

// A word is 1 while it is held. Each bias has a new one, since its owner may store to it long after the end.
type word struct {
	held  uint32
	owner atomic.Uintptr // the goroutine that has the bias, or 0
}

// biasAfter acquisitions cost several times as much as the end of a bias. The first bias comes sooner, since most are never ended.
const biasAfter, firstBiasAfter = 4096, 64

// Init makes the lock ready, and free.
func (l *Lock) Init() { l.use(&l.plain) }

func (l *Lock) use(w *word) {
	l.held = &w.held
	l.word.Store(w)
}

// Acquire takes the lock.
func (l *Lock) Acquire() {
	self := goroutine()
	if w := l.word.Load(); w.owner.Load() == self && w.held == 0 {
		if cpu.Release32(&w.held, 1); w.owner.Load() == self {
			return
		}
		cpu.Release32(&w.held, 0)
	}
	l.acquirePlain(self)
}

func (l *Lock) acquirePlain(self uintptr) {
	if !atomic.CompareAndSwapUint32(&l.plain.held, 0, 1) {
		l.AcquireLast()
	}
	if l.last != self {
		l.last, l.streak = self, 0
	}
	if l.streak++; (l.streak%biasAfter == 0 || l.streak == firstBiasAfter && !l.wasBiased) && canBias(l.streak >= biasAfter) {
		l.wasBiased = true
		w := &word{held: 1}
		w.owner.Store(self)
		l.use(w)
	}
}

// Release gives the lock up.
func (l *Lock) Release() { cpu.Release32(l.held, 0) }

// Held reports whether some thread has the lock.
func (l *Lock) Held() bool { return atomic.LoadUint32(&l.word.Load().held) != 0 }

// Wanted reports whether another thread waits for the lock.
func (l *Lock) Wanted() bool { return l.wanted.Load() }

// AcquireLast takes the lock after the threads that already wait for it.
func (l *Lock) AcquireLast() {
	// A holder on another core lets go within the spins; one on this core needs the yields;
	// one that is copying megabytes outlasts both.
	const spins, yields, nap = 200, 200, 50 * time.Microsecond
	l.line.Lock()
	l.wanted.Store(true)
	for try := 0; !l.tryFirstInLine(); try++ {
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
	l.wanted.Store(false)
	l.line.Unlock()
}

func (l *Lock) tryFirstInLine() bool {
	w := l.word.Load()
	if w == &l.plain {
		return atomic.LoadUint32(&w.held) == 0 && atomic.CompareAndSwapUint32(&w.held, 0, 1)
	}
	if w.owner.Swap(0) != 0 {
		fenceAllThreads() // now either the owner sees that, or we see its store to held
	}
	if atomic.LoadUint32(&w.held) != 0 {
		return false
	}
	l.use(&l.plain)
	return true
}
