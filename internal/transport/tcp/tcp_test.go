package tcp

import (
	"bytes"
	"errors"
	"fmt"
	"math/rand/v2"
	"net"
	"net/netip"
	"os"
	"reflect"
	"slices"
	"strings"
	"testing"
	"time"

	"golang.org/x/sys/unix"

	"github.com/highball-mpi/highball/internal/transport"
	"github.com/highball-mpi/highball/internal/transport/netmod"
)

// A process is a transport that the test polls by hand, and its sink.
type process struct {
	*Transport
	got int32 // frames, whose tags count up
	put int32
	t   *testing.T
}

func (p *process) Stalled(int)                           {}
func (p *process) Landing(*transport.Header, int) []byte { return nil }
func (p *process) Landed(int, *transport.Header, int)    {}

func (p *process) Deliver(from int, h *transport.Header, _ []byte) bool {
	if from != 1-p.config.Self || h.Tag != p.got {
		p.t.Errorf("frame %d from %d, where %d was due", h.Tag, from, p.got)
	}
	p.got++
	return true
}

func (p *process) peer() *link { return p.link(1 - p.config.Self) }

func (p *process) send() {
	h, _ := p.peer().Reserve(0, 0)
	*h = transport.Header{Tag: p.put}
	p.put++
	p.peer().Commit()
}

type job [2]*process

const testSecret = "the job's secret"

func newJob(t *testing.T) (j job) {
	for id := range j {
		tr, err := New(Config{Host: fmt.Sprint("host", id), OneHost: true,
			Allows: func(_ string, a netip.Addr) bool { return a.IsLoopback() },
			Config: netmod.Config{Self: id, PathTimeout: 30 * time.Second,
				Card:   func(peer int) (string, error) { return j[peer].Card(), nil },
				Notice: func(text string) { t.Error(text) },
				Fail:   func(err error) { t.Fatal(err) },
			}})
		if err != nil {
			t.Fatal(err)
		}
		tr.secret, j[id] = []byte(testSecret), &process{Transport: tr, t: t}
		t.Cleanup(func() { _ = tr.Close() })
	}
	return j
}

// until polls the processes, in an order that choose gives.
func (j job) until(choose func() int, done func() bool) {
	for start := time.Now(); !done(); {
		p := j[choose()]
		if !p.Poll(p) {
			_, _ = unix.Poll([]unix.PollFd{{Fd: int32(j[0].epoll), Events: unix.POLLIN}, {Fd: int32(j[1].epoll), Events: unix.POLLIN}}, 1)
		}
		if time.Since(start) > time.Minute {
			p.t.Fatal("the job hangs")
		}
	}
}

func inTurn() func() int {
	turn := 0
	return func() int { turn++; return turn % 2 }
}

func (j job) delivered() bool { return j[0].got == j[1].put && j[1].got == j[0].put }

func (j job) exchange() {
	j[0].send()
	j[1].send()
	j.until(inTurn(), j.delivered)
}

// giveRails makes the processes look like hosts with several interfaces, all of them loopback's.
func (j job) giveRails(t *testing.T, count int) {
	for id, p := range j {
		p.network.nics = nil
		for i := range count {
			address := netip.AddrFrom4([4]byte{127, byte(1 + i), 0, byte(1 + id)})
			p.network.nics = append(p.network.nics, nic{name: "lo", addresses: []netip.Prefix{netip.PrefixFrom(address, 24)}})
			port, err := p.listenOn(address, routed)
			if p.network.nics[i].port = port; err != nil {
				t.Fatal(err)
			}
		}
	}
	for id, p := range j {
		l := p.peer()
		l.wanted, l.card = true, &j[1-id].network.card
		for i, far := range l.card.nics {
			to := target{p.network.nics[i].addresses[0].Addr(), netip.AddrPortFrom(far.addresses[0].Addr(), uint16(far.port))}
			l.attempts = append(l.attempts, &attempt{plan: plan{i, []target{to}}, link: l, errs: make([]error, 1), timeout: firstTimeout})
		}
		last := plan{routed, []target{{to: netip.AddrPortFrom(netip.MustParseAddr("127.0.0.1"), uint16(l.card.port))}}}
		l.attempts = append(l.attempts, &attempt{plan: last, link: l, errs: make([]error, 1), timeout: firstTimeout})
	}
}

func TestDialsThatCrossLeaveOneConnectionARail(t *testing.T) {
	const count = 3
	for seed := range uint64(40) {
		t.Run(fmt.Sprint(seed), func(t *testing.T) {
			j, random := newJob(t), rand.New(rand.NewPCG(seed, 0))
			j.giveRails(t, count)
			for _, p := range j {
				p.events = p.events[:1] // so that the handshakes interleave finely
				p.send()
				random.Shuffle(count+1, reflect.Swapper(p.peer().attempts))
				p.scheduleTick(p.peer())
				p.peer().dial(p.now())
			}
			ids := func(p *process) (ids []uint64) {
				for _, c := range p.peer().conns {
					ids = append(ids, c.rail.ID)
				}
				return slices.Sorted(slices.Values(ids))
			}
			shaking := func(p *process) bool {
				return len(p.accepted) > 0 || slices.ContainsFunc(p.peer().attempts, func(a *attempt) bool { return a.conn != nil })
			}
			j.until(func() int { return random.IntN(2) }, func() bool {
				return j.delivered() && !slices.ContainsFunc(j[:], shaking) && slices.Equal(ids(j[0]), ids(j[1]))
			})
			for _, p := range j {
				const others = 2 + 1 + count // the card event, the clock and the listeners
				if len(ids(p)) != count || len(p.handlers) != others+count {
					t.Errorf("%d rails and %d sockets", len(ids(p)), len(p.handlers)-others)
				}
			}
			j.exchange()
		})
	}
}

