package libfabric

import (
	"slices"
	"strings"

	"github.com/highball-mpi/highball/internal/transport/ofi"
)

// What is known of particular providers, beyond what they say of themselves.

func (o offer) core() string {
	core, _, _ := strings.Cut(o.provider, ";")
	return core
}

func (o offer) isRxD() bool { return strings.HasSuffix(o.provider, ";ofi_rxd") }

func (o offer) isHardware() bool {
	return slices.Contains([]string{"verbs", "efa", "cxi", "opx", "psm3", "psm2", "gni", "usnic"}, o.core())
}

// makesSockets reports whether the provider opens a socket for each peer, in any call that makes progress.
func (o offer) makesSockets() bool {
	return slices.Contains([]string{"tcp", "net", "sockets"}, o.core())
}

// waitsCheaply is false for the provider that a wait descriptor makes pass every message through two
// epoll sets, which adds an eighth to its latency. A rank with a CPU to itself seldom sleeps, so the
// watcher's timer serves it better.
func (o offer) waitsCheaply() bool { return o.provider != "tcp;ofi_rxm" }

// RxD cuts a send into datagrams, and stops receiving for good if those of all peers overflow its
// inner completion queue. So many of our longest packets fit its longest queue, beside all that it
// lets us inject. A write has no such bound, and a receive that is posted during one misdirects it.
const mostSendsOnRxD = 16

func (o offer) correct(traits *ofi.Traits) {
	traits.EndsWrites = slices.Contains([]string{"verbs", "efa", "cxi"}, o.core()) // their NICs deliver, or give up

	if o.provider == "sockets" { // it finds room for a write without counting the immediate, and overruns a full queue
		traits.Immediates = false
	}
	if o.isRxD() {
		traits.Sends, traits.MaxWrite = min(traits.Sends, mostSendsOnRxD), 0
	}
}
