package shm_test

import (
	"bytes"
	"fmt"
	"net"
	"os"
	"strings"
	"sync"
	"testing"
	"time"

	"golang.org/x/sys/unix"

	"github.com/highball-mpi/highball/internal/bootstrap"
	"github.com/highball-mpi/highball/internal/coll"
	"github.com/highball-mpi/highball/internal/comm"
	"github.com/highball-mpi/highball/internal/datatype"
	"github.com/highball-mpi/highball/internal/ownsocket"
	"github.com/highball-mpi/highball/internal/p2p"
	"github.com/highball-mpi/highball/internal/progtest"
	"github.com/highball-mpi/highball/internal/rma"
	"github.com/highball-mpi/highball/internal/transport/shm"
)

type host struct {
	t      *testing.T
	config shm.Config
	limit  int
}

func newHost(t *testing.T, ranks int) *host {
	h := &host{t: t, limit: 8 << 20, config: shm.Config{
		Job: bootstrap.NewName(), PoolSize: 4 << 20, SingleCopy: true, InProcess: true,
		Fail: func(err error) { t.Error(err) },
	}}
	for id := range ranks {
		h.config.Local = append(h.config.Local, id)
	}
	return h
}

// inBothModes runs a test on a host whose ranks spin, and on one that is oversubscribed.
func inBothModes(t *testing.T, ranks int, test func(t *testing.T, h *host)) {
	for _, mode := range []string{"spinning", "oversubscribed"} {
		t.Run(mode, func(t *testing.T) {
			h := newHost(t, ranks)
			h.config.Oversubscribed = mode == "oversubscribed"
			test(t, h)
		})
	}
}

// start returns a rank's engine, and the function that ends it.
func (h *host) start(id int) (*p2p.Engine, func()) {
	config := h.config
	config.Self = id
	tr, err := shm.New(config)
	if err != nil {
		h.t.Fatal(err)
	}
	e := p2p.New(tr, p2p.Config{Self: id, Size: len(config.Local), UnexpectedLimit: h.limit})
	var serving sync.WaitGroup
	serving.Go(e.ProgressAsync)
	stop := sync.OnceFunc(func() {
		e.Lock()
		e.StopAsync()
		tr.Leave()
		e.Unlock()
		tr.Stop()
		serving.Wait()
		if err := tr.Close(); err != nil {
			h.t.Error(err)
		}
	})
	h.t.Cleanup(stop)
	return e, stop
}

func (h *host) run(body func(e *p2p.Engine)) {
	var ranks sync.WaitGroup
	for _, id := range h.config.Local {
		e, _ := h.start(id)
		ranks.Go(func() { body(e) })
	}
	ranks.Wait()
}

func send(e *p2p.Engine, to, tag int, data []byte) {
	var r p2p.Request
	e.Lock()
	e.Send(&r, to, p2p.Envelope{Source: int32(e.Self()), Tag: int32(tag)}, datatype.Bytes(data), p2p.Standard)
	e.Wait(&r)
	e.Unlock()
}

func receive(e *p2p.Engine, from, tag int, data []byte) {
	var r p2p.Request
	e.Lock()
	e.Receive(&r, from, p2p.Envelope{Source: int32(from), Tag: int32(tag)}, datatype.Bytes(data))
	e.Wait(&r)
	e.Unlock()
}

func TestRandomPrograms(t *testing.T) {
	for seed := range uint64(24) {
		t.Run(fmt.Sprint(seed), func(t *testing.T) {
			ranks := []int{2, 3, 5, 20}[seed%4]
			program := progtest.Generate(progtest.Config{Seed: seed, Ranks: ranks, Steps: 60, Windows: true, Directory: t.TempDir(), Goroutines: true})
			h := newHost(t, ranks)
			h.config.PoolSize = []int{0, 150 << 10, 4 << 20}[seed%3]
			h.config.Oversubscribed = seed < 12
			h.config.SingleCopy, h.limit = seed%8 < 4, int(seed%5)<<14
			h.run(func(e *p2p.Engine) {
				rma.NewService(e, 0, ownsocket.Namespace{})
				program.Play(comm.NewProcess(e, ranks, coll.Machine{}), func(d time.Duration) { time.Sleep(d / 10) })
			})
			if err := program.Err(); err != nil {
				t.Error(err)
			}
		})
	}
}

// More peers than can be watched take turns at being busy.
func TestManyBusyPeers(t *testing.T) {
	const ranks, rounds = 40, 100
	inBothModes(t, ranks, func(t *testing.T, h *host) {
		h.run(func(e *p2p.Engine) {
			data := make([]byte, 1)
			for round := range rounds {
				for peer := 1; peer < ranks; peer++ {
					if round%2 == 1 && peer < ranks/2 {
						continue
					}
					if e.Self() == peer {
						send(e, 0, 0, []byte{byte(round + peer)})
					} else if e.Self() == 0 {
						if receive(e, peer, 0, data); data[0] != byte(round+peer) {
							t.Errorf("round %d: wrong byte from %d", round, peer)
						}
					}
				}
			}
		})
	})
}

