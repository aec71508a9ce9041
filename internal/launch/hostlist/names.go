package hostlist

import (
	"context"
	"fmt"
	"net"
	"net/netip"
	"os"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/highball-mpi/highball/internal/netif"
)

// lookupPatience bounds the wait for a name server, after which a name is judged by its spelling.
const lookupPatience = 2 * time.Second

// Names tells which names mean the same machine. It is not safe for concurrent use.
type Names struct {
	Self string // this machine's own name

	own       func() []netip.Addr
	lookup    func(name string) []netip.Addr
	addresses map[string][]netip.Addr
}

// NewNames returns the names as this machine sees them. A dry run asks no name server.
func NewNames(dryRun bool) (*Names, error) {
	self, err := os.Hostname()
	if err != nil {
		return nil, fmt.Errorf("finding this host's name: %w", err)
	}
	n := &Names{Self: self, own: sync.OnceValue(interfaces)}
	if !dryRun {
		n.lookup = lookup
	}
	return n, nil
}

// Local reports whether name is this machine.
func (n *Names) Local(name string) bool {
	name = fold(name)
	if name == "localhost" || name == "localhost.localdomain" || name == fold(n.Self) {
		return true
	}
	addresses := n.resolve(name)
	if slices.ContainsFunc(addresses, func(a netip.Addr) bool { return a.IsLoopback() || n.own != nil && slices.Contains(n.own(), a) }) {
		return true
	}
	return len(addresses) == 0 && abbreviated(name, fold(n.Self))
}

// Same reports whether two names are one machine. node05 and node05.cluster are, unless they
// resolve to different addresses; node05.east and node05.west are only if they share one.
func (n *Names) Same(a, b string) bool {
	if a, b = fold(a), fold(b); a == b {
		return true
	}
	if family := n.family(a); family != n.family(b) {
		return false
	} else if family == "" {
		return true
	}
	ofA, ofB := n.resolve(a), n.resolve(b)
	if len(ofA) == 0 || len(ofB) == 0 {
		return abbreviated(a, b)
	}
	return slices.ContainsFunc(ofA, func(address netip.Addr) bool { return slices.Contains(ofB, address) })
}

// family is the same for all names of one machine, and empty for this one.
func (n *Names) family(name string) string {
	if n.Local(name) {
		return ""
	}
	if name = fold(name); !isAddress(name) {
		name, _, _ = strings.Cut(name, ".")
	}
	return name
}

func (n *Names) resolve(name string) []netip.Addr {
	if address, err := netip.ParseAddr(name); err == nil {
		return []netip.Addr{address.Unmap().WithZone("")}
	}
	addresses, known := n.addresses[name]
	if !known && n.lookup != nil {
		if n.addresses == nil {
			n.addresses = make(map[string][]netip.Addr)
		}
		addresses = n.lookup(name)
		n.addresses[name] = addresses
	}
	return addresses
}

func fold(name string) string { return strings.ToLower(strings.TrimSuffix(name, ".")) }

// abbreviated reports whether one name is the other without some of its domain.
func abbreviated(a, b string) bool {
	return strings.HasPrefix(a, b+".") || strings.HasPrefix(b, a+".")
}

func lookup(name string) []netip.Addr {
	ctx, cancel := context.WithTimeout(context.Background(), lookupPatience)
	defer cancel()
	addresses, _ := net.DefaultResolver.LookupNetIP(ctx, "ip", name) // ssh may know a name that DNS does not
	for i := range addresses {
		addresses[i] = addresses[i].Unmap()
	}
	return addresses
}

func interfaces() (own []netip.Addr) {
	all, _ := netif.List() // without them, names still serve
	for _, a := range all {
		own = append(own, a.Addr())
	}
	return own
}

// An Index numbers machines from 0, in the order in which their names are added.
type Index struct {
	names    *Names
	first    []string
	families map[string][]int
}

// NewIndex returns an index that starts with hosts, which must all differ.
func (n *Names) NewIndex(hosts ...Host) *Index {
	x := &Index{names: n, families: make(map[string][]int)}
	for _, h := range hosts {
		x.insert(h.Name)
	}
	return x
}

// Find returns the number of the machine that name means.
func (x *Index) Find(name string) (number int, ok bool) {
	family := x.families[x.names.family(name)]
	i := slices.IndexFunc(family, func(number int) bool { return strings.EqualFold(x.first[number], name) })
	if i < 0 {
		i = slices.IndexFunc(family, func(number int) bool { return x.names.Same(x.first[number], name) })
	}
	if i < 0 {
		return 0, false
	}
	return family[i], true
}

// Add is Find, but gives the next number to a machine that has none.
func (x *Index) Add(name string) (number int, isNew bool) {
	if number, ok := x.Find(name); ok {
		return number, false
	}
	return x.insert(name), true
}

func (x *Index) insert(name string) int {
	family, number := x.names.family(name), len(x.first)
	x.families[family], x.first = append(x.families[family], number), append(x.first, name)
	return number
}
