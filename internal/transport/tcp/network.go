package tcp

import (
	"fmt"
	"hash/fnv"
	"net/netip"
	"os"
	"slices"
	"strings"

	"github.com/highball-mpi/highball/internal/netif"
)

// A network is this host's interfaces, as they were when the job began.
type network struct {
	card
	own []netip.Addr // on every interface, those left out too
}

// maxAddresses is how many of an interface's addresses are published.
const maxAddresses = 4

func listInterfaces(config Config) (*network, error) {
	addresses, err := netif.List()
	if err != nil {
		return nil, fmt.Errorf("listing the network interfaces: %w", err)
	}
	n := &network{card: card{host: config.Host, stack: StackID(config.Host)}}
	var seen []string
	for _, a := range addresses {
		if a.Addr().IsLinkLocalUnicast() && a.Addr().Is6() {
			continue
		}
		if n.own = append(n.own, a.Addr()); a.Up {
			seen = append(seen, a.Device+" "+a.String())
		}
		switch last := len(n.nics) - 1; {
		case !a.Up || !config.Allows(a.Device, a.Addr()):
		case last < 0 || n.nics[last].name != a.Device:
			n.nics = append(n.nics, nic{name: a.Device, addresses: []netip.Prefix{a.Prefix}})
		case len(n.nics[last].addresses) < maxAddresses:
			n.nics[last].addresses = append(n.nics[last].addresses, a.Prefix)
		}
	}
	if i := slices.IndexFunc(n.nics, nic.loopback); i >= 0 && config.OneHost {
		n.nics = []nic{{name: n.nics[i].name, addresses: n.nics[i].addresses[:1]}}
	}
	if len(seen) == 0 {
		return nil, fmt.Errorf("no network interface is up on %s, or in this rank's network namespace", config.Host)
	}
	if len(n.nics) == 0 {
		return nil, fmt.Errorf("%s has no network interface that btl_tcp_if_include or btl_tcp_if_exclude allows; it has [%s]",
			config.Host, strings.Join(seen, ", "))
	}
	return n, nil
}

// StackID names this boot of this kernel, and the network namespace in it.
func StackID(host string) string {
	boot, err := os.ReadFile("/proc/sys/kernel/random/boot_id")
	if err != nil {
		boot = []byte(host)
	}
	namespace, _ := os.Readlink("/proc/thread-self/ns/net")
	digest := fnv.New64a()
	_, _ = digest.Write(append(boot, namespace...))
	return fmt.Sprintf("%x", digest.Sum64())
}

// routed stands for an interface in a connection that the routing table places.
const routed = -1

// A target is one address to dial.
type target struct {
	from netip.Addr // invalid if routed
	to   netip.AddrPort
}

// A plan is one way to get a rail: from one of our interfaces, trying its targets in turn.
type plan struct {
	nic     int
	targets []target
}

// plansFor lists the ways to a peer: one for each of our interfaces that shares a subnet with
// the peer, and then one for each of its addresses by the routing table.
func (n *network) plansFor(peer *card) (plans []plan) {
	if peer.stack == n.stack { // every address leads the same way, so one will do
		p := plan{nic: routed}
		for _, far := range peer.nics {
			p.targets = append(p.targets, target{to: netip.AddrPortFrom(far.addresses[0].Addr(), uint16(peer.port))})
		}
		return []plan{p}
	}
	// An address that both hosts have, as on docker0, would lead back to this one.
	leadsAway := func(a netip.Addr) bool { return !a.IsLoopback() && !slices.Contains(n.own, a) }
	firstChoices := map[netip.AddrPort]bool{}
	for i, near := range n.nics {
		p := plan{nic: i}
		for _, from := range near.addresses {
			for _, far := range peer.nics {
				for _, to := range far.addresses {
					if leadsAway(to.Addr()) && from.Contains(to.Addr()) {
						p.targets = append(p.targets, target{from.Addr(), netip.AddrPortFrom(to.Addr(), uint16(far.port))})
					}
				}
			}
		}
		if len(p.targets) == 0 {
			continue
		}
		// Interfaces in one subnet each start with another of the peer's, so that they pair off.
		first := max(0, slices.IndexFunc(p.targets, func(t target) bool { return !firstChoices[t.to] }))
		p.targets = slices.Concat(p.targets[first:], p.targets[:first])
		firstChoices[p.targets[0].to] = true
		plans = append(plans, p)
	}
	for _, far := range peer.nics {
		for _, to := range far.addresses {
			if leadsAway(to.Addr()) {
				plans = append(plans, plan{routed, []target{{to: netip.AddrPortFrom(to.Addr(), uint16(peer.port))}}})
			}
		}
	}
	return plans
}

// sharesSubnet reports whether another interface, allowed or not, is in a subnet of this one's.
func (n *network) sharesSubnet(i nic) bool {
	return slices.ContainsFunc(n.own, func(a netip.Addr) bool {
		return n.nicOf(a) != n.nicOf(i.addresses[0].Addr()) &&
			slices.ContainsFunc(i.addresses, func(p netip.Prefix) bool { return p.Contains(a) })
	})
}

// nicOf returns the index of the interface that has an address, or routed.
func (n *network) nicOf(address netip.Addr) int {
	return slices.IndexFunc(n.nics, func(i nic) bool {
		return slices.ContainsFunc(i.addresses, func(p netip.Prefix) bool { return p.Addr() == address })
	})
}
