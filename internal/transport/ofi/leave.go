package ofi

import (
	"fmt"
	"slices"
	"time"
)

// A process may close once each peer has all its packets, or needs no more because it is leaving too.
// That peer then has to learn that its own last packet came, so that final ack is sent with
// delivery confirmed by the provider. A peer that has closed with its final ack lost looks like
// one that is out of reach, so either is given up once the provider has refused it for the path timeout.
type leaving struct {
	saidLeave    bool
	peerLeft     bool
	peerLeftAt   time.Duration
	owesFinalAck bool
	owesCopies   bool // of it, for the other paths
	finalAckDone bool // it has arrived, or has failed
}

// linger bounds the wait for a final ack's completion, which some providers never end once the peer has closed.
const linger = time.Second

// Leave tells every peer that this process wants nothing more. Poll until Left.
func (t *Transport) Leave() {
	t.leaving = true
	for _, l := range t.links {
		t.markDirty(l)
	}
}

func (l *link) addLeave() {
	if l.t.leaving && !l.saidLeave && !l.peerLeft {
		r, _ := l.addRecord(recordLeave, 0)
		l.saidLeave = r != nil
	}
}

func (l *link) takeLeave() {
	l.peerLeft, l.peerLeftAt, l.owesFinalAck, l.owesCopies = true, l.t.now(), true, true
	l.t.markDirty(l)
}

// copyFinalAck tries the other paths too. A final ack on a silent rail may end at once, as RxM's
// does over TCP, and this process is then gone before the peer's keepalive asks again.
func (l *link) copyFinalAck() {
	l.owesCopies = false
	for _, p := range l.paths {
		if p.worked && p != l.main {
			_ = p.sendControl(packetAcknowledgement, nil, false)
		}
	}
}

func (l *link) hasLingered() bool { return l.peerLeft && l.t.now()-l.peerLeftAt >= linger }

// Left reports whether every peer is served, or given up.
func (t *Transport) Left() bool {
	for _, l := range t.links {
		if !l.hasLeft() {
			return false
		}
	}
	return true
}

func (l *link) hasLeft() bool {
	switch {
	case l.saidLeave && len(l.log) == 0 && !l.owesFinalAck:
		return true
	case l.peerLeft:
		return l.finalAckDone || l.hasLingered()
	case l.main == nil: // a peer that has closed may look the same
		return l.refused || len(l.log) == 0 || l.hasWorked() && l.t.now()-l.lostAt >= linger && l.onlyLeaveIsLeft()
	case l.isRefusedFor(l.t.config.PathTimeout), l.onlyLeaveIsLeft() && l.isRefusedFor(2*linger):
		return true
	}
	// A provider need not report a peer that has closed. One that has sent no record may have done so
	// without waiting for our hello-ack; any other has lost its final ack, or is stopped.
	limit := l.t.config.PathTimeout
	if l.awaited == 0 && l.acknowledged == 0 {
		limit = min(limit, searchTime)
	}
	return l.onlyLeaveIsLeft() && time.Duration(l.main.unanswered)*quietTime >= limit
}

// isRefusedFor reports whether the provider has long taken no hello for some path. That is all that RxM
// says of a peer that has closed: it tries to connect again, for ever.
func (l *link) isRefusedFor(long time.Duration) bool {
	return slices.ContainsFunc(l.paths, func(p *path) bool { return p.refusals > 0 && time.Duration(p.refusals)*quietTime >= long })
}

// reportUnconfirmed tells the user of peers that were given up while they may have lacked a frame.
func (t *Transport) reportUnconfirmed() {
	for _, l := range t.links {
		if t.leaving && !l.peerLeft && len(l.log) > 0 && !l.onlyLeaveIsLeft() {
			t.config.Notice(fmt.Sprintf("highball: rank %d ends with no word that rank %d has its last messages (%s); if that rank goes on waiting, raise path_timeout",
				t.config.Self, l.id, l.describePaths()))
		}
	}
}

func (l *link) onlyLeaveIsLeft() bool {
	return l.saidLeave && len(l.log) == 1 && len(l.log[0].bytes) == preambleSize+recordSize
}
