package ofi

import (
	"errors"
	"time"
)

// A provider may lose data with a connection and tell neither end. So a link that has waited long
// for an acknowledgement says hello on its paths. A welcome shows that the peer is polling, and
// what it still lacks is sent again. A peer that is slow or stopped gives none, and its paths stand.

const (
	auditPeriod = 100 * time.Millisecond
	patience    = 500 * time.Millisecond
)

type auditing struct {
	advances, audited uint64        // acknowledgements, reclaimed loans and completed writes
	quietSince        time.Duration // when they last changed, or nothing was awaited
}

var errSilent = errors.New("it has gone silent")

func (t *Transport) audit() {
	if now := t.now(); now >= t.nextAudit {
		t.nextAudit = now + auditPeriod
		for _, l := range t.links {
			l.audit(now)
		}
	}
}

func (l *link) audit(now time.Duration) {
	if l.advances != l.audited || len(l.log) == 0 && len(l.loans) == 0 || l.main == nil || l.peerLeft {
		l.audited, l.quietSince = l.advances, now
		for _, p := range l.paths {
			p.questions, p.refusals = 0, 0
		}
		return
	}
	if now-l.quietSince < patience {
		return
	}
	l.quietSince = now
	answered := false
	for _, p := range l.paths {
		answered = answered || p.proved && p.questions == 0
	}
	for _, p := range l.paths {
		switch {
		case !p.proved:
		case p.questions > 2 && answered: // the peer is there, by another path
			p.lose(errSilent)
		default:
			p.ask()
		}
	}
}

// ask counts a hello that is refused as one that goes unanswered.
func (p *path) ask() {
	p.questions++
	if p.refusals++; p.greet(packetHello, p.rail.Name) == nil {
		p.refusals = 0
	}
}

// takeAnswer leaves a path alone while it has writes open, which may be all that is slow.
func (p *path) takeAnswer() {
	if l := p.link; p.questions > 0 && l.advances == l.audited && p.writes == 0 {
		l.resend(p)
	}
	p.questions, p.refusals = 0, 0
}
