package p2p_test

import (
	"bytes"
	"errors"
	"testing"
	"time"

	"github.com/highball-mpi/highball/internal/datatype"
	"github.com/highball-mpi/highball/internal/mpierr"
	"github.com/highball-mpi/highball/internal/p2p"
	"github.com/highball-mpi/highball/internal/p2p/p2ptest"
	"github.com/highball-mpi/highball/internal/transport/sim"
)

// onPairs runs body, with the lock, on two ranks of many harsh setups that adjust has changed.
func onPairs(t *testing.T, adjust func(*p2ptest.Setup), body func(e *p2p.Engine, p *sim.Process)) {
	t.Helper()
	for seed := range uint64(20) {
		setup := p2ptest.Harsh(seed, 2)
		adjust(&setup)
		err := setup.Run(func(e *p2p.Engine, p *sim.Process) {
			e.Lock()
			body(e, p)
			e.Flush()
			e.Unlock()
		})
		if err != nil {
			t.Fatal(err)
		}
	}
}

func asDrawn(*p2ptest.Setup) {}

func send(e *p2p.Engine, tag int, data []byte, mode p2p.Mode) {
	var r p2p.Request
	e.Send(&r, 1-e.Self(), p2p.Envelope{Source: int32(e.Self()), Tag: int32(tag)}, datatype.Bytes(data), mode)
	e.Wait(&r)
}

func receive(e *p2p.Engine, tag int, data []byte) p2p.Status {
	var r p2p.Request
	e.Receive(&r, 1-e.Self(), p2p.Envelope{Source: int32(1 - e.Self()), Tag: int32(tag)}, datatype.Bytes(data))
	e.Wait(&r)
	return r.Status
}

func TestTruncationWritesOnlyWhatFits(t *testing.T) {
	for _, size := range []int{10, 20_000, 200_000} {
		onPairs(t, asDrawn, func(e *p2p.Engine, _ *sim.Process) {
			data := bytes.Repeat([]byte{7}, size)
			for _, room := range []int{0, size / 2} {
				if e.Self() == 0 {
					send(e, 0, data, p2p.Standard)
					continue
				}
				got := make([]byte, size)
				status := receive(e, 0, got[:room])
				if !errors.Is(status.Err, mpierr.Truncate) || status.Size != room || bytes.Count(got, []byte{7}) != room {
					t.Errorf("%d bytes into %d: %+v", size, room, status)
				}
			}
		})
	}
}

func TestSynchronousSendWaitsForItsReceive(t *testing.T) {
	onPairs(t, asDrawn, func(e *p2p.Engine, p *sim.Process) {
		if e.Self() == 0 {
			if send(e, 0, []byte{1}, p2p.Synchronous); p.Now() < time.Second {
				t.Errorf("the send was done at %v, before its receive", p.Now())
			}
			return
		}
		for p.Now() < time.Second {
			e.Progress()
		}
		receive(e, 0, make([]byte, 1))
	})
}

func TestBothSendFirstWithinTheBudget(t *testing.T) {
	onPairs(t, func(s *p2ptest.Setup) { s.UnexpectedLimit = 8 << 20 }, func(e *p2p.Engine, _ *sim.Process) {
		for _, size := range []int{1, 5000, 64 << 10} {
			got := make([]byte, size)
			send(e, 0, bytes.Repeat([]byte{byte(1 + e.Self())}, size), p2p.Standard)
			if receive(e, 0, got); bytes.Count(got, []byte{byte(2 - e.Self())}) != size {
				t.Errorf("wrong bytes among %d", size)
			}
		}
	})
}

func TestFloodStopsAtTheBudget(t *testing.T) {
	const limit, messages = 64 << 10, 3000
	onPairs(t, func(s *p2ptest.Setup) { s.UnexpectedLimit = limit }, func(e *p2p.Engine, p *sim.Process) {
		data := make([]byte, 32)
		for e.Self() == 1 && p.Now() < time.Second {
			e.Progress()
		}
		for i := range messages {
			if e.Self() == 0 {
				data[0] = byte(i)
				send(e, 0, data, p2p.Standard)
			} else if receive(e, 0, data); data[0] != byte(i) {
				t.Fatalf("message %d is out of order", i)
			}
		}
		if peak := e.View().Budget().Peak; e.Self() == 1 && (peak > limit || peak < limit/2) {
			t.Errorf("the receiver held %d bytes of a budget of %d", peak, limit)
		}
	})
}

// Credit that is returned keeps a steady stream from ever falling back on the rendezvous, whose
// senders would wait for the receiver.
func TestCreditComesBack(t *testing.T) {
	onPairs(t, func(s *p2ptest.Setup) { s.UnexpectedLimit, s.Room = 4<<10, 4096 }, func(e *p2p.Engine, _ *sim.Process) {
		data, other := make([]byte, 8), 1-e.Self()
		for i := range 500 {
			if !e.TrySend(other, p2p.Envelope{Source: int32(e.Self())}, datatype.Bytes(data)) {
				t.Fatalf("message %d found no credit", i)
			}
			receive(e, 0, data)
		}
	})
}
