package ofi_test

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/highball-mpi/highball/internal/transport"
	"github.com/highball-mpi/highball/internal/transport/netmod"
	"github.com/highball-mpi/highball/internal/transport/ofi"
)

// A tally is the sink of a transport that a test polls by hand.
type tally struct{ frames, landed int }

func (s *tally) Deliver(int, *transport.Header, []byte) bool { s.frames++; return true }
func (s *tally) Landed(_ int, _ *transport.Header, n int)    { s.landed += n }
func (*tally) Landing(*transport.Header, int) []byte         { return nil }
func (*tally) Stalled(int)                                   {}

type process struct {
	*ofi.Transport
	tally
	notices string
	close   func()
}

func processes(f *fabric, size int, pathTimeout time.Duration) []*process {
	return processesOnRails(f, size, 1, pathTimeout)
}

func processesOnRails(f *fabric, size, rails int, pathTimeout time.Duration) []*process {
	all := make([]*process, size)
	for id := range all {
		var endpoints []ofi.Endpoint
		for port := range rails {
			endpoints = append(endpoints, f.add(id, port))
		}
		network, err := ofi.New(ofi.Config{Endpoints: endpoints, Config: netmod.Config{Self: id, PathTimeout: pathTimeout,
			Notice: func(text string) { all[id].notices += text }, Fail: func(err error) { f.t.Error(err) },
			Card: func(peer int) (string, error) { return all[peer].Card(), nil }}})
		if err != nil {
			f.t.Fatal(err)
		}
		all[id] = &process{Transport: network, close: sync.OnceFunc(func() { _ = network.Close() })}
		network.Start([]byte("secret"), func() {}, func() {})
		f.t.Cleanup(all[id].close)
	}
	return all
}

func (p *process) send(to int) bool {
	h, _ := p.Link(to).Reserve(0, 0)
	if h != nil {
		p.Link(to).Commit()
	}
	return h != nil
}

func (p *process) pathsUp(to int) int {
	return strings.Count(p.Link(to).(transport.Describer).Describe(), ": up")
}

func pollUntil(t *testing.T, what string, done func() bool, polled ...*process) {
	t.Helper()
	for deadline := time.Now().Add(time.Minute); !done(); {
		if time.Now().After(deadline) {
			t.Fatal("waited in vain for " + what)
		}
		for _, p := range polled {
			p.Poll(&p.tally)
		}
	}
}

func polls(n int) func() bool { return func() bool { n--; return n < 0 } }

func TestLeavingOutlastsAPeerThatClosedInSilence(t *testing.T) {
	t.Parallel()
	all := processes(soundFabric(t), 2, 3*time.Second) // which it has to wait out
	all[1].Link(0).Wake()
	pollUntil(t, "the hello", all[0].InUse, all[1], all[0])
	if all[1].Leave(); !all[1].Left() {
		t.Fatal("it has sent nothing, and so has nothing to wait for")
	}
	all[0].Leave()
	pollUntil(t, "the end", all[0].Left, all[0])
}

func TestAFinalAckGoesRoundASilentRail(t *testing.T) {
	t.Parallel()
	for port := range 2 {
		f := soundFabric(t)
		all := processesOnRails(f, 2, 2, time.Hour)
		all[0].send(1)
		pollUntil(t, "both paths", func() bool {
			return all[1].frames == 1 && all[0].pathsUp(1) == 2 && all[1].pathsUp(0) == 2
		}, all...)
		f.delays = func(x transfer) bool { return x.from.host == 1 && x.from.port == port }
		all[0].send(1)
		all[0].Leave()
		all[0].Poll(&all[0].tally)
		pollUntil(t, "the peer's last polls", polls(100), all[1])
		pollUntil(t, "the end", all[0].Left, all[0])
	}
}

