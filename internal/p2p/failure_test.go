package p2p_test

import (
	"bytes"
	"errors"
	"testing"
	"time"

	"github.com/highball-mpi/highball/internal/datatype"
	"github.com/highball-mpi/highball/internal/p2p"
	"github.com/highball-mpi/highball/internal/p2p/p2ptest"
	"github.com/highball-mpi/highball/internal/p2p/stall"
	"github.com/highball-mpi/highball/internal/transport"
	"github.com/highball-mpi/highball/internal/transport/sim"
)

// In these tests rank 0 waits, rank 1 lives on, and rank 2 of the same job dies.
const waiting, living, dying = 0, 1, 2

var errDied = errors.New("the rank has died")

func from(rank int) p2p.Envelope { return p2p.Envelope{Source: int32(rank)} }

func startReceive(e *p2p.Engine, source int, room []byte, cancellable bool) *p2p.Request {
	r := new(p2p.Request)
	r.SetCancellable(cancellable)
	e.Receive(r, source, from(source), datatype.Bytes(room))
	return r
}

func startSend(e *p2p.Engine, to int, data []byte, mode p2p.Mode) *p2p.Request {
	r := new(p2p.Request)
	e.Send(r, to, from(e.Self()), datatype.Bytes(data), mode)
	return r
}

func outcome(e *p2p.Engine, r *p2p.Request) error {
	e.Wait(r)
	return r.Status.Err
}

func never() bool { return false }

func needing(peers ...int) func(*p2p.Stall) {
	return func(s *p2p.Stall) {
		s.Needs = func() (needs []stall.Need) {
			for _, peer := range peers {
				needs = append(needs, stall.Need{Kind: stall.Exposure, Peer: peer})
			}
			return needs
		}
	}
}

// afterDeath runs wait on rank 0, with the lock. The death is told before it or during it. Long
// after that, the living rank sends a message.
func afterDeath(t *testing.T, wait func(e *p2p.Engine) error, want error) {
	t.Helper()
	const toldAt = 10 * time.Millisecond
	for seed := range uint64(16) {
		err := p2ptest.Harsh(seed, 3).RunKilling(dying, toldAt, errDied, func(e *p2p.Engine, p *sim.Process) {
			switch e.Self() {
			case living:
				p.Compute(10 * toldAt)
				e.Lock()
				e.Wait(startSend(e, waiting, []byte{7}, p2p.Standard))
				e.Flush()
				e.Unlock()
			case waiting:
				p.Compute(time.Duration(seed%2) * 2 * toldAt)
				e.Lock()
				if err := wait(e); err != want {
					t.Errorf("seed %d: the wait gave %v, want %v", seed, err, want)
				}
				got := []byte{0}
				if err := outcome(e, startReceive(e, living, got, false)); err != nil || got[0] != 7 {
					t.Errorf("seed %d: the living rank's message is %v, with the error %v", seed, got, err)
				}
				e.Flush()
				e.Unlock()
			}
		})
		if err != nil {
			t.Fatalf("seed %d: %v", seed, err)
		}
	}
}

func TestEveryKindOfWaitFailsWithItsPeer(t *testing.T) {
	for name, wait := range map[string]func(e *p2p.Engine) error{
		"receive":             func(e *p2p.Engine) error { return outcome(e, startReceive(e, dying, nil, false)) },
		"cancellable receive": func(e *p2p.Engine) error { return outcome(e, startReceive(e, dying, nil, true)) },
		"synchronous send":    func(e *p2p.Engine) error { return outcome(e, startSend(e, dying, nil, p2p.Synchronous)) },
		"long send":           func(e *p2p.Engine) error { return outcome(e, startSend(e, dying, make([]byte, 1<<17), p2p.Standard)) },
		"word": func(e *p2p.Engine) error {
			return e.Await(transport.Watch{Word: new(uint64), Least: 1}, dying, from(0))
		},
		"link":             func(e *p2p.Engine) error { return e.WaitOnLink(dying, never) },
		"one of its needs": func(e *p2p.Engine) error { return e.WaitFor(never, needing(living, dying)) },
		"probe": func(e *p2p.Engine) error {
			return e.WaitFor(never, func(s *p2p.Stall) { s.Probes = append(s.Probes, from(dying).Need(dying)) })
		},
		"any of two requests": func(e *p2p.Engine) error {
			a, b := startReceive(e, dying, nil, true), startReceive(e, dying, nil, true)
			return e.WaitFor(func() bool { return a.Done() || b.Done() }, func(s *p2p.Stall) { s.Requests = append(s.Requests, a, b) })
		},
	} {
		t.Run(name, func(t *testing.T) { afterDeath(t, wait, errDied) })
	}
}

func TestWaitsThatAnotherPeerCanEndGoOn(t *testing.T) {
	for name, describe := range map[string]func(e *p2p.Engine) func(*p2p.Stall){
		"needs": func(*p2p.Engine) func(*p2p.Stall) { return needing(living) },
		"any source": func(*p2p.Engine) func(*p2p.Stall) {
			return func(s *p2p.Stall) { s.Probes = append(s.Probes, from(p2p.AnySource).Need(p2p.AnySource)) }
		},
		"either peer": func(e *p2p.Engine) func(*p2p.Stall) {
			r := startReceive(e, dying, nil, true)
			return func(s *p2p.Stall) {
				s.Requests, s.Probes = append(s.Requests, r), append(s.Probes, from(living).Need(living))
			}
		},
	} {
		t.Run(name, func(t *testing.T) {
			afterDeath(t, func(e *p2p.Engine) error {
				return e.WaitFor(func() bool { return e.Probe(from(living)) != nil }, describe(e))
			}, nil)
		})
	}
}

// The rank dies after some passes of progress, with messages at every stage in both directions.
func TestADeathInTheMiddleOfTraffic(t *testing.T) {
	sizes, failed, succeeded := []int{0, 20, 3000, 40_000, 200_000, 20}, 0, 0
	for seed := range uint64(60) {
		err := p2ptest.Harsh(seed, 3).RunKilling(dying, 0, errDied, func(e *p2p.Engine, _ *sim.Process) {
			e.Lock()
			defer e.Unlock()
			var requests []*p2p.Request
			rooms := map[*p2p.Request][]byte{}
			for _, size := range sizes {
				for peer := range 3 {
					room := make([]byte, size)
					r := startReceive(e, peer, room, seed%2 == 0)
					rooms[r], requests = room, append(requests, r, startSend(e, peer, bytes.Repeat([]byte{byte(1 + e.Self())}, size), p2p.Standard))
				}
			}
			if e.Self() == dying {
				for range seed * seed / 8 {
					e.Progress()
				}
				return
			}
			for i, r := range requests {
				switch peer, err := i/2%3, outcome(e, r); {
				case err == errDied && peer == dying:
					failed++
				case err != nil || bytes.Count(rooms[r], []byte{byte(1 + peer)}) != len(rooms[r]):
					t.Errorf("seed %d: request %d of rank %d has wrong data, or the error %v", seed, i, e.Self(), err)
				case peer == dying:
					succeeded++
				}
			}
			e.Flush()
			if g := e.View().Gauges(); g.Posted+g.OpenSends+g.StarvedSends+g.Rendezvous > 0 {
				t.Errorf("seed %d: rank %d is left with %+v", seed, e.Self(), g)
			}
		})
		if err != nil {
			t.Fatalf("seed %d: %v", seed, err)
		}
	}
	if failed == 0 || succeeded == 0 {
		t.Errorf("%d requests with the dying rank failed and %d succeeded; the test needs both", failed, succeeded)
	}
}
