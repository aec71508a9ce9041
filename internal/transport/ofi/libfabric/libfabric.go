// Package libfabric opens package ofi's endpoints on the system's libfabric, which it loads when
// first asked. Without cgo it can't.
package libfabric

import (
	"cmp"
	"errors"
	"net/netip"
	"path/filepath"
	"slices"
)

// Options say which endpoints to open.
type Options struct {
	Provider       string // or "" for the best
	Software       bool   // a provider with no hardware under it will do, even if it was not named
	OneHost        bool   // all peers are on this host
	Oversubscribed bool   // the host has more ranks than CPUs
	NoRMA          bool
	Peers          int // that may be connected to

	// QueueSize is how many sends may be open on a NIC.
	QueueSize int

	// Allows reports whether a provider that runs over IP may use an interface.
	Allows func(name string, address netip.Addr) bool
}

// HasHardware reports whether the host has an RDMA device. It spares the others the loading of libfabric.
func HasHardware() bool {
	return slices.ContainsFunc([]string{"/sys/class/infiniband/*", "/sys/class/cxi/*"}, func(pattern string) bool {
		devices, _ := filepath.Glob(pattern)
		return len(devices) > 0
	})
}

// A candidate is one provider and device that fi_getinfo has listed.
type candidate struct {
	provider, fabric, device string
	address                  netip.Addr // if it has one of IP's
}

// choose returns the indices of the candidates to open: one for each NIC of the best provider.
func (options Options) choose(candidates []candidate) (chosen []int) {
	suits := func(c candidate) bool {
		if c.fabric == "efa-direct" { // its max_msg_size is that of a write, and a send takes only one MTU
			return false
		}
		if c.isHardware() || !c.address.IsValid() {
			return true
		}
		// A job on one host opens no port to the network.
		return c.address.IsLoopback() == options.OneHost && !c.address.IsLinkLocalUnicast() &&
			(options.OneHost || options.Allows(c.device, c.address))
	}
	best := slices.IndexFunc(candidates, func(c candidate) bool { return c.isHardware() && suits(c) })
	if best < 0 && (options.Software || options.Provider != "") {
		best = slices.IndexFunc(candidates, suits)
	}
	for i, c := range candidates {
		if best >= 0 && c.provider == candidates[best].provider && suits(c) &&
			!slices.ContainsFunc(chosen, func(j int) bool { return candidates[j].device == c.device }) {
			chosen = append(chosen, i)
		}
	}
	return chosen
}

// closeInOrder ends an endpoint before its regions, so that no operation is left to use one.
// An endpoint that has regions bound to it refuses, as cxi's does, and then they go first.
func closeInOrder(release func(object uintptr) error, endpoint uintptr, regions map[uintptr]int, rest ...uintptr) (err error) {
	if err = release(endpoint); err == errInUse {
		err, rest = nil, append([]uintptr{endpoint}, rest...)
	}
	for handle, count := range regions {
		for range count {
			err = cmp.Or(err, release(handle))
		}
	}
	for _, object := range rest {
		err = cmp.Or(err, release(object))
	}
	return err
}

var errInUse = errors.New("it is still in use")
