package ofi_test

import (
	"bytes"
	"flag"
	"fmt"
	"math/rand/v2"
	"runtime"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"
	"weak"

	"github.com/highball-mpi/highball/internal/bootstrap"
	"github.com/highball-mpi/highball/internal/coll"
	"github.com/highball-mpi/highball/internal/comm"
	"github.com/highball-mpi/highball/internal/datatype"
	"github.com/highball-mpi/highball/internal/p2p"
	"github.com/highball-mpi/highball/internal/progtest"
	"github.com/highball-mpi/highball/internal/transport/mixed"
	"github.com/highball-mpi/highball/internal/transport/netmod"
	"github.com/highball-mpi/highball/internal/transport/ofi"
	"github.com/highball-mpi/highball/internal/transport/shm"
)

var seeds = flag.Uint64("seeds", 24, "how many random programs to run")

func newFabric(t *testing.T, seed uint64) *fabric {
	r := rand.New(rand.NewPCG(seed, 0))
	pick := func(choices ...int) int { return choices[r.IntN(len(choices))] }
	return &fabric{t: t, random: r, written: map[int]int{}, refusals: float64(pick(0, 30)) / 100, traits: ofi.Traits{
		Receives: pick(1, 16), Sends: pick(1, 128), MaxInject: pick(0, 64, 16<<10), MaxWrite: pick(0, 8<<10, 1<<30, 1<<30),
		Immediates: r.IntN(3) > 0, RegistersLocal: r.IntN(2) == 0, EndsWrites: r.IntN(4) > 0,
	}}
}

type job struct {
	*fabric
	size, rails int
	timeout     time.Duration
	fail        func(error)
}

func (j job) run(body func(e *p2p.Engine)) {
	t, networks := j.t, make([]*ofi.Transport, j.size)
	if j.fail == nil {
		j.timeout, j.fail = time.Minute, func(err error) { panic(err) }
	}
	for id := range networks {
		config := ofi.Config{Config: netmod.Config{Self: id, PathTimeout: j.timeout, Notice: func(string) {}, Fail: j.fail,
			Card: func(peer int) (string, error) { return networks[peer].Card(), nil }}}
		for port := range j.rails {
			config.Endpoints = append(config.Endpoints, j.add(id, port))
		}
		var err error
		if networks[id], err = ofi.New(config); err != nil {
			t.Fatal(err)
		}
	}
	var ranks sync.WaitGroup
	for id, network := range networks {
		host, err := shm.New(shm.Config{Job: bootstrap.NewName(), Self: id, Local: []int{id}, Oversubscribed: true, InProcess: true})
		if err != nil {
			t.Fatal(err)
		}
		table := mixed.New(host, j.size)
		table.Add(mixed.Row{Network: network}, []byte("secret"))
		e := p2p.New(table, p2p.Config{Self: id, Size: j.size, UnexpectedLimit: 1 << 20})
		var served sync.WaitGroup
		served.Go(e.ProgressAsync)
		ranks.Go(func() { body(e) })
		defer func() {
			e.Lock()
			e.StopAsync()
			e.Unlock()
			host.Stop()
			served.Wait()
			if err := table.Close(); err != nil {
				t.Errorf("closing: %v", err)
			}
		}()
	}
	ranks.Wait()
}

func (j job) play(seed uint64) {
	program := progtest.Generate(progtest.Config{Seed: seed, Ranks: j.size, Steps: 25})
	j.run(func(e *p2p.Engine) {
		program.Play(comm.NewProcess(e, j.size, coll.Machine{}), time.Sleep)
		swap(j.t, e, j.size, 40<<10, 12)
		swap(j.t, e, j.size, 1<<20, 2)
	})
	if err := program.Err(); err != nil {
		j.t.Error(err)
	}
}

// swap passes messages round a ring, and returns its last buffer.
func swap(t *testing.T, e *p2p.Engine, size, length, times int) (in []byte) {
	pattern := func(rank, round int) []byte { return bytes.Repeat([]byte{byte(rank), byte(round), 1, 2, 3}, length/5) }
	e.Lock()
	defer e.Unlock()
	from := (e.Self() + size - 1) % size
	for round := range times {
		var send, receive p2p.Request
		in = make([]byte, length/5*5)
		e.Receive(&receive, from, p2p.Envelope{Context: 99, Source: int32(from)}, datatype.Bytes(in))
		e.Send(&send, (e.Self()+1)%size, p2p.Envelope{Context: 99, Source: int32(e.Self())}, datatype.Bytes(pattern(e.Self(), round)), p2p.Standard)
		e.Wait(&receive)
		if e.Wait(&send); !bytes.Equal(in, pattern(from, round)) {
			t.Errorf("wrong bytes in round %d of %d bytes", round, length)
		}
	}
	return in
}