func TestARailWithinTheHostIsNotPaced(t *testing.T) {
	j := newJob(t)
	j.exchange()
	for _, p := range j {
		rail := p.peer().conns[0]
		name, err := unix.GetsockoptString(int(rail.socket), unix.IPPROTO_TCP, unix.TCP_CONGESTION)
		if err != nil || strings.HasPrefix(name, "bbr") || !rail.staysOnHost() {
			t.Errorf("rank %d: congestion control %q, %v; within the host: %v", p.config.Self, name, err, rail.staysOnHost())
		}
	}
}

func TestWakeDials(t *testing.T) {
	j := newJob(t)
	j[0].peer().Wake()
	j.until(inTurn(), j[1].InUse)
}

func TestOwnAbsenceIsNoLostPath(t *testing.T) {
	j := newJob(t)
	p := j[0]
	p.send()
	j.until(func() int { return 0 }, func() bool { return p.peer().card != nil })
	p.started = p.started.Add(-time.Hour) // as after a stop in a debugger
	p.tick()
	j.until(inTurn(), j.delivered)
}

// call connects to the process as a stranger would.
func (p *process) call(saying []byte) net.Conn {
	c, err := net.Dial("tcp", p.listeners[0].localAddress().String())
	if err == nil {
		p.t.Cleanup(func() { _ = c.Close() })
		_, err = c.Write(saying)
	}
	if err != nil {
		p.t.Fatal(err)
	}
	return c
}

// hears polls the job until the stranger has had so many bytes, or has been hung up on.
func (j job) hears(c net.Conn, length int) (heard []byte) {
	buffer := make([]byte, length)
	j.until(inTurn(), func() bool {
		_ = c.SetReadDeadline(time.Now().Add(time.Millisecond))
		n, err := c.Read(buffer[len(heard):])
		heard = buffer[:len(heard)+n]
		return len(heard) == length || err != nil && !errors.Is(err, os.ErrDeadlineExceeded)
	})
	return heard
}

func signed(secret string, transcript []byte) []byte {
	c := conn{t: &Transport{secret: []byte(secret)}}
	return append(slices.Clone(transcript), c.sign(transcript)...)
}

func TestStrangersAreToldNothing(t *testing.T) {
	hello := preamble{from: 1, to: 0, nic: routed}.encode()
	for name, saying := range map[string][]byte{
		"garbage":      bytes.Repeat([]byte("GET / HTTP/1.1\r\n"), 20),
		"huge length":  bytes.Repeat([]byte{0xff}, 4096),
		"wrong secret": signed("a guess", hello),
		"no secret":    signed("", hello),
		"wrong rank":   signed(testSecret, preamble{from: 1, to: 5}.encode()),
	} {
		j := newJob(t)
		if heard := j.hears(j[0].call(saying), 1); len(heard) > 0 || j[0].InUse() || len(j[0].accepted) > 0 {
			t.Errorf("%s: heard %q; joined: %t", name, heard, j[0].InUse())
		}
		j.exchange()
	}
}

func TestRecordedHandshakeIsOfNoUse(t *testing.T) {
	j := newJob(t)
	hello := signed(testSecret, preamble{from: 7, to: 0, nic: routed}.encode())
	first := j[0].call(hello)
	sign := signed(testSecret, slices.Concat(hello, j.hears(first, messageSize)))[2*messageSize:]
	if heard := j.hears(j[0].call(hello), 1); len(heard) > 0 {
		t.Error("two copies of one hello were kept")
	}
	_ = first.Close()
	j.until(inTurn(), func() bool { return len(j[0].accepted) == 0 })
	if heard := j.hears(j[0].call(slices.Concat(hello, sign)), messageSize+1); len(heard) != messageSize || j[0].InUse() {
		t.Errorf("heard %d bytes; joined: %t", len(heard), j[0].InUse())
	}
	j.exchange()
}

func TestFloodNeitherStallsNorPilesUp(t *testing.T) {
	j := newJob(t)
	for i := range 400 {
		j[0].call([]byte(magic)[:i%2*len(magic)]) // silence, or the start of a hello
	}
	j.exchange()
	j.until(inTurn(), func() bool { return !j[0].Poll(j[0]) })
	// The peer's own call may be among the callers, a step further on.
	held := slices.DeleteFunc(slices.Clone(j[0].accepted), func(c *conn) bool { return c.step != awaitingHello })
	if len(held) == 0 || len(held) > maxUnauthenticated {
		t.Errorf("%d strangers are held", len(held))
	}
	j[0].started = j[0].started.Add(-acceptTimeout)
	j.until(inTurn(), func() bool { return len(j[0].accepted) == 0 })
	j.exchange()
}
