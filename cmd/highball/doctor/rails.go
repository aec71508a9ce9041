package doctor

import (
	"errors"
	"fmt"
	"maps"
	"net/netip"
	"os"
	"slices"
	"strconv"

	"golang.org/x/sys/unix"

	"github.com/highball-mpi/highball/internal/netif"
	"github.com/highball-mpi/highball/internal/param"
	"github.com/highball-mpi/highball/mpi"
	"github.com/highball-mpi/highball/mpi/mpigob"
)

// A hostNICs is a host, with the interfaces that TCP may use.
type hostNICs struct {
	Host string
	NICs map[string][]netip.Prefix // by name
}

// checkRails looks at the way from this rank's host to the next one's.
func checkRails(world *mpi.Comm, host string) ([]finding, error) {
	here, err := survey(host)
	if err != nil {
		return nil, err
	}
	all, err := mpigob.Allgather(world, here)
	if err != nil {
		return nil, err
	}
	next := all[(world.Rank()+1)%world.Size()]
	speed, err := measureSpeed(world, next.Host)
	if err != nil {
		return nil, err
	}
	reached := connectedPeers()
	return append(findDeadRails(here, next, reached), speed), world.Barrier() // until which no rank closes a rail
}

func survey(host string) (hostNICs, error) {
	values, err := param.FromEnviron(os.Environ())
	addresses, unlisted := netif.List()
	s := hostNICs{host, map[string][]netip.Prefix{}}
	for _, a := range addresses {
		if a.Addr().IsGlobalUnicast() && values.AllowsInterface(a.Device, a.Addr()) {
			s.NICs[a.Device] = append(s.NICs[a.Device], a.Prefix)
		}
	}
	return s, errors.Join(err, unlisted)
}

func (s hostNICs) addresses() (all []netip.Addr) {
	for _, name := range slices.Sorted(maps.Keys(s.NICs)) {
		for _, p := range s.NICs[name] {
			all = append(all, p.Addr())
		}
	}
	return all
}

// findDeadRails names the interfaces that share a subnet with the next host, but did not reach it there.
// A job just goes without them. It goes by connections, since a slow rail may rightly carry nothing.
func findDeadRails(here, next hostNICs, reached []netip.Addr) (findings []finding) {
	own := here.addresses()
	for _, name := range slices.Sorted(maps.Keys(here.NICs)) {
		targets := slices.DeleteFunc(next.addresses(), func(a netip.Addr) bool {
			return slices.Contains(own, a) || !slices.ContainsFunc(here.NICs[name], func(p netip.Prefix) bool { return p.Contains(a) })
		})
		if len(targets) > 0 && !slices.ContainsFunc(targets, func(a netip.Addr) bool { return slices.Contains(reached, a) }) {
			findings = append(findings, finding{Check: "rails",
				Text: fmt.Sprintf("%s does not reach %s at %v, in the same subnet, so jobs go without it", name, next.Host, targets[0]),
				Fix:  "look at its link and the firewall on both hosts; if it is not meant for MPI, name it in btl_tcp_if_exclude"})
		}
	}
	return findings
}

// connectedPeers returns the far addresses of this process's sockets.
func connectedPeers() (peers []netip.Addr) {
	entries, _ := os.ReadDir("/proc/self/fd") // no job starts without /proc
	for _, entry := range entries {
		fd, _ := strconv.Atoi(entry.Name())
		switch far, _ := unix.Getpeername(fd); far := far.(type) {
		case *unix.SockaddrInet4:
			peers = append(peers, netip.AddrFrom4(far.Addr))
		case *unix.SockaddrInet6:
			peers = append(peers, netip.AddrFrom16(far.Addr).Unmap())
		}
	}
	return peers
}