func TestRandomProgramsOnAFaultyFabric(t *testing.T) {
	for seed := range *seeds {
		t.Run(fmt.Sprint(seed), func(t *testing.T) {
			t.Parallel()
			f := newFabric(t, seed)
			f.failures = []float64{0, 0.02}[seed%2]
			job{fabric: f, size: 2 + int(seed%3), rails: 1 + int(seed/6%2)}.play(seed)
		})
	}
}

func TestSilentLossIsMadeGood(t *testing.T) {
	for seed := range uint64(2) {
		t.Run(fmt.Sprint(seed), func(t *testing.T) {
			t.Parallel()
			f := newFabric(t, seed)
			f.losses = 2
			if (job{fabric: f, size: 2, rails: 1}).play(seed); f.losses > 0 {
				t.Errorf("%d losses were not tried", f.losses)
			}
		})
	}
}

func soundFabric(t *testing.T) *fabric {
	f := newFabric(t, 0)
	f.refusals, f.traits = 0, ofi.Traits{Receives: 8, Sends: 8, MaxInject: 64, MaxWrite: 1 << 30, Immediates: true, EndsWrites: true, RegistersLocal: true}
	return f
}

// The two NICs of each host look alike, and are cabled crosswise.
func TestIdenticalNICsPairByWhatConnectsThem(t *testing.T) {
	f := soundFabric(t)
	f.connects = func(a, b *nic) bool { return a.port != b.port }
	job{fabric: f, size: 2, rails: 2}.run(func(e *p2p.Engine) { swap(t, e, 2, 4<<20, 8) })
	for _, n := range f.nics {
		if n.carried < 4<<20 {
			t.Errorf("NIC %d of host %d carried only %d bytes", n.port, n.host, n.carried)
		}
	}
}

func TestRegistrationsEndWithTheirTransfers(t *testing.T) {
	f := soundFabric(t)
	job{fabric: f, size: 2, rails: 2}.run(func(e *p2p.Engine) {
		buffer := weak.Make(&swap(t, e, 2, 1<<20, 3)[0])
		if runtime.GC(); buffer.Value() != nil {
			t.Error("a receive's buffer is still registered, or held")
		}
	})
	const length = 1 << 20 / 5 * 5
	if f.written[length] != 2*3*length { // a late hello may have some sent again, by eager RDMA
		t.Errorf("%d bytes went by RMA", f.written[length])
	}
}

func TestStrangersAreIgnored(t *testing.T) {
	f := soundFabric(t)
	stranger := f.add(9, 0)
	job{fabric: f, size: 2, rails: 1}.run(func(e *p2p.Engine) {
		random := rand.NewChaCha8([32]byte{byte(e.Self())})
		for i := range 40 {
			noise := make([]byte, []int{0, 5, 24, 200, 70 << 10}[i%5])
			if _, _ = random.Read(noise); len(noise) >= 24 {
				copy(noise[8:], []byte{byte(1 - e.Self()), 0, 0, 0, byte(i % 4), 0}) // from the peer, of each kind
			}
			if err := stranger.post(ofi.Address(1+e.Self()), nil, transfer{op: ofi.Unknown, data: noise}); err != nil {
				t.Error(err)
			}
			swap(t, e, 2, 100, 1)
		}
	})
	if len(stranger.arriving) > 0 {
		t.Error("the stranger was answered")
	}
}

func TestNoPathEndsTheJob(t *testing.T) {
	f, failed := soundFabric(t), make(chan error, 2)
	f.connects = func(*nic, *nic) bool { return false }
	job{f, 2, 2, 600 * time.Millisecond, func(err error) { failed <- err }}.run(func(e *p2p.Engine) {
		e.Lock()
		e.TrySend(1-e.Self(), p2p.Envelope{}, datatype.Bytes(nil))
		e.Unlock() // the rest happens while the program computes
		text := (<-failed).Error()
		if slices.ContainsFunc([]string{"can't reach rank", "nic0 to its NIC 1: silent", "nic1 to its NIC 1"}, func(s string) bool { return !strings.Contains(text, s) }) {
			t.Error(text)
		}
	})
}
