package multipath

import (
	"net"
	"net/netip"
	"slices"
	"syscall"

	"golang.org/x/sys/unix"
)

// Address is one of this host's.
type Address struct {
	Device string
	netip.Prefix
}

// Addresses returns all of this host's, loopback and those of links that are down among them.
func Addresses() (all []Address) {
	devices, _ := net.Interfaces() // without them, the first path still serves
	for _, device := range devices {
		addresses, _ := device.Addrs()
		for _, a := range addresses {
			if prefix, err := netip.ParsePrefix(a.String()); err == nil {
				all = append(all, Address{device.Name, prefix})
			}
		}
	}
	return all
}

// devicesFor returns the devices to which a socket must be bound, one each, to use every way
// to or from an address. Where several share its subnet, the kernel would use only the first,
// even when that is dead. Otherwise the one device is "", which leaves it to the kernel.
func devicesFor(address netip.Addr, own []Address) (devices []string) {
	for _, a := range own {
		if a.Contains(address) && !slices.Contains(devices, a.Device) {
			devices = append(devices, a.Device)
		}
	}
	if len(devices) < 2 {
		return []string{""}
	}
	return devices
}

func bindTo(device string) func(string, string, syscall.RawConn) error {
	return func(_, _ string, conn syscall.RawConn) error {
		// Before Linux 5.7 only root may, and an unbound socket is better than none.
		return conn.Control(func(fd uintptr) { _ = unix.BindToDevice(int(fd), device) })
	}
}
