// Package netif lists the addresses of this host's network interfaces.
package netif

import (
	"errors"
	"net"
	"net/netip"

	"github.com/highball-mpi/highball/internal/descriptor"
)

// An Address is one of an interface's, with its subnet.
type Address struct {
	netip.Prefix
	Device string
	Up     bool
}

// List returns all addresses, loopback among them, those of one interface together. With an error it
// returns those that it could list.
func List() (all []Address, err error) {
	devices, err := descriptor.Make(net.Interfaces)
	for _, device := range devices {
		addresses, unlisted := descriptor.Make(device.Addrs)
		err = errors.Join(err, unlisted)
		for _, a := range addresses {
			if prefix, err := netip.ParsePrefix(a.String()); err == nil {
				all = append(all, Address{prefix, device.Name, device.Flags&net.FlagUp != 0})
			}
		}
	}
	return all, err
}