func TestLeavingOutlastsAProviderThatKeepsReconnecting(t *testing.T) {
	for frames, pathTimeout := range []time.Duration{time.Hour, time.Second} {
		t.Run(fmt.Sprint(frames, " frames are unacknowledged"), func(t *testing.T) {
			t.Parallel()
			f := soundFabric(t)
			all := processes(f, 2, pathTimeout)
			all[1].send(0)
			pollUntil(t, "first contact", func() bool { return all[0].frames == 1 }, all...)
			for range frames {
				all[0].send(1)
			}
			f.connects = func(_, _ *nic) bool { return false }
			all[0].Leave()
			pollUntil(t, "the end", all[0].Left, all[0])
			if all[0].close(); strings.Contains(all[0].notices, "no word that rank 1") != (frames > 0) {
				t.Errorf("it said %q", all[0].notices)
			}
		})
	}
}

func TestAcknowledgementsNeedNoMoreLockedMemory(t *testing.T) {
	const stopped = 10
	f := soundFabric(t)
	all := processes(f, stopped+2, time.Minute)
	hub, late := all[0], all[stopped+1]
	for _, p := range all[1:] {
		p.send(0)
	}
	pollUntil(t, "first contact", func() bool { return hub.frames == stopped+1 }, all...)
	f.lockedOut = true
	for range 60 {
		for peer := 1; peer <= stopped; peer++ {
			hub.send(peer)
		}
		hub.Poll(&hub.tally)
	}
	if hub.send(1) {
		t.Fatal("the hub still has memory")
	}
	late.Leave()
	if pollUntil(t, "quiet", polls(1000), hub, late); !late.Left() {
		t.Error("the hub has sent no final ack")
	}
}

func TestNoReceiveCompletesUnderAnOpenWrite(t *testing.T) {
	f := soundFabric(t)
	all := processes(f, 2, time.Minute)
	sender, receiver := all[0], all[1]
	data, room := make([]byte, 100<<10), make([]byte, 100<<10)
	receiver.Link(0).(transport.ZeroCopyReceiver).ReceiveZeroCopy(7, room)
	receiver.send(0)
	pollUntil(t, "the advert", func() bool { return sender.frames == 1 }, all...)

	f.delays = func(x transfer) bool { return x.at != nil }
	sender.Link(1).(transport.ZeroCopySender).SendZeroCopy(transport.Header{ID: 7}, data)
	sender.Poll(&sender.tally)
	f.nics[0].completions = append(f.nics[0].completions, ofi.Completion{Op: ofi.Unknown, Err: errFault})
	sender.send(1)
	pollUntil(t, "the path's return", func() bool { return receiver.frames == 1 }, all...)
	if pollUntil(t, "quiet", polls(1000), all...); receiver.landed > 0 {
		t.Fatal("the program has its buffer back, and a write is yet to land there")
	}
	f.delays, f.failures = nil, 1
	pollUntil(t, "the write's end", func() bool { return len(f.nics[1].arriving) == 0 }, receiver)
	f.failures = 0
	pollUntil(t, "the data", func() bool { return receiver.landed == len(data) }, all...)
}

func TestLateCardTouchesNoFileOfThePrograms(t *testing.T) {
	var file *os.File
	network, err := ofi.New(ofi.Config{Endpoints: []ofi.Endpoint{soundFabric(t).add(0, 0)}, Config: netmod.Config{PathTimeout: time.Minute, Card: func(int) (_ string, err error) {
		time.Sleep(50 * time.Millisecond) // a slow launcher; Close has begun by now
		file, err = os.Create(filepath.Join(t.TempDir(), "results"))
		return "none", err
	}}})
	if err != nil {
		t.Fatal(err)
	}
	network.Start(nil, func() {}, func() {})
	network.Link(1).Wake()
	if err := network.Close(); err != nil {
		t.Fatal(err)
	}
	if info, err := file.Stat(); err != nil || file.Close() != nil || info.Size() > 0 {
		t.Errorf("the file was written to, or lost: %v", err)
	}
}
