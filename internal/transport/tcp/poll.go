package tcp

import (
	"time"
	"unsafe"

	"golang.org/x/sys/unix"

	"github.com/highball-mpi/highball/internal/transport"
)

// A handler deals with the events of one descriptor.
type handler interface {
	ready(events uint32, sink transport.LandingSink)
}

type handlerFunc func()

func (f handlerFunc) ready(uint32, transport.LandingSink) { f() }

func (t *Transport) register(fd int, events uint32, h handler) error {
	err := unix.EpollCtl(t.epoll, unix.EPOLL_CTL_ADD, fd, &unix.EpollEvent{Events: events, Fd: int32(fd)})
	if err == nil {
		t.handlers[int32(fd)] = h
	}
	return err
}

// unregister does not leave it to close: a forked child may hold the socket open.
func (t *Transport) unregister(fd int) {
	_ = unix.EpollCtl(t.epoll, unix.EPOLL_CTL_DEL, fd, nil)
	delete(t.handlers, int32(fd))
	for i := range t.events { // the number may be reused within this poll
		if t.events[i].Fd == int32(fd) {
			t.events[i].Fd = -1
		}
	}
}

func (c *conn) wantRoom(wanted bool) {
	if wanted == c.writing {
		return
	}
	event := unix.EpollEvent{Events: unix.EPOLLIN, Fd: int32(c.socket)}
	if c.writing = wanted; wanted {
		event.Events |= unix.EPOLLOUT
	}
	_ = unix.EpollCtl(c.t.epoll, unix.EPOLL_CTL_MOD, int(c.socket), &event) // it is registered
}

func (c *conn) ready(events uint32, sink transport.LandingSink) {
	if c.step != proved {
		c.shakeHands()
		return
	}
	if events&^unix.EPOLLOUT != 0 {
		c.receive(sink)
	}
	c.t.markDirty(c.link)
}

func (c *conn) receive(sink transport.LandingSink) bool {
	if c.link.Receive(c.rail, sink) || c.rail.Err != nil {
		c.t.hot = c
		c.t.markDirty(c.link)
		return true
	}
	return false
}

// Pause says that the caller has found nothing to do, and is about to poll again.
func (t *Transport) Pause() { t.expectsHot = true }

// Poll moves every connection on, and reports whether anything happened.
func (t *Transport) Poll(sink transport.LandingSink) (news bool) {
	if t.flush(); t.restsFromPolling() {
		return false
	}
	// A caller mostly waits for the last peer that spoke, if it is spinning or has just answered.
	// Reading that socket unasked saves a system call on the way to the message.
	pollsPerEpoll := uint64(4)
	if len(t.links) == 1 {
		pollsPerEpoll = 16
	}
	if polls := t.polls.Add(1); t.expectsHot && t.hot != nil && polls%pollsPerEpoll != 0 {
		news = t.hot.receive(sink)
	} else {
		news = t.pollAll(sink)
	}
	if t.vainPolls++; news || t.expectsHot {
		t.vainPolls = 0
	}
	t.expectsHot = false
	t.flush()
	return news
}

// restsFromPolling spares most of its system calls to a program that tests again and again while it works.
// What that delays has been awaited fifty times as long.
func (t *Transport) restsFromPolling() bool {
	const after, rest = 256, 1500 * time.Nanosecond
	if t.vainPolls < after || t.expectsHot {
		return false
	}
	now := t.now()
	if now < t.restUntil {
		return true
	}
	t.restUntil = now + rest
	return false
}

func (t *Transport) pollAll(sink transport.LandingSink) (news bool) {
	n, _, errno := unix.RawSyscall6(unix.SYS_EPOLL_PWAIT, uintptr(t.epoll), uintptr(unsafe.Pointer(&t.events[0])), uintptr(len(t.events)), 0, 0, 0)
	if errno != 0 {
		return false
	}
	for i := range t.events[:n] {
		if h := t.handlers[t.events[i].Fd]; h != nil {
			h.ready(t.events[i].Events, sink)
		}
	}
	return n > 0
}

func (t *Transport) flush() {
	if len(t.dirty) == 0 {
		return
	}
	for _, l := range t.dirty {
		l.flush()
		l.dirty = false
		t.unhold(l)
	}
	t.dirty = t.dirty[:0]
}
