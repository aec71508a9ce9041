// Package tcp carries frames between hosts, over every network that joins them.
//
// Each process publishes a card with its interfaces and ports. The first frame for a peer sets
// off a dial from every interface that shares a subnet with one of the peer's. A connection
// becomes a rail only through a handshake, which proves that both ends know the job's secret and
// says which two interfaces it joins. Package rails then spreads the traffic over the rails, and
// recovers from the loss of any.
//
// Dialling, accepting and handshakes are state machines, and all of them move in Poll. While the
// program computes, a watcher has the engine's background goroutine poll.
package tcp

import (
	"errors"
	"fmt"
	"net/netip"
	"sync/atomic"
	"time"

	"golang.org/x/sys/unix"

	"github.com/highball-mpi/highball/internal/descriptor"
	"github.com/highball-mpi/highball/internal/transport"
	"github.com/highball-mpi/highball/internal/transport/netmod"
)

// Config describes this process's place on the network.
type Config struct {
	netmod.Config
	Host string // its name, for messages

	OneHost             bool                                       // all peers are on this host, so loopback will do
	Allows              func(name string, address netip.Addr) bool // whether an interface may be used
	FirstPort, LastPort int                                        // 0 for any

	Remote RemoteDirectory // nil for the job's own network

}

// A Transport is one process's sockets, as a netmod.Network.
type Transport struct {
	config  Config
	secret  []byte
	network *network
	started time.Time

	epoll     int
	events    []unix.EpollEvent
	handlers  map[int32]handler // by descriptor
	listeners []*listener
	accepted  []*conn // accepted, and not yet proved
	links     map[int]*link

	dirty      []*link // those that have something to flush
	ticking    []*link // those that are dialling, or have data on a wire
	hot        *conn   // the last to deliver
	polls      atomic.Uint64
	expectsHot bool // the next poll may look at that connection alone
	vainPolls  int  // in a row, by a caller that does not wait
	restUntil  time.Duration
	clock      alarm
	tickAt     time.Duration // when the clock is to ring
	cork       cork
	held       int // links that hold frames

	cardEvent netmod.Event // cards have come
	cards     netmod.Cards

	watcher watcher
	leaving bool
}

// New finds the interfaces and starts to listen. Publish Card, and then call Start.
func New(config Config) (_ *Transport, err error) {
	t := &Transport{config: config, started: time.Now(), events: make([]unix.EpollEvent, 64),
		handlers: map[int32]handler{}, links: map[int]*link{}}
	var errs [5]error
	defer descriptor.GuardStandard()()
	if err = descriptor.Expect(len(errs)); err != nil {
		return nil, fmt.Errorf("setting up TCP: %w", err)
	}
	if t.network, err = listInterfaces(config); err != nil {
		return nil, err
	}
	t.epoll, errs[0] = unix.EpollCreate1(unix.EPOLL_CLOEXEC)
	t.cardEvent, errs[1] = netmod.NewEvent()
	errs[2] = t.watcher.Open()
	t.clock.fd, errs[3] = newTimerFD()
	t.cork.fd, errs[4] = newTimerFD()
	if err = errors.Join(errs[:]...); err == nil {
		err = errors.Join(t.register(int(t.cardEvent), unix.EPOLLIN, handlerFunc(t.takeCards)),
			t.register(int(t.clock.fd), unix.EPOLLIN, handlerFunc(t.tick)), t.listen())
	}
	if err != nil {
		_ = t.Close()
		return nil, fmt.Errorf("setting up TCP: %w", err)
	}
	return t, nil
}

// Card returns what peers need to reach this process. It is one word, and holds no secret.
func (t *Transport) Card() string { return t.network.encode() }

// Link returns the path to a peer. It dials when it first has something to send.
func (t *Transport) Link(peer int) transport.Link { return t.link(peer) }

func (t *Transport) link(peer int) *link {
	if t.links[peer] == nil {
		t.links[peer] = newLink(t, peer)
	}
	return t.links[peer]
}

// InUse reports whether any peer has been met over TCP.
func (t *Transport) InUse() bool { return len(t.links) > 0 }

func (t *Transport) now() time.Duration { return time.Since(t.started) }

// Leave tells every peer that this process wants nothing more. Poll until Left.
func (t *Transport) Leave() {
	t.leaving = true
	for _, l := range t.links {
		if l.wanted {
			l.Leave()
			t.markDirty(l)
		}
	}
}

// Left reports whether no peer can still be waiting for a frame from here.
func (t *Transport) Left() bool {
	for _, l := range t.links {
		if !l.Acknowledged() && !l.gone() {
			return false
		}
	}
	return true
}

// Close ends the watcher and closes every socket. No other method may be running.
func (t *Transport) Close() error {
	errs := []error{t.watcher.Close()}
	t.cards.Wait()
	for fd := range t.handlers {
		if e := netmod.Event(fd); e != t.cardEvent && e != t.clock.fd {
			errs = append(errs, unix.Close(int(fd)))
		}
	}
	for _, fd := range []int{t.epoll, int(t.cardEvent), int(t.clock.fd), int(t.cork.fd)} {
		if fd >= 0 {
			errs = append(errs, unix.Close(fd))
		}
	}
	return errors.Join(errs...)
}
