package ofi

import (
	"errors"
	"fmt"
	"slices"
	"syscall"
	"time"
)

const (
	// roundTime is how long a rail waits for an answer before it also tries another of the peer's.
	roundTime = 250 * time.Millisecond
	// searchTime ends the search for more paths once there is one, and an optional search for the first.
	searchTime = 5 * time.Second
	// helloPeriod is the longest time between hellos on a path that is silent or fails.
	helloPeriod = time.Second
)

// dialling is a link's search for paths.
type dialling struct {
	wanted    bool // we have something to send, so the card is fetched or on its way
	card      *card
	dialledAt time.Duration
	round     int
	paths     []*path
	main      *path         // carries packets; nil while none is proved
	lostAt    time.Duration // since when there is none
	refused   bool          // the peer is to be reached another way
}

// Reaches reports whether the fabric has proved to reach a peer, or else whether it may yet.
// The first call starts to find out, and Poll reports news when it is decided.
func (t *Transport) Reaches(peer int) (reaches, undecided bool) {
	l := t.link(peer)
	l.want()
	reaches = !l.refused && l.hasWorked()
	return reaches, !reaches && !l.refused
}

func (l *link) hasWorked() bool {
	return slices.ContainsFunc(l.paths, func(p *path) bool { return p.worked })
}

func (l *link) want() {
	if !l.wanted {
		l.wanted, l.lostAt = true, l.t.now()
		l.t.cards.Get(l.id, l.t.config.Card, l.takeCard, l.t.watcher.disarm)
	}
}

func (l *link) pathTo(r *rail, far int) *path {
	for _, p := range l.paths {
		if p.rail == r && p.far == far {
			return p
		}
	}
	return nil
}

func (l *link) addPath(r *rail, far int, name []byte) *path {
	address, err := r.Resolve(name)
	if errors.Is(err, syscall.EMFILE) {
		l.t.config.Fail(fmt.Errorf("can't connect to rank %d: %w", l.id, err))
	}
	if err != nil {
		return nil
	}
	p := &path{link: l, rail: r, far: far, address: address, since: l.t.now()}
	l.paths = append(l.paths, p)
	return p
}

// candidates lists the peer's rails in the order in which r tries them. Those of its own fabric come
// first, from the one in r's own place, so that in the usual cabling every first try is right.
func (l *link) candidates(r *rail) (alike, others []int) {
	for far, theirs := range l.card.rails {
		if theirs.fabric == fabricID(r.Fabric) {
			alike = append(alike, far)
		} else {
			others = append(others, far)
		}
	}
	for _, ours := range l.t.rails[:r.index] {
		if ours.Fabric == r.Fabric && len(alike) > 0 {
			alike = append(alike[1:], alike[0])
		}
	}
	return alike, others
}

// widenSearch gives each rail that has no proved path one more to try.
func (l *link) widenSearch() {
	for _, r := range l.t.rails {
		if slices.ContainsFunc(l.paths, func(p *path) bool { return p.rail == r && p.proved }) {
			continue
		}
		fars, others := l.candidates(r)
		if l.main == nil && (l.round > 0 || len(l.t.rails) == 1) {
			fars = append(fars, others...)
		}
		for _, far := range fars {
			if l.pathTo(r, far) == nil && l.addPath(r, far, l.card.rails[far].name) != nil {
				break
			}
		}
	}
	l.round++
}

// dial sends the hellos and hello-acks that are due, and reports whether more will be.
func (l *link) dial() (again bool) {
	if len(l.paths) == 1 && l.main != nil && len(l.t.rails) == 1 && !l.main.owesHelloAck {
		return false
	}
	now := l.t.now()
	searching := l.card != nil && !l.refused && !l.peerLeft && (l.main == nil || now-l.dialledAt < searchTime)
	for searching && l.round < 2*MaxRails && now-l.dialledAt >= time.Duration(l.round)*roundTime {
		l.widenSearch()
	}
	for _, p := range l.paths {
		if p.owesHelloAck && p.sendHandshake(packetHelloAck, nil) != ErrBusy {
			p.owesHelloAck = false
		}
		hopeful := !p.proved && !l.peerLeft && (p.worked || searching)
		if hopeful && now >= p.helloAt {
			p.sayHello(now)
		}
		// A lost rail is looked for again whenever the link has traffic, and needs no timer.
		again = again || p.owesHelloAck || hopeful && (l.main == nil || !p.worked)
	}
	if l.main == nil && l.wanted && !l.refused && !l.peerLeft {
		l.checkTimeout(now)
		return true
	}
	return again
}

// sayHello tries less often as time passes, since a refusal may cost the provider a whole attempt to connect.
func (p *path) sayHello(now time.Duration) {
	wait := (now - p.since) / 8
	if p.sendHandshake(packetHello, p.rail.Name) != ErrBusy {
		wait = max(wait, roundTime/4)
	}
	p.helloAt = now + min(wait, helloPeriod)
}

// takeHandshake proves a path. A hello on one that was proved says that the peer fears a loss there.
func (l *link) takeHandshake(r *rail, from *preamble, name []byte) {
	p := l.pathTo(r, int(from.Rail))
	if p == nil && from.Kind == packetHello && from.Rail < MaxRails {
		p = l.addPath(r, int(from.Rail), name)
	}
	if p == nil {
		return
	}
	if from.Kind == packetHello {
		if p.owesHelloAck = true; p.proved {
			l.main = p // it is known to work
			l.resend(p)
		}
	} else {
		p.takeAnswer()
	}
	if !p.proved {
		p.proved, p.worked, l.t.news = true, true, true
		l.chooseMain()
		l.t.watcher.requestPoll() // a new connection may be watched only from the next arming
	}
	l.t.markDirty(l)
}

func (l *link) checkTimeout(now time.Duration) {
	limit := l.t.config.PathTimeout
	if l.t.config.Optional && !l.hasWorked() {
		limit = min(limit, searchTime)
	}
	if now-l.lostAt >= limit {
		l.giveUp(fmt.Errorf("it has not answered for %v (%s)", limit, l.describePaths()))
	}
}

// giveUp leaves the peer to another transport, or else ends the job.
func (l *link) giveUp(cause error) {
	t := l.t
	if l.main != nil {
		return
	}
	l.refused, t.news = true, true
	switch text := fmt.Sprintf("can't reach rank %d through libfabric's %s: %v", l.id, t.rails[0].Provider, cause); {
	case t.leaving:
	case !t.config.Optional || l.hasWorked():
		t.config.Fail(errors.New(text + "; try --mca btl ^ofi, or a longer path_timeout"))
	case !t.warned:
		t.warned = true
		t.config.Notice(fmt.Sprintf("highball: rank %d %s; it uses TCP instead", t.config.Self, text))
	}
}
