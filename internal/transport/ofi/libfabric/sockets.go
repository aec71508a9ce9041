//go:build cgo

package libfabric

import (
	"sync"

	"github.com/highball-mpi/highball/internal/descriptor"
	"github.com/highball-mpi/highball/internal/transport/ofi"
)

// socketsPerPeer allows for both ends dialling at once.
const socketsPerPeer = 2

// A socketEndpoint's provider dials when it first sends to a peer, and may accept in any call. So until
// every peer is connected the standard descriptors are guarded, and the calls that enter the kernel
// anyway look whether the program has closed another. A provider that has run out of descriptors
// only falls silent, so room is made beforehand.
type socketEndpoint struct {
	ofi.Endpoint
	unmet       map[ofi.Address]bool // nothing has been sent there yet
	unconnected int                  // peers, resolved or not
	release     func()
}

// guardSockets wraps an endpoint if its provider makes a socket for each of so many peers.
func (c candidate) guardSockets(e ofi.Endpoint, peers int) ofi.Endpoint {
	if !c.makesSockets() {
		return e
	}
	_ = descriptor.Expect(socketsPerPeer * peers) // Resolve reports a lack
	return &socketEndpoint{e, map[ofi.Address]bool{}, peers, sync.OnceFunc(descriptor.GuardStandard())}
}

func (e *socketEndpoint) Resolve(name []byte) (ofi.Address, error) {
	if err := descriptor.Expect(socketsPerPeer); err != nil {
		return 0, err
	}
	address, err := e.Endpoint.Resolve(name)
	if err == nil {
		e.unmet[address] = true
	}
	return address, err
}

func (e *socketEndpoint) Inject(to ofi.Address, data []byte) error {
	return e.sendTo(to, func() error { return e.Endpoint.Inject(to, data) })
}

func (e *socketEndpoint) Send(op int, to ofi.Address, data []byte, in ofi.Region, confirm bool) error {
	return e.sendTo(to, func() error { return e.Endpoint.Send(op, to, data, in, confirm) })
}

func (e *socketEndpoint) sendTo(to ofi.Address, send func() error) error {
	if !e.unmet[to] {
		return send()
	}
	defer descriptor.GuardStandard()()
	err := send()
	if err == nil {
		delete(e.unmet, to)
		if e.unconnected--; e.unconnected == 0 {
			e.release()
		}
	}
	return err
}

func (e *socketEndpoint) Poll() []ofi.Completion {
	if e.unconnected > 0 {
		defer descriptor.GuardStandard()()
	}
	return e.Endpoint.Poll()
}

func (e *socketEndpoint) Arm() bool {
	if e.unconnected > 0 {
		defer descriptor.GuardStandard()()
	}
	return e.Endpoint.Arm()
}

func (e *socketEndpoint) Close() error {
	defer e.release()
	return e.Endpoint.Close()
}
