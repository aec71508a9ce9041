package mixed

import (
	"net/netip"
	"runtime"
	"testing"
	"time"

	"github.com/highball-mpi/highball/internal/bootstrap"
	"github.com/highball-mpi/highball/internal/transport"
	"github.com/highball-mpi/highball/internal/transport/netmod"
	"github.com/highball-mpi/highball/internal/transport/shm"
	"github.com/highball-mpi/highball/internal/transport/tcp"
)

// A process is a table that the test polls by hand, and its sink.
type process struct {
	*Transport
	frames int
}

func (p *process) Deliver(int, *transport.Header, []byte) bool { p.frames++; return true }
func (*process) Stalled(int)                                   {}
func (*process) Landing(*transport.Header, int) []byte         { return nil }
func (*process) Landed(int, *transport.Header, int)            {}

// A pair is processes 0 and 1, which share no memory.
type pair [2]*process

func newPair(t *testing.T, jobSize int) (p pair) {
	for id := range p {
		host, err := shm.New(shm.Config{Job: bootstrap.NewName(), Self: id, Local: []int{id}, InProcess: true})
		if err != nil {
			t.Fatal(err)
		}
		p[id] = &process{Transport: New(host, jobSize)}
		t.Cleanup(func() {
			if err := p[id].Close(); err != nil {
				t.Error(err)
			}
		})
	}
	return p
}

// add gives both a row of TCP on loopback, and returns the count of the bytes that it carries.
func (p pair) add(t *testing.T, row Row) *uint64 {
	var networks [2]*tcp.Transport
	sent := new(uint64)
	for id := range p {
		var err error
		networks[id], err = tcp.New(tcp.Config{OneHost: true, Allows: func(_ string, a netip.Addr) bool { return a.IsLoopback() },
			Config: netmod.Config{Self: id, PathTimeout: time.Minute, Fail: func(err error) { t.Fatal(err) },
				Card:  func(peer int) (string, error) { return networks[peer].Card(), nil },
				Meter: func(string) *uint64 { return sent }}})
		if err != nil {
			t.Fatal(err)
		}
		row.Network = networks[id]
		p[id].Add(row, []byte("secret"))
	}
	return sent
}

// send passes a frame from 0 to 1.
func (p pair) send(t *testing.T, link transport.Link) {
	if header, _ := link.Reserve(0, 0); header == nil {
		t.Fatal("the link takes no frame")
	}
	link.Commit()
	for before := p[1].frames; p[1].frames == before; runtime.Gosched() {
		p[0].Poll(p[0])
		p[1].Poll(p[1])
	}
}

func TestALinkWaitsToLearnWhichRowReachesItsPeer(t *testing.T) {
	for _, reaches := range []bool{true, false} {
		p, undecided := newPair(t, 2), true
		first := p.add(t, Row{Reaches: func(int) (bool, bool) { return reaches && !undecided, undecided }})
		second := p.add(t, Row{Standby: true})
		link := p[0].Link(1)
		if header, _ := link.Reserve(0, 0); header != nil {
			t.Error("the link took a frame before its row was known")
		}
		undecided = false
		if p.send(t, link); *first > 0 != reaches || *second > 0 == reaches {
			t.Errorf("with a first row that reaches the peer: %t, the rows carried %d and %d bytes", reaches, *first, *second)
		}
	}
}

func TestARowForOtherJobsIsAddedWhileTheTableIsInUse(t *testing.T) {
	p := newPair(t, 1) // so 1 is a remote process to 0
	own := p.add(t, Row{})
	p[0].Poll(p[0])
	remote := p.add(t, Row{Remote: true})
	if p.send(t, p[0].Link(1)); *own > 0 || *remote == 0 {
		t.Errorf("the job's row carried %d bytes, and the remote one %d", *own, *remote)
	}
}