func TestManyThreads(t *testing.T) {
	inBothModes(t, 2, func(t *testing.T, h *host) {
		h.run(func(e *p2p.Engine) {
			var threads sync.WaitGroup
			for tag := range 50 {
				threads.Go(func() {
					other := 1 - e.Self()
					for round := range 20 {
						want := bytes.Repeat([]byte{byte(tag + round)}, 1<<((tag+round)%18))
						if round%2 == e.Self() {
							send(e, other, tag, want)
							continue
						}
						got := make([]byte, len(want))
						if receive(e, other, tag, got); !bytes.Equal(got, want) {
							t.Errorf("thread %d, round %d: wrong bytes", tag, round)
						}
					}
				})
			}
			threads.Wait()
		})
	})
}

func TestThreadWakesAnotherThatSleeps(t *testing.T) {
	inBothModes(t, 1, func(t *testing.T, h *host) {
		e, _ := h.start(0)
		got := make(chan byte)
		for i := range byte(5) {
			go func() {
				data := make([]byte, 1)
				receive(e, 0, 0, data)
				got <- data[0]
			}()
			time.Sleep(time.Duration(i) * time.Millisecond) // from spinning to the long sleep
			if send(e, 0, 0, []byte{i}); <-got != i {
				t.Error("wrong byte")
			}
		}
	})
}

func TestSendBeforePeerHasStarted(t *testing.T) {
	inBothModes(t, 2, func(t *testing.T, h *host) {
		early, _ := h.start(0)
		send(early, 1, 0, []byte{42})
		late, _ := h.start(1)
		data := make([]byte, 1)
		if receive(late, 0, 0, data); data[0] != 42 {
			t.Errorf("got %d", data[0])
		}
	})
}

func TestMessageOutlivesItsSender(t *testing.T) {
	for i := range 50 {
		h := newHost(t, 2)
		h.config.Oversubscribed = i%2 == 0
		sender, stop := h.start(0)
		receiver, stopReceiver := h.start(1)
		send(sender, 1, 0, []byte{1})
		send(sender, 1, 0, []byte{2})
		stop()
		data := make([]byte, 2)
		receive(receiver, 0, 0, data[:1])
		if receive(receiver, 0, 0, data[1:]); !bytes.Equal(data, []byte{1, 2}) {
			t.Errorf("got %v", data)
		}
		stopReceiver()
	}
}

func TestSmallMessagesAllocateNothing(t *testing.T) {
	inBothModes(t, 2, func(t *testing.T, h *host) {
		a, _ := h.start(0)
		b, _ := h.start(1)
		var sent, received p2p.Request
		buf := datatype.Bytes(make([]byte, 8))
		pass := func(early bool) {
			a.Lock()
			a.Send(&sent, 1, p2p.Envelope{}, buf, p2p.Standard)
			a.Wait(&sent)
			a.Unlock()
			b.Lock()
			if early {
				b.Progress()
			}
			b.Receive(&received, 0, p2p.Envelope{}, buf)
			b.Wait(&received)
			b.Unlock()
		}
		pass(false)
		if n := testing.AllocsPerRun(20_000, func() { pass(false); pass(true) }); n != 0 {
			t.Errorf("%v allocations a message", n)
		}
	})
}

func TestGarbageOnTheSocketIsPassedOver(t *testing.T) {
	h := newHost(t, 2)
	a, _ := h.start(0)
	for _, garbage := range []string{"", "nonsense", "a greeting in length"} {
		socket, err := unix.Socket(unix.AF_UNIX, unix.SOCK_STREAM|unix.SOCK_CLOEXEC, 0)
		if err == nil {
			err = unix.Connect(socket, &unix.SockaddrUnix{Name: "@highball/" + h.config.Job + "/0"})
		}
		if err == nil && garbage != "" {
			_, err = unix.Write(socket, []byte(garbage))
		}
		if err != nil {
			t.Fatal(err)
		}
		defer func() { _ = unix.Close(socket) }()
	}
	b, _ := h.start(1)
	send(b, 0, 0, []byte{9})
	data := make([]byte, 1)
	if receive(a, 1, 0, data); data[0] != 9 {
		t.Errorf("got %d", data[0])
	}
}

func TestAPeerWithAnotherLayoutIsRefused(t *testing.T) {
	h, failure := newHost(t, 2), make(chan error, 1)
	h.config.Fail = func(err error) { failure <- err }
	h.start(0)
	conn, err := net.Dial("unix", "@highball/"+h.config.Job+"/0")
	if err != nil {
		t.Fatal(err)
	}
	defer func() { _ = conn.Close() }()
	if _, _, err := conn.(*net.UnixConn).WriteMsgUnix([]byte("highshm1 and whatever else it holds"), unix.UnixRights(0), nil); err != nil {
		t.Fatal(err)
	}
	if err := <-failure; !strings.Contains(err.Error(), "another version of Highball") {
		t.Errorf("got %v", err)
	}
}

func TestNoDescriptorIsKeptForAPeer(t *testing.T) {
	open := func() int {
		entries, err := os.ReadDir("/proc/self/fd")
		if err != nil {
			t.Fatal(err)
		}
		return len(entries)
	}
	const ranks = 12
	before := open()
	newHost(t, ranks).run(func(e *p2p.Engine) {
		for peer := range ranks {
			send(e, peer, 0, nil)
		}
		for peer := range ranks {
			receive(e, peer, 0, nil)
		}
	})
	// A memfd and a socket each, Go's poller, and whatever hellos are being taken in.
	if kept := open() - before; kept > 4*ranks+2 {
		t.Errorf("%d ranks hold %d descriptors", ranks, kept)
	}
}
