package p2p

import (
	"bytes"
	"strings"
	"testing"
	"time"

	"github.com/cockroachdb/datadriven"

	"github.com/highball-mpi/highball/internal/datatype"
)

// A copyRace is two ranks on a clock by which packing a chunk takes 1 µs, and unpacking it another.
// A message is two chunks, so the pipeline costs 4 µs.
type copyRace struct {
	*transcript
	sent byte
}

const raceBytes = 1024

func newCopyRace(t *testing.T) *copyRace {
	s := newTranscript(command{t, &datadriven.TestData{}})
	s.direct, s.frameBytes, s.tick = true, raceBytes/2, time.Microsecond
	return &copyRace{transcript: s}
}

// start begins a message to a rank from the other, and returns a check that it has arrived.
func (s *copyRace) start(to int) (check func()) {
	var send, receive Request
	s.sent++
	want, got := bytes.Repeat([]byte{s.sent}, raceBytes), make([]byte, raceBytes)
	sender, receiver := s.ranks[1-to], s.ranks[to]
	receiver.call(func() { receiver.engine.Receive(&receive, sender.rank, Envelope{}, datatype.Bytes(got)) })
	sender.call(func() { sender.engine.Send(&send, to, Envelope{}, datatype.Bytes(want), Standard) })
	return func() {
		if !send.Done() || !receive.Done() || !bytes.Equal(got, want) {
			s.t.Fatalf("a message has not arrived:\n%s", &s.log)
		}
	}
}

// gets runs step so many times, and counts those in which rank 1 gets.
func (s *copyRace) gets(times int, step func()) (gets int) {
	for range times {
		s.log.Reset()
		step()
		gets += min(strings.Count(s.log.String(), "1 gets"), 1)
	}
	return gets
}

func (s *copyRace) oneWay() {
	check := s.start(1)
	s.settle()
	check()
}

func (s *copyRace) exchange() {
	there, back := s.start(1), s.start(0)
	s.settle()
	there()
	back()
}

func TestTheQuickerCopyMethodIsKeptAsCostsChange(t *testing.T) {
	const round, trial = 1024, 3
	for name, step := range map[string]func(*copyRace){"one way": (*copyRace).oneWay, "exchange": (*copyRace).exchange} {
		s := newCopyRace(t)
		for _, phase := range []struct {
			getTakes time.Duration
			gets     int
		}{{9 * time.Microsecond, trial}, {0, round - trial}, {9 * time.Microsecond, trial}} {
			s.getTakes = phase.getTakes
			s.gets(round+round/2, func() { step(s) })
			if gets := s.gets(round, func() { step(s) }); gets != phase.gets {
				t.Errorf("%s, with a get of %v: %d of %d messages were copied directly, want %d", name, phase.getTakes, gets, round, phase.gets)
			}
		}
	}
}

func TestBothWaysOfAnExchangeUseOneMethodInACloseRace(t *testing.T) {
	for _, lower := range []copyMethod{pipelined, direct} {
		s := newCopyRace(t)
		s.getTakes = 3 * time.Microsecond // with a look at the clock, a tie
		for rank, r := range s.ranks {
			choiceFor(r.engine.peer(1-rank), raceBytes, senderBusy).champion = lower ^ copyMethod(rank)
		}
		s.gets(100, s.exchange)
		if gets := s.gets(100, s.exchange); gets != 100*int(lower^pipelined) {
			t.Errorf("rank 0 prefers method %d, and rank 1 got %d of 100 messages directly", lower, gets)
		}
	}
}

func TestOneBadTimingMisleadsOnlyBriefly(t *testing.T) {
	c, others := copyChoice{champion: pipelined}, 0
	for i := range 2000 {
		method, timed := c.next()
		if took := []time.Duration{pipelined: 1, direct: 2}[method]; timed {
			if method == pipelined && i == 16+64+256+1 { // in the trial of the first of the longest rounds
				took = time.Second
			}
			c.record(method, took, 1)
		}
		if method != pipelined {
			others++
		}
	}
	if others < 30 || others > 60 {
		t.Errorf("%d of 2,000 messages went the slower way, want a few short rounds' worth", others)
	}
}

// A pipeline would wait until the sender is woken, and a get does not.
func TestAnExchangeWithARankThatComputesIsCopiedDirectly(t *testing.T) {
	s := newCopyRace(t)
	s.getTakes = 5 * time.Microsecond
	const exchanges = 200
	gets := s.gets(exchanges, func() {
		there, back := s.start(1), s.start(0)
		s.ranks[0].computing = true
		s.deliver(s.ranks[0].wires[1], 1)
		s.ranks[1].call(func() { s.ranks[1].idle(2 * wakePeriod) })
		s.settle()
		s.ranks[0].call(func() {})
		there()
		back()
	})
	if gets < exchanges*9/10 {
		t.Errorf("only %d of %d messages were copied directly", gets, exchanges)
	}
}

func TestEachSizeClassHasItsOwnCopyChoice(t *testing.T) {
	var p peer
	for size, class := range map[int]int{1: 0, 256<<10 - 1: 0, 256 << 10: 1, 1 << 20: 2, 16<<20 - 1: 3, 1 << 30: 4} {
		if got := choiceFor(&p, size, 0); got.kind != (copyKind{0, uint8(class)}) || got != choiceFor(&p, size, 0) {
			t.Errorf("%d bytes are not in class %d", size, class)
		}
	}
}

func choiceFor(p *peer, size int, flags flag) *copyChoice {
	return (&Request{peer: p, rendezvous: rendezvous{ctsEnd: size, flags: flags}}).copyChoice()
}
