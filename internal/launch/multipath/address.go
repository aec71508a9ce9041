package multipath

import (
	"net/netip"
	"slices"
	"syscall"

	"golang.org/x/sys/unix"

	"github.com/highball-mpi/highball/internal/netif"
)

// devicesFor returns the devices to which a socket must be bound, one each, to use every way
// to or from an address. Where several share its subnet, the kernel would use only the first,
// even when that is dead. Otherwise the one device is "", which leaves it to the kernel.
func devicesFor(address netip.Addr, own []netif.Address) (devices []string) {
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
