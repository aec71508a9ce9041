package ofi

import (
	"errors"
	"time"
)

// A provider may lose data with a connection and tell neither end. So a link that has waited long
// for an acknowledgement says hello on its paths. A hello-ack shows that the peer is polling, and
// what it still lacks is sent again. A peer that is slow or stopped gives none, and its paths stand.

const (
	keepalivePeriod = 100 * time.Millisecond
	quietTime       = 500 * time.Millisecond
)

type keepalive struct {
	advances, checked uint64        // acknowledgements, ended RDMA sends and completed writes
	quietSince        time.Duration // when they last changed, or nothing was awaited
}

var errSilent = errors.New("it has gone silent")

func (t *Transport) keepAlive() {
	if now := t.now(); now >= t.nextKeepalive {
		t.nextKeepalive = now + keepalivePeriod
		for _, l := range t.links {
			l.keepAlive(now)
		}
	}
}

func (l *link) keepAlive(now time.Duration) {
	if l.advances != l.checked || len(l.log) == 0 && len(l.rdmaSends) == 0 || l.main == nil || l.peerLeft {
		l.checked, l.quietSince = l.advances, now
		for _, p := range l.paths {
			p.unanswered, p.refusals = 0, 0
		}
		return
	}
	if now-l.quietSince < quietTime {
		return
	}
	l.quietSince = now
	answered := false
	for _, p := range l.paths {
		answered = answered || p.proved && p.unanswered == 0
	}
	for _, p := range l.paths {
		switch {
		case !p.proved:
		case p.unanswered > 2 && answered: // the peer is there, by another path
			p.lose(errSilent)
		default:
			p.sendKeepalive()
		}
	}
}

// sendKeepalive counts a hello that is refused as one that goes unanswered.
func (p *path) sendKeepalive() {
	p.unanswered++
	if p.refusals++; p.sendHandshake(packetHello, p.rail.Name) == nil {
		p.refusals = 0
	}
}

// takeAnswer resends what the peer still lacks after it has answered a keepalive, unless the path has
// writes open: those may be all that is slow.
func (p *path) takeAnswer() {
	if l := p.link; p.unanswered > 0 && l.advances == l.checked && p.writes == 0 {
		l.resend(p)
	}
	p.unanswered, p.refusals = 0, 0
}
