package param

// This file holds the parameters of jobs that span hosts.

import (
	"errors"
	"fmt"
	"net/netip"
	"strings"
	"time"
	"unicode"
)

const (
	lastPort             = 65535
	firstUnreservedPort  = 1024
	longestInterfaceName = 15 // IFNAMSIZ, less the terminator
	longestPathTimeout   = 7 * 24 * 3600

	mpichConnectTimeout = "MPIR_CVAR_CH4_COMM_CONNECT_TIMEOUT"
)

func networkParams() []Param {
	portMin := count{max: lastPort, field: func(v *Values) *int { return &v.portMin }}
	portRange := count{max: lastPort + 1, field: func(v *Values) *int { return &v.portRange }}
	agent := words{what: "a command", field: func(v *Values) *string { return &v.RemoteAgent }}
	agentArgs := words{what: "arguments, separated by spaces", field: func(v *Values) *string { return &v.RemoteArgs }}
	noTree := toggle{on: "true", off: "false", field: func(v *Values) *bool { return &v.NoTreeSpawn }}
	return []Param{{
		Name: "btl_tcp_if_include",
		Help: "The only interfaces that TCP may use. Without it, every interface that proves to reach the other host is used.",
		kind: interfaces{func(v *Values) *string { return &v.IncludeInterfaces }},
	}, {
		Name: "btl_tcp_if_exclude",
		Help: "Interfaces that TCP must leave alone. It can't be set together with btl_tcp_if_include.",
		kind: interfaces{func(v *Values) *string { return &v.ExcludeInterfaces }},
	}, {
		Name:    "btl_tcp_port_min_v4",
		Default: "0",
		Help:    "The lowest port that ranks listen on, for IPv4 and IPv6 alike. With 0 and no range, the kernel chooses.",
		kind:    portMin,
		aliases: []alias{{name: "btl_tcp_port_min_v6", kind: portMin}},
	}, {
		Name:    "btl_tcp_port_range_v4",
		Default: "0",
		Help:    "How many ports ranks may listen on, from the lowest, or else from 1024. 0 is all of them.",
		kind:    portRange,
		aliases: []alias{{name: "btl_tcp_port_range_v6", kind: portRange}},
	}, {
		Name:    "path_timeout",
		Default: "30",
		Help:    "How long a job goes on with no path between two of its hosts.",
		kind:    seconds{max: longestPathTimeout, field: func(v *Values) *time.Duration { return &v.PathTimeout }},
	}, {
		Name:    "connect_timeout",
		Scope:   AnyRank,
		Default: "120",
		Help:    "How long MPI_Comm_connect waits for the port's owner to accept, unless its info has a timeout. With 0 it waits for ever. " + mpichConnectTimeout + " sets it too.",
		kind:    interval{max: longestStall, field: func(v *Values) *time.Duration { return &v.ConnectTimeout }},
	}, {
		Name:    "plm_rsh_agent",
		Scope:   Launcher,
		Default: "ssh",
		Help:    "The command through which mpirun reaches other hosts.",
		kind:    agent,
		aliases: []alias{{name: "pls_rsh_agent", kind: agent}, {name: "orte_rsh_agent", kind: agent}, {name: "plm_ssh_agent", kind: agent}},
	}, {
		Name:    "plm_rsh_args",
		Scope:   Launcher,
		Help:    "More arguments for that command, which go before the host's name.",
		kind:    agentArgs,
		aliases: []alias{{name: "plm_ssh_args", kind: agentArgs}},
	}, {
		Name:    "plm_rsh_no_tree_spawn",
		Scope:   Launcher,
		Default: "false",
		Help:    "Whether mpirun reaches every host itself. Otherwise hosts start each other, so they must be able to log in to each other.",
		kind:    noTree,
		aliases: []alias{{name: "plm_ssh_no_tree_spawn", kind: noTree}},
	}}
}

// settleNetwork does what takes more than one parameter.
func (v *Values) settleNetwork() error {
	if v.IncludeInterfaces != "" && v.ExcludeInterfaces != "" {
		return fmt.Errorf("btl_tcp_if_include (%.80s) and btl_tcp_if_exclude (%.80s) are both set; keep one of them",
			v.IncludeInterfaces, v.ExcludeInterfaces)
	}
	if v.portMin == 0 && v.portRange == 0 {
		return nil
	}
	v.FirstPort, v.LastPort = v.portMin, lastPort
	if v.portMin == 0 {
		v.FirstPort = firstUnreservedPort
	}
	if v.portRange > 0 {
		v.LastPort = min(v.FirstPort+v.portRange-1, lastPort)
	}
	return nil
}

// CheckTransports returns an error if v leaves the ranks of a job no way to talk.
// A job that may span hosts needs CheckNetwork too.
func (v Values) CheckTransports(ranks int) error {
	if ranks > 1 && !v.AllowSM && !v.AllowTCP && !v.ForceOFI {
		return errors.New("btl leaves the ranks no transport to each other; allow sm or tcp, as in --mca btl self,sm,tcp")
	}
	return nil
}

// CheckNetwork returns an error if v leaves the hosts of a job no way to talk.
func (v Values) CheckNetwork(hosts int) error {
	if hosts > 1 && !v.AllowTCP && !v.AllowOFI {
		return fmt.Errorf("the job is on %d hosts, but btl leaves out tcp; allow it, as in --mca btl self,sm,tcp", hosts)
	}
	return nil
}

// AllowsInterface reports whether TCP may use an address of the named interface.
func (v Values) AllowsInterface(name string, address netip.Addr) bool {
	if v.IncludeInterfaces != "" {
		return listsInterface(v.IncludeInterfaces, name, address)
	}
	return !listsInterface(v.ExcludeInterfaces, name, address)
}

func listsInterface(list, name string, address netip.Addr) bool {
	for item := range strings.FieldsFuncSeq(list, func(r rune) bool { return r == ',' }) {
		if subnet, _ := netip.ParsePrefix(item); item == name || subnet.Contains(address.Unmap().WithZone("")) {
			return true
		}
	}
	return false
}

// interfaces is a list of interface names and subnets.
type interfaces struct{ field func(*Values) *string }

func (interfaces) keepsCase() {}

func (i interfaces) parse(v *Values, text string) bool {
	items := strings.FieldsFunc(text, func(r rune) bool { return r == ',' || unicode.IsSpace(r) })
	for _, item := range items {
		if _, err := netip.ParsePrefix(item); err != nil && !isInterfaceName(item) {
			return false
		}
	}
	return setIf(len(items) > 0, i.field(v), strings.Join(items, ","))
}

// isInterfaceName refuses an address without its prefix length, which would match nothing.
func isInterfaceName(text string) bool {
	_, err := netip.ParseAddr(text)
	return err != nil && len(text) <= longestInterfaceName && text[0] != '^' &&
		!strings.ContainsFunc(text, func(r rune) bool { return r == '/' || unicode.IsControl(r) })
}

func (i interfaces) format(v *Values) string { return *i.field(v) }

func (interfaces) describe() string {
	return "a list of interface names and subnets, as in eth0,10.1.0.0/16,fd00::/64"
}
