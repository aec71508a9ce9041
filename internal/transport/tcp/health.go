package tcp

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"
)

// tickPeriod is the time between looks at the links that are dialling or have data on a wire.
// With none such, the clock does not run.
const tickPeriod = 200 * time.Millisecond

// A rail is given up after this much silence, if there is another to take its data. The last one
// gets longer: a new connection would meet the same congestion.
const (
	silentRail     = time.Second
	silentLastRail = 5 * time.Second
)

var errSilent = errors.New("it has gone silent")

// liveness is what ticks have seen of a rail that has data on its wire.
type liveness struct {
	checked    uint64        // what had been written when the wire was last found empty
	queuedFrom time.Duration // when it was first found not to be; 0 if it was
	suspect    bool          // at the last look, something was unanswered; it may only just have been sent
}

func (t *Transport) scheduleTick(l *link) {
	if !l.ticking {
		l.ticking = true
		t.ticking = append(t.ticking, l)
		t.setClock()
	}
}

func (t *Transport) setClock() {
	if !t.clock.set {
		t.clock.ringIn(tickPeriod)
		t.tickAt = t.now() + tickPeriod
	}
}

func (t *Transport) tick() {
	t.clock.fd.Drain()
	t.clock.set = false
	now := t.now()
	absence := now - t.tickAt
	for _, c := range slices.Clone(t.accepted) {
		if now >= c.deadline {
			c.abandon(errNoHandshake)
		}
	}
	if len(t.accepted) > 0 {
		t.setClock()
	}
	ticking := t.ticking
	t.ticking = nil
	for _, l := range ticking {
		l.ticking = false
		if absence > tickPeriod { // this process was stopped, which is not the network's fault
			l.reachedAt = min(l.reachedAt+absence, now)
		}
		if sending, dialling := l.checkRails(now), l.dial(now); sending || dialling {
			t.scheduleTick(l)
		}
		l.checkPath(now)
	}
}

// checkRails gives up the rails that have gone silent, and reports whether any has data on it.
func (l *link) checkRails(now time.Duration) (sending bool) {
	for _, c := range slices.Clone(l.conns) {
		if c.Queued() == 0 {
			c.liveness = liveness{checked: c.rail.Written()}
			continue
		}
		if sending = true; c.queuedFrom == 0 {
			c.queuedFrom = now
		}
		limit := silentRail
		if len(l.conns) == 1 {
			limit = max(min(silentLastRail, l.t.config.PathTimeout/2), silentRail)
		}
		since, unanswered := c.silence()
		if unanswered && c.suspect && min(since, now-c.queuedFrom) >= limit {
			l.lose(c, errSilent)
			l.t.markDirty(l)
		}
		c.suspect = unanswered
	}
	return sending
}

// checkPath ends the job if the peer has been out of reach for too long.
func (l *link) checkPath(now time.Duration) {
	if len(l.conns) > 0 || l.card == nil || l.gone() || now-l.reachedAt < l.t.config.PathTimeout {
		return
	}
	if !slices.ContainsFunc(l.attempts, func(a *attempt) bool { return a.conn != nil && a.conn.step == awaitingAnswer }) {
		l.giveUp()
	} else if !l.warned {
		l.warned = true
		l.t.config.Notice(fmt.Sprintf("highball: rank %d on %s takes connections but does not answer; it may be stopped. Still waiting.", l.id, l.card.host))
	}
}

func (l *link) giveUp() {
	t := l.t
	if t.leaving && l.met { // it has finalized too, and a firewall hides that its port is closed
		l.exited = true
		return
	}
	var tried []string
	for _, a := range l.attempts {
		for i := range a.targets {
			tried = append(tried, a.describe(i))
		}
	}
	if t.config.Remote != nil {
		l.reportGone(fmt.Errorf("there is no path from %s to %s, at [%s]. Tried:\n  %s",
			t.config.Host, l.card.host, l.card.describeAddresses(), strings.Join(tried, "\n  ")))
		return
	}
	if tried == nil {
		t.config.Fail(fmt.Errorf("no path from %s to rank %d on %s: it has only addresses that lead back here (%s), as in another network namespace with no route; see btl_tcp_if_include",
			t.config.Host, l.id, l.card.host, l.card.describeAddresses()))
		return
	}
	t.config.Fail(fmt.Errorf("no path from %s to rank %d on %s for %v (path_timeout). Tried:\n  %s",
		t.config.Host, l.id, l.card.host, t.config.PathTimeout, strings.Join(tried, "\n  ")))
}

func (c *card) describeAddresses() string {
	var all []string
	for _, n := range c.nics {
		all = append(all, fmt.Sprint(n.name, " ", n.addresses))
	}
	return strings.Join(all, ", ")
}

// noteLoss tells the user. Both ends learn of a loss, so the lower rank speaks for them, in words
// that are the same for every pair on the two hosts.
func (l *link) noteLoss(c *conn) {
	if l.t.config.Self < l.id && l.card != nil && !l.gone() && !l.lossReported[c.ends] {
		if l.lossReported == nil {
			l.lossReported = map[ends]bool{}
		}
		l.lossReported[c.ends] = true
		l.t.config.Notice("highball: lost the rail " + l.describe(c.ends) + "; its data takes any other until it returns")
	}
}

func (l *link) noteReturn(c *conn) {
	if l.lossReported[c.ends] {
		delete(l.lossReported, c.ends)
		l.t.config.Notice("highball: the rail " + l.describe(c.ends) + " is back")
	}
}

func (l *link) describe(e ends) string {
	end := func(c *card, nic int) string {
		if nic < 0 || nic >= len(c.nics) {
			return c.host
		}
		return c.host + ":" + c.nics[nic].name
	}
	near, far := end(&l.t.network.card, e.near), end(l.card, e.far)
	return "between " + min(near, far) + " and " + max(near, far)
}

// Describe names the rails, for a report.
func (l *link) Describe() string {
	if l.card == nil {
		return "TCP, not connected yet"
	}
	text := "TCP"
	if len(l.conns) == 0 {
		text += ", with no rail"
	}
	for _, c := range l.conns {
		text += fmt.Sprintf(", rail %s with %d bytes on their way", l.describe(c.ends), c.Queued())
	}
	return text
}
