package tcp

import (
	"cmp"
	"errors"
	"fmt"
	"net/netip"
	"slices"
	"time"

	"golang.org/x/sys/unix"
)

// An attempt follows one plan until it gives a rail, and again whenever that rail is lost.
type attempt struct {
	plan
	link     *link
	conn     *conn // being dialled
	next     int   // among the targets
	retryAt  time.Duration
	failures int     // since it last worked
	errs     []error // the latest, by target
	worked   bool
	timeout  time.Duration // for an answer
}

const (
	connectTimeout  = 2500 * time.Millisecond // long enough for a second SYN
	firstTimeout    = 5 * time.Second
	routedDelay     = 250 * time.Millisecond // subnets get a head start
	retryDelay      = time.Second
	maxFailedRounds = 3 // after which a plan that never worked is left alone, if others do
)

var (
	errNoConnection = errors.New("no answer")
	errNoHandshake  = errors.New("connected, but no handshake")
)

// want starts to look for rails, unless it has been done. The peer's card is fetched in the background,
// since a launcher may take its time.
func (l *link) want(headStart time.Duration) {
	if l.wanted {
		return
	}
	t := l.t
	l.wanted, l.reachedAt = true, t.now()
	t.cards.Get(l.id, t.config.Card, func(text string, err error) { l.takeCard(text, err, headStart) }, t.cardEvent.Signal)
}

func (t *Transport) takeCards() {
	t.cardEvent.Drain()
	t.cards.Deliver()
}

func (l *link) takeCard(text string, err error, delay time.Duration) {
	if err == nil {
		l.card, err = parseCard(text)
	}
	if l.exited || err != nil && l.reportGone(err) {
		return
	}
	if err != nil {
		l.t.config.Fail(fmt.Errorf("can't learn the address of rank %d: %w", l.id, err))
		return
	}
	now, plans := l.t.now(), l.t.network.plansFor(l.card)
	l.reachedAt = now
	for _, p := range plans {
		a := &attempt{plan: p, link: l, retryAt: now + delay, errs: make([]error, len(p.targets)), timeout: firstTimeout}
		if p.nic == routed && plans[0].nic != routed {
			a.retryAt += routedDelay
		}
		l.attempts = append(l.attempts, a)
	}
	if len(plans) == 0 && len(l.conns) == 0 {
		l.giveUp()
	}
	l.t.scheduleTick(l)
	l.dial(now)
}

// dial moves every attempt on, and reports whether any has more to do.
func (l *link) dial(now time.Duration) (busy bool) {
	for _, a := range l.attempts {
		if c := a.conn; c != nil && now >= c.deadline {
			if c.step == connecting {
				c.abandon(errNoConnection)
			} else {
				a.timeout = min(2*a.timeout, 10*time.Minute) // a stopped peer's backlog must not fill
				c.abandon(errNoHandshake)
			}
		}
		if a.conn == nil && a.needed() && now >= a.retryAt {
			a.start(now)
		}
		busy = busy || a.conn != nil || a.needed()
	}
	return busy
}

func (l *link) isDialling() bool {
	return slices.ContainsFunc(l.attempts, func(a *attempt) bool { return a.conn != nil })
}

func (a *attempt) needed() bool {
	l := a.link
	switch {
	case l.gone():
		return false
	case len(l.conns) == 0:
		return true
	case a.nic == routed || slices.ContainsFunc(l.conns, func(c *conn) bool { return c.ends.near == a.nic }):
		return false
	}
	return a.worked || a.failures < maxFailedRounds*len(a.targets)
}

func (a *attempt) start(now time.Duration) {
	t, to := a.link.t, a.targets[a.next]
	s, err := newSocket(to.to.Addr())
	if err != nil {
		if errors.Is(err, unix.EMFILE) && len(a.link.conns) == 0 && !a.link.isDialling() && !t.closeUnauthenticated(0) {
			t.config.Fail(fmt.Errorf("can't connect to rank %d: %w", a.link.id, err))
		}
		a.failed(err)
		return
	}
	c := &conn{wire: wire{socket: s}, t: t, link: a.link, attempt: a, deadline: now + connectTimeout,
		ends: ends{near: a.nic}, epoch: a.link.epoch, writing: true}
	a.conn = c
	if a.nic != routed {
		_ = unix.BindToDevice(int(s), t.network.nics[a.nic].name) // if not allowed, the source address must do
		s.tune(unix.IPPROTO_IP, unix.IP_BIND_ADDRESS_NO_PORT, 1)
		err = unix.Bind(int(s), sockaddr(netip.AddrPortFrom(to.from, 0)))
	}
	if err == nil {
		err = unix.Connect(int(s), sockaddr(to.to))
	}
	if err == nil || errors.Is(err, unix.EINPROGRESS) {
		err = t.register(int(s), unix.EPOLLIN|unix.EPOLLOUT, c)
	}
	if err != nil {
		c.abandon(err)
	}
}

// connected notes that the peer's kernel has accepted the connection. Its process may be stopped in a debugger.
func (a *attempt) connected(c *conn) { c.deadline = a.link.t.now() + a.timeout }

func (a *attempt) failed(cause error) {
	l := a.link
	if cause == errNoHandshake {
		l.reachedAt = l.t.now()
	}
	if a.worked && errors.Is(cause, unix.ECONNREFUSED) && len(l.conns) == 0 {
		l.reportGone(ErrExited)
	}
	if l.t.leaving && l.met && errors.Is(cause, unix.ECONNREFUSED) && len(l.conns) == 0 {
		l.exited = true
	}
	a.conn, a.errs[a.next] = nil, cause
	a.failures++
	if a.next = (a.next + 1) % len(a.targets); a.next == 0 {
		a.retryAt = l.t.now() + min(time.Duration(a.failures)*tickPeriod, retryDelay)
	}
}

func (a *attempt) describe(i int) string {
	to := a.targets[i]
	text := to.to.String()
	if a.nic != routed {
		text += " from " + a.link.t.network.nics[a.nic].name
	}
	return text + ": " + cmp.Or(a.errs[i], errNoConnection).Error()
}
