// Package port is where the roots of two groups find each other.
//
// A port's name holds its secret and its addresses: an abstract Unix socket for its own host, and
// perhaps TCP ports for the others. Both ends prove the secret without sending it. Callers are
// checked apart from the program and wait in line, so one that is silent, wrong or gone delays nobody.
package port

import (
	"context"
	"crypto/rand"
	"crypto/sha256"
	"fmt"
	"net"
	"net/netip"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/highball-mpi/highball/internal/descriptor"
	"github.com/highball-mpi/highball/internal/mpierr"
	"github.com/highball-mpi/highball/internal/ownsocket"
)

const (
	scheme      = "highball"
	maxName     = 255 // what MPICH's MPI_MAX_PORT_NAME has room for
	maxUnproved = 64
	patience    = 10 * time.Second // for an answer that needs nothing of the program
)

// An address is a port's name, taken apart.
type address struct {
	secret string
	stack  string // the network stack that has the Unix socket
	tcp    []string
}

func (a address) String() string {
	return strings.Join([]string{scheme, a.secret, a.stack, strings.Join(a.tcp, ",")}, ";")
}

func (a address) socket() string {
	sum := sha256.Sum256([]byte(a.secret))
	return fmt.Sprintf("@highball/port/%x", sum[:16])
}

func parse(name string) (a address, err error) {
	fields := strings.Split(strings.TrimSpace(name), ";")
	if len(fields) != 4 || fields[0] != scheme {
		return a, mpierr.New(mpierr.Port, "%.60q is not the name of a port of Highball's", name)
	}
	a = address{fields[1], fields[2], strings.FieldsFunc(fields[3], func(r rune) bool { return r == ',' })}
	for _, text := range a.tcp {
		if _, err := netip.ParseAddrPort(text); err != nil {
			return a, mpierr.New(mpierr.Port, "the port's name is garbled: %.60q is no address", text)
		}
	}
	return a, nil
}

// A Port takes callers until it is closed.
type Port struct {
	address
	listeners []net.Listener
	queue     chan net.Conn // callers that have proved the secret
	closed    chan struct{}

	mu       sync.Mutex
	unproved []net.Conn // callers that have yet to prove the secret, oldest first
}

// Open listens on this network stack, and takes over the TCP listeners.
func Open(stack string, tcp []net.Listener) (*Port, error) {
	p := &Port{address: address{secret: rand.Text(), stack: stack}, queue: make(chan net.Conn), closed: make(chan struct{})}
	for _, l := range tcp {
		if at := l.Addr().String(); len(p.String())+len(at) < maxName {
			p.tcp, p.listeners = append(p.tcp, at), append(p.listeners, l)
		} else {
			_ = l.Close()
		}
	}
	l, err := descriptor.Listen("unix", p.socket())
	if err != nil {
		p.Close()
		return nil, err
	}
	p.listeners = append(p.listeners, l)
	for _, l := range p.listeners {
		go ownsocket.AcceptAnybody(l, p.admit)
	}
	return p, nil
}

func (p *Port) admit(conn net.Conn) {
	p.mu.Lock()
	if p.unproved = append(p.unproved, conn); len(p.unproved) > maxUnproved {
		_ = p.unproved[0].Close()
		p.unproved = p.unproved[1:]
	}
	p.mu.Unlock()
	go p.check(conn)
}

func (p *Port) check(conn net.Conn) {
	err := prove(conn, p.secret, answering)
	p.mu.Lock()
	p.unproved = slices.DeleteFunc(p.unproved, func(other net.Conn) bool { return other == conn })
	p.mu.Unlock()
	if err == nil {
		select {
		case p.queue <- conn:
			return
		case <-p.closed:
		}
	}
	_ = conn.Close()
}

// Accept returns the next caller that is still there.
func (p *Port) Accept(ctx context.Context) (net.Conn, error) {
	for {
		select {
		case conn := <-p.queue:
			_ = conn.SetDeadline(time.Now().Add(patience))
			if sendAck(conn) == nil && awaitAck(conn) == nil {
				return conn, conn.SetDeadline(time.Time{})
			}
			_ = conn.Close()
		case <-p.closed:
			return nil, mpierr.New(mpierr.Port, "the port was closed")
		case <-ctx.Done():
			return nil, mpierr.New(mpierr.Port, "nobody connected before the timeout")
		}
	}
}

// Close turns away all callers. It may be called once.
func (p *Port) Close() {
	close(p.closed)
	for _, l := range p.listeners {
		_ = l.Close()
	}
	p.mu.Lock()
	defer p.mu.Unlock()
	for _, conn := range p.unproved {
		_ = conn.Close()
	}
}
