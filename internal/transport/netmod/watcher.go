package netmod

import (
	"os"
	"sync"
	"sync/atomic"
	"time"

	"golang.org/x/sys/unix"
)

// An Event is an eventfd: it is readable from a Signal to the next Drain.
type Event int

// NewEvent returns -1 with its error.
func NewEvent() (Event, error) {
	fd, err := unix.Eventfd(0, unix.EFD_CLOEXEC|unix.EFD_NONBLOCK)
	return Event(fd), os.NewSyscallError("eventfd", err)
}

// Signal may be called from any goroutine.
func (e Event) Signal() { _, _ = unix.Write(int(e), []byte{1, 0, 0, 0, 0, 0, 0, 0}) }

// Drain also serves a timerfd.
func (e Event) Drain() {
	var count [8]byte
	_, _ = unix.Read(int(e), count[:])
}

// A Watcher is a goroutine that waits on a network's descriptors for a program that is not polling
// them: one that sleeps, or computes. When it may wait on which is the network's own rule.
type Watcher struct {
	poke     Event
	fds      []unix.PollFd // the poke, and then the network's
	stopping atomic.Bool
	running  sync.WaitGroup
}

// Open must come first. Close may follow even if it fails.
func (w *Watcher) Open() (err error) {
	w.poke, err = NewEvent()
	return err
}

// Start calls step again and again until Close. Only step may call Wait and Ready.
func (w *Watcher) Start(fds []int, step func()) {
	for _, fd := range append([]int{int(w.poke)}, fds...) {
		w.fds = append(w.fds, unix.PollFd{Fd: int32(fd), Events: unix.POLLIN})
	}
	w.running.Go(func() {
		for !w.stopping.Load() {
			step()
		}
	})
}

// Wait returns at a Poke, when one of the first n descriptors is readable, or after the timeout, unless
// that is negative. It reports whether there was a Poke, and whether such a descriptor is readable.
func (w *Watcher) Wait(n int, timeout time.Duration) (poked, ready bool) {
	var limit *unix.Timespec
	if timeout >= 0 {
		limit = new(unix.NsecToTimespec(int64(timeout)))
	}
	for i := range w.fds {
		w.fds[i].Revents = 0
	}
	events, _ := unix.Ppoll(w.fds[:1+n], limit, nil) // a signal counts as the timeout
	if poked = w.fds[0].Revents != 0; poked {
		w.poke.Drain()
		events--
	}
	return poked, events > 0
}

// Ready reports whether the last Wait found descriptor i readable.
func (w *Watcher) Ready(i int) bool { return w.fds[1+i].Revents != 0 }

// Poke ends the current Wait, or else the next. It may be called from any goroutine.
func (w *Watcher) Poke() { w.poke.Signal() }

// Close waits for the current step, which must return after a Wait that is poked.
func (w *Watcher) Close() error {
	if w.poke < 0 {
		return nil
	}
	w.stopping.Store(true)
	w.Poke()
	w.running.Wait()
	return unix.Close(int(w.poke))
}
