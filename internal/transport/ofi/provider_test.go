package ofi_test

import (
	"bytes"
	"errors"
	"math/rand/v2"
	"sync"
	"testing"
	"unsafe"

	"github.com/highball-mpi/highball/internal/transport/ofi"
)

// A fabric is a provider at its worst: it refuses, reorders, fails and loses transfers at random,
// and holds its users to the strictest rules of registration.
type fabric struct {
	t      *testing.T
	traits ofi.Traits

	refusals, failures float64 // chances
	losses             int     // transfers yet to lose with no word to either end
	connects           func(a, b *nic) bool
	delays             func(transfer) bool
	lockedOut          bool // no more memory can be registered

	sync.Mutex
	random  *rand.Rand
	nics    []*nic
	keys    uint64
	written map[int]int // bytes, by the size of their region
	losable int         // transfers so far that could have been lost
}

type nic struct {
	*fabric
	address, host, port int

	receives    []posted
	arriving    []transfer
	completions []ofi.Completion
	regions     map[uint64]region
	carried     int
}

type posted struct {
	op   int
	room []byte
}

type region struct {
	memory  []byte
	exposed bool
}

type transfer struct {
	from      *nic
	op        int
	data      []byte
	at        *ofi.Target // nil for a send
	immediate uint32
}

var errFault = errors.New("a fault")

func (f *fabric) add(host, port int) *nic {
	n := &nic{fabric: f, address: len(f.nics), host: host, port: port, regions: map[uint64]region{}}
	f.nics = append(f.nics, n)
	return n
}

func (n *nic) Traits() ofi.Traits {
	traits := n.traits
	traits.Provider, traits.Device, traits.Name, traits.WaitFD = "worst", "nic"+string(rune('0'+n.port)), []byte{byte(n.address)}, -1
	return traits
}

func (n *nic) Resolve(name []byte) (ofi.Address, error) { return ofi.Address(name[0]), nil }
func (n *nic) Arm() bool                                { return true }
func (n *nic) Close() error                             { return nil }

func base(b []byte) uint64 { return uint64(uintptr(unsafe.Pointer(unsafe.SliceData(b)))) }

func (n *nic) Register(memory []byte, exposed bool) (ofi.Region, error) {
	n.Lock()
	defer n.Unlock()
	if n.lockedOut || len(n.regions) > 8 && n.random.Float64() < n.refusals {
		return ofi.Region{}, errors.New("out of locked memory")
	}
	n.keys++
	n.regions[n.keys] = region{memory, exposed}
	return ofi.Region{Handle: uintptr(n.keys), Target: ofi.Target{Key: n.keys, Offset: base(memory)}}, nil
}

func (n *nic) Deregister(r ofi.Region) {
	n.Lock()
	defer n.Unlock()
	delete(n.regions, r.Key)
}

func (r region) holds(address uint64, length int) bool {
	return base(r.memory) <= address && address+uint64(length) <= base(r.memory)+uint64(len(r.memory))
}

func (n *nic) admit(b []byte, in *ofi.Region) bool {
	if in != nil && n.traits.RegistersLocal && !n.regions[in.Key].holds(base(b), len(b)) {
		n.t.Error("a buffer lies outside its region")
	}
	return n.random.Float64() >= n.refusals
}

func (n *nic) Receive(op int, room []byte, in ofi.Region) error {
	n.Lock()
	defer n.Unlock()
	if !n.admit(room, &in) {
		return ofi.ErrBusy
	}
	n.receives = append(n.receives, posted{op, room})
	return nil
}

func (n *nic) post(to ofi.Address, in *ofi.Region, x transfer) error {
	n.Lock()
	defer n.Unlock()
	peer := n.nics[to]
	if !n.admit(x.data, in) || n.connects != nil && !n.connects(n, peer) {
		return ofi.ErrBusy
	}
	x.from, x.data = n, bytes.Clone(x.data)
	n.carried += len(x.data)
	peer.arriving = append(peer.arriving, x)
	return nil
}

func (n *nic) Inject(to ofi.Address, data []byte) error {
	if len(data) > n.traits.MaxInject {
		n.t.Errorf("injected %d bytes", len(data))
	}
	return n.post(to, nil, transfer{op: ofi.Unknown, data: data})
}

func (n *nic) Send(op int, to ofi.Address, data []byte, in ofi.Region, _ bool) error {
	return n.post(to, &in, transfer{op: op, data: data})
}

func (n *nic) Write(op int, to ofi.Address, data []byte, in ofi.Region, at ofi.Target, immediate uint32) error {
	if len(data) > n.traits.MaxWrite || immediate != 0 && !n.traits.Immediates {
		n.t.Errorf("wrote %d bytes with notice %d", len(data), immediate)
	}
	return n.post(to, &in, transfer{op: op, data: data, at: &at, immediate: immediate})
}

func (n *nic) Poll() []ofi.Completion {
	n.Lock()
	defer n.Unlock()
	for range len(n.arriving) {
		i := n.random.IntN(min(len(n.arriving), 4))
		if x := n.arriving[i]; (x.at != nil || len(n.receives) > 0) && (n.delays == nil || !n.delays(x)) {
			n.arriving = append(n.arriving[:i], n.arriving[i+1:]...)
			n.take(x)
		}
	}
	completions := n.completions
	n.completions = nil
	return completions
}

func (n *nic) take(x transfer) {
	var err error
	arrives := true
	if n.random.Float64() < n.failures {
		err, arrives = errFault, n.random.IntN(2) == 0
	} else if n.losses > 0 && (x.at == nil || x.immediate != 0) {
		if n.losable++; n.losable%15 == 0 {
			n.losses, arrives = n.losses-1, false
		}
	}
	switch {
	case !arrives:
	case x.at == nil:
		r := n.receives[0]
		n.receives, n.completions = n.receives[1:], append(n.completions, ofi.Completion{Op: r.op, Length: copy(r.room, x.data)})
		if len(x.data) > len(r.room) {
			n.completions[len(n.completions)-1].Err = ofi.ErrTruncated
		}
	case !n.regions[x.at.Key].exposed:
		err = errors.New("no such key")
	default:
		r := n.regions[x.at.Key]
		if !r.holds(x.at.Offset, len(x.data)) {
			n.t.Error("a write lies outside its region")
			return
		}
		n.written[len(r.memory)] += copy(r.memory[x.at.Offset-base(r.memory):], x.data)
		if x.immediate != 0 {
			n.completions = append(n.completions, ofi.Completion{Op: ofi.Written, Immediate: x.immediate})
		}
	}
	if x.op != ofi.Unknown || err != nil {
		x.from.completions = append(x.from.completions, ofi.Completion{Op: x.op, Err: err})
	}
}
