package direct

import (
	"bytes"
	"context"
	"math/rand/v2"
	"net"
	"os"
	"sync"
	"time"

	"github.com/highball-mpi/highball/internal/diagnose"
	"github.com/highball-mpi/highball/internal/diagnose/wire"
	"github.com/highball-mpi/highball/internal/ownsocket"
)

// A spoke calls when it first has something to tell. So that it can be asked, it does so after a
// while in any case; a short job never connects.
const (
	callAfter     = time.Second
	firstRedial   = 100 * time.Millisecond
	slowestRedial = 30 * time.Second
)

// A Spoke is the end of any rank but 0.
type Spoke struct {
	config    Config
	card      func() (string, error)
	ctx       context.Context
	cancel    context.CancelFunc
	call      func()
	timer     *time.Timer
	snapshots chan []byte
}

// NewSpoke returns a spoke. card, which may block, returns that of the hub's ports; it is nil on the hub's host.
func NewSpoke(config Config, card func() (string, error)) *Spoke {
	s := &Spoke{config: config, card: card, snapshots: make(chan []byte)}
	s.ctx, s.cancel = context.WithCancel(context.Background())
	s.call = sync.OnceFunc(func() { go s.maintain() })
	s.timer = time.AfterFunc(callAfter, s.call)
	return s
}

// Send blocks for as long as the hub is out of reach.
func (s *Spoke) Send(snapshot []byte) {
	s.call()
	select {
	case s.snapshots <- snapshot:
	case <-s.ctx.Done():
	}
}

// Close hangs up.
func (s *Spoke) Close() {
	s.timer.Stop()
	s.cancel()
}

func (s *Spoke) maintain() {
	for pause, again := firstRedial, false; ; pause = min(2*pause, slowestRedial) {
		if conn, err := s.dial(); err == nil {
			if again { // the last snapshot may have been lost
				s.config.Deliver(wire.Encode(wire.Order{Question: diagnose.Question{Round: wire.SpareRound}}))
			}
			began := time.Now()
			s.converse(conn)
			if again = true; time.Since(began) > pause {
				pause = firstRedial
			}
		}
		select {
		case <-s.ctx.Done():
			return
		case <-time.After(pause/2 + rand.N(pause)):
		}
	}
}

func (s *Spoke) dial() (net.Conn, error) {
	if s.card == nil {
		conn, _, err := ownsocket.Dial(socketName(s.config.Job))
		return conn, err
	}
	card, err := s.card()
	if err != nil {
		return nil, err
	}
	return dialCard(s.ctx, card, s.config.Secret)
}

// converse returns when the connection has broken, or the spoke is closed.
func (s *Spoke) converse(conn net.Conn) {
	ctx, hangUp := context.WithCancel(s.ctx)
	defer hangUp()
	context.AfterFunc(ctx, func() { _ = conn.Close() })
	go func() {
		defer hangUp()
		for lines := wire.Lines(conn); lines.Scan(); {
			s.config.Deliver(bytes.Clone(lines.Bytes()))
		}
	}()
	for message := wire.Encode(hello{s.config.Rank, s.config.Host, os.Getpid()}); wire.WriteLine(conn, message) == nil; {
		select {
		case message = <-s.snapshots:
		case <-ctx.Done():
			return
		}
	}
}
