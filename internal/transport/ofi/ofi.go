// Package ofi carries frames over the reliable-datagram endpoints of a fabric. It is plain Go;
// package libfabric, below it, supplies the endpoints.
//
// Each NIC is a rail. A path joins one of our rails to one of a peer's, and carries data only after a
// hello has crossed it, so identical NICs pair by what really connects them.
//
// Frames travel as records in numbered packets, which the sender keeps until they are acknowledged.
// So a provider that refuses a packet, reorders it or fails it costs only time: the packet goes
// again, on whatever path is left, and the receiver knows a repeat by its number.
//
// Long data is written straight into the receive's buffer, which is registered for just as long as
// its transfer lasts. A chunk that can't be written goes in packets instead.
//
// # Why it cannot hang
//
// Every Poll empties the completion queues and posts their buffers again, and taking a packet in
// needs no resource. Hellos and acknowledgements are state on a path or a link, which stays in
// Transport.dirty until they are sent, in a packet that no log may take. A link that holds no
// packet is never refused one for the sake of others.
package ofi

import (
	"cmp"
	"crypto/hmac"
	"crypto/sha256"
	"encoding/binary"
	"errors"
	"fmt"
	"math/rand/v2"
	"sync/atomic"
	"time"

	"github.com/highball-mpi/highball/internal/transport"
	"github.com/highball-mpi/highball/internal/transport/netmod"
)

// Config describes this process's place on the fabric.
type Config struct {
	netmod.Config
	Endpoints []Endpoint // of one provider; the transport closes them
	NoRMA     bool

	// Optional says that there is another way to every peer, so Reaches may say no.
	Optional bool
}

// A Transport is one process's rails, as a netmod.Network.
type Transport struct {
	config Config
	secret []byte
	now    func() time.Duration

	rails []*rail
	pool  pool
	links map[int]*link
	dirty []*link // those that have something to send, or a timer running
	owing []*link // those that owe an acknowledgement, which can wait for an idle moment

	buffers      map[uint32]*rdmaBuffer // by handle
	eagerBuffers int
	lastHandle   uint32
	freeBuffers  freeList[rdmaBuffer]
	freeSends    freeList[rdmaSend]

	news           bool
	polls          atomic.Uint64
	idlePolls      int
	nextKeepalive  time.Duration
	leaving        bool
	mayHoldPartial bool // a path may have died in the middle of a packet
	warned         bool // that a peer is reached another way

	cards   netmod.Cards
	watcher watcher
}

// New takes over the endpoints. Publish Card, and then call Start.
func New(config Config) (_ *Transport, err error) {
	started := time.Now()
	t := &Transport{config: config, now: func() time.Duration { return time.Since(started) },
		links: map[int]*link{}, buffers: map[uint32]*rdmaBuffer{}, lastHandle: rand.Uint32()}
	for i, endpoint := range config.Endpoints {
		t.rails = append(t.rails, newRail(t, i, endpoint))
	}
	t.pool.rails = t.rails
	err = cmp.Or(t.watcher.Open(), t.pool.stock())
	for _, r := range t.rails {
		err = cmp.Or(err, r.listen())
	}
	if err != nil {
		return nil, errors.Join(fmt.Errorf("setting up the fabric: %w", err), t.Close())
	}
	return t, nil
}

// token opens every packet from one process to another. Only the job can work it out.
func (t *Transport) token(from, to int) uint64 {
	mac := hmac.New(sha256.New, t.secret)
	_, _ = fmt.Fprint(mac, "fabric ", from, " ", to)
	return binary.LittleEndian.Uint64(mac.Sum(nil))
}

// Link returns the path to a peer. It dials when it first has something to send.
func (t *Transport) Link(peer int) transport.Link { return t.link(peer) }

func (t *Transport) link(peer int) *link {
	l := t.links[peer]
	if l == nil {
		l = &link{t: t, id: peer, ourToken: t.token(t.config.Self, peer), theirToken: t.token(peer, t.config.Self)}
		t.links[peer] = l
	}
	return l
}

// InUse reports whether any peer has been met over the fabric.
func (t *Transport) InUse() bool { return len(t.links) > 0 }

// Pause does nothing: a poll is pause enough.
func (t *Transport) Pause() {}

// Poll moves every link on, and reports whether anything happened.
func (t *Transport) Poll(sink transport.LandingSink) (news bool) {
	const pollsBeforeAcknowledging = 256 // an answer may yet carry it
	const pollsPerKeepalive = 1024
	if t.polls.Add(1)%pollsPerKeepalive == 0 {
		t.keepAlive()
	}
	if t.cards.Arrived() {
		t.cards.Deliver()
	}
	for _, r := range t.rails {
		r.poll(sink)
	}
	if t.idlePolls++; t.idlePolls%pollsBeforeAcknowledging == 0 {
		t.acknowledgeAll()
	}
	t.flush()
	if news, t.news = t.news, false; news {
		t.idlePolls = 0
	} else if t.watcher.wantsArming.Load() {
		t.arm()
	}
	return news
}

func (t *Transport) markDirty(l *link) {
	if !l.dirty {
		l.dirty = true
		t.dirty = append(t.dirty, l)
	}
}

func (t *Transport) flush() {
	if len(t.dirty) > 0 {
		kept := t.dirty[:0]
		for _, l := range t.dirty { // flushing a link makes no other dirty
			if l.dirty = l.flush(); l.dirty {
				kept = append(kept, l)
			}
		}
		t.dirty = kept
	}
	t.watcher.setNeedsTimer(len(t.dirty) > 0 || t.leaving)
}

func (t *Transport) acknowledgeAll() {
	for _, l := range t.owing {
		if l.listedOwing = false; l.owedPackets > 0 {
			l.mustAcknowledge = true
			t.markDirty(l)
		}
	}
	t.owing = t.owing[:0]
}

// Close ends the watcher and frees the endpoints. No other method may be running.
func (t *Transport) Close() error {
	t.cards.Wait() // first, since a card that comes pokes the watcher
	stopped := t.watcher.Close()
	t.reportUnconfirmed()
	// RxM 1.17 crashes in closing an endpoint that holds half a packet. The kernel frees it at exit.
	if t.mayHoldPartial && len(t.rails) > 1 {
		return stopped
	}
	var err error
	for _, r := range t.rails {
		err = errors.Join(err, r.Close())
	}
	if err == nil { // or else the memory may still be registered
		err = t.pool.unmap()
	}
	return errors.Join(stopped, err)
}
