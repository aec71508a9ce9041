package ofi

import (
	"cmp"
	"fmt"
	"strings"
	"time"
)

// A path joins one of our rails to one of the peer's.
type path struct {
	link    *link
	rail    *rail
	far     int // the peer's number for its rail
	address Address

	proved       bool // a hello or a hello-ack has come by it since its last error
	worked       bool // it has been proved at some time
	lossReported bool // the user was told of its loss
	owesHelloAck bool
	since        time.Duration // when it was first tried, or lost
	helloAt      time.Duration // the next one is due
	cause        error         // its last error
	unanswered   int           // keepalive hellos since the last hello-ack
	refusals     int           // how many of the latest of those the provider has not taken
	writes       int           // open ones
}

// lose takes a path out of use until it is proved again.
func (p *path) lose(cause error) {
	l := p.link
	if p.cause = cause; !p.proved {
		return
	}
	p.proved, p.since, p.unanswered, p.refusals = false, l.t.now(), 0, 0
	l.resend(p)
	if l.chooseMain(); l.main == nil {
		l.lostAt = p.since
	} else if !p.lossReported && !l.t.leaving && !l.peerLeft {
		p.lossReported = true
		l.t.config.Notice(fmt.Sprintf("highball: rank %d: %s failed on the way to rank %d (%v); its other rails carry on",
			l.t.config.Self, p.rail.Device, l.id, cause))
	}
	l.t.markDirty(l)
}

// chooseMain spreads the links of a host's processes over its rails.
func (l *link) chooseMain() {
	rails, first := len(l.t.rails), l.t.config.Self+l.id
	distance := func(p *path) int { return (p.rail.index + first) % rails }
	l.main = nil
	for _, p := range l.paths {
		if p.proved && (l.main == nil || distance(p) < distance(l.main)) {
			l.main = p
		}
	}
}

func (l *link) describePaths() string {
	var parts []string
	for _, p := range l.paths {
		state := "silent"
		if p.proved {
			state = "up"
		} else if p.cause != nil {
			state = p.cause.Error()
		}
		if p.writes > 0 {
			state += fmt.Sprintf(", %d writes open", p.writes)
		}
		parts = append(parts, fmt.Sprintf("%s to its NIC %d: %s", p.rail.Device, p.far, state))
	}
	return cmp.Or(strings.Join(parts, "; "), "no path was tried")
}
