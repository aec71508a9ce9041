package libfabric

import (
	"slices"
	"strings"

	"github.com/highball-mpi/highball/internal/transport/ofi"
)

// What is known of particular providers, beyond what they say of themselves.

func (c candidate) core() string {
	core, _, _ := strings.Cut(c.provider, ";")
	return core
}

func (c candidate) isRxD() bool { return strings.HasSuffix(c.provider, ";ofi_rxd") }

func (c candidate) isHardware() bool {
	return slices.Contains([]string{"verbs", "efa", "cxi", "opx", "psm3", "psm2", "gni", "usnic"}, c.core())
}

// makesSockets reports whether the provider opens a socket for each peer, in any call that makes progress.
func (c candidate) makesSockets() bool {
	return slices.Contains([]string{"tcp", "net", "sockets"}, c.core())
}

// waitsCheaply is false for the provider that a wait descriptor makes pass every message through two
// epoll sets, which adds an eighth to its latency. A rank with a CPU to itself seldom sleeps, so the
// watcher's timer serves it better.
func (c candidate) waitsCheaply() bool { return c.provider != "tcp;ofi_rxm" }

// RxD cuts a send into datagrams, and stops receiving for good if those of all peers overflow its
// inner completion queue. So many of our longest packets fit its longest queue, beside all that it
// lets us inject. A write has no such bound, and a receive that is posted during one misdirects it.
const mostSendsOnRxD = 16

func (c candidate) correct(traits *ofi.Traits) {
	traits.EndsWrites = slices.Contains([]string{"verbs", "efa", "cxi"}, c.core()) // their NICs deliver, or give up

	if c.provider == "sockets" { // it finds room for a write without counting the immediate, and overruns a full queue
		traits.Immediates = false
	}
	if c.isRxD() {
		traits.Sends, traits.MaxWrite = min(traits.Sends, mostSendsOnRxD), 0
	}
}
