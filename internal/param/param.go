// Package param declares Highball's tunables, each once. mpirun's --mca, the environment,
// `highball info` and docs/parameters.md all read these declarations.
package param

import (
	"slices"
	"time"
)

// EnvPrefix begins the name of the environment variable that sets a parameter.
const EnvPrefix = "OMPI_MCA_"

// Values holds a value for every parameter.
type Values struct {
	UnexpectedLimit int  // bytes; 0 is the least that works
	SMPoolSize      int  // bytes a rank; 0 is the least that works
	SingleCopy      bool // cross-memory copy may be tried
	Fiber           bool // C and Fortran may enter Go on the fiber
	EagerLimit      int  // bytes; 0 is the least that works
	AllowSM         bool
	AllowTCP        bool
	AllowOFI        bool
	ForceOFI        bool // btl lists it, and not tcp
	ReplaceMPI      bool // launchers load Highball in place of the MPI that a program was built for
	Hierarchy       bool // collectives may follow caches, sockets and hosts

	StallReportAfter time.Duration // how long a cycle that can't be proved stands before it is reported
	UnexpectedCap    int           // bytes to which UnexpectedLimit may grow

	// Interface names and subnets, separated by commas. At most one of the two is set.
	IncludeInterfaces, ExcludeInterfaces string

	NetworkMicroseconds, NetworkMegabits int // what collectives assume of a message between hosts

	Provider  string // of libfabric, or empty for the best
	FabricRMA bool
	QueueSize int // sends that may be open on a NIC; 0 is the least that works

	FirstPort, LastPort int // the ports to listen on, both included; both are 0 for any
	portMin, portRange  int // the same, as it was set

	PathTimeout    time.Duration // how long a job goes on with no path between two hosts
	ConnectTimeout time.Duration // how long MPI_Comm_connect waits to be accepted
	RemoteAgent    string        // the command that reaches another host, not yet split
	RemoteArgs     string        // more arguments for it, not yet split
	NoTreeSpawn    bool          // mpirun reaches every host itself
}

// Param is the declaration of one tunable.
type Param struct {
	Name    string
	Default string
	Help    string
	Scope   Scope
	kind    kind
	aliases []alias
}

// An alias is one of Open MPI's names for a parameter, with Open MPI's values.
type alias struct {
	name    string
	kind    parser
	adjusts bool // it changes the parameter's final value, wherever that came from
	former  bool // it is not Open MPI's, but the parameter's own in an earlier release
}

// IsCalled reports whether name is p's own, or has been.
func (p Param) IsCalled(name string) bool {
	a, ok := p.under(name)
	return ok && (a.former || name == p.Name)
}

// All returns the declarations, in the order in which they are listed for users.
func All() []Param {
	eagerLimit := func(v *Values) *int { return &v.EagerLimit }
	poolSize := func(v *Values) *int { return &v.SMPoolSize }
	fiber := toggle{on: "on", off: "off", field: func(v *Values) *bool { return &v.Fiber }}
	return slices.Concat([]Param{{
		Name:    "btl",
		Default: "self,sm,tcp,ofi",
		Help: "The transports that ranks may use. sm, or vader, is shared memory within a host. " +
			"ofi, openib or mx is libfabric, which serves where there is RDMA hardware, or when it is listed without tcp. " +
			"A rank can always reach itself, and the names of Open MPI's other transports are passed over.",
		kind:    transports{},
		aliases: []alias{{name: "pml", kind: messagingLayer{}, adjusts: true}},
	}, {
		Name:    "eager_limit",
		Scope:   AnyRank,
		Default: "64k",
		Help: "Bytes in the longest message that is sent without first asking its receiver. " +
			"0 is the least that works.",
		kind: size{max: 64 << 10, field: eagerLimit},
		aliases: []alias{
			{name: "btl_tcp_eager_limit", kind: cappedSize{max: 64 << 10, field: eagerLimit}},
			{name: "btl_sm_eager_limit", kind: cappedSize{max: 64 << 10, field: eagerLimit}},
			{name: "btl_vader_eager_limit", kind: cappedSize{max: 64 << 10, field: eagerLimit}},
		},
	}, {
		Name:    "unexpected_limit",
		Default: "8m",
		Help: "Bytes that a rank holds for messages that arrive before their receive. " +
			"Beyond that, senders keep the data until it is asked for. 0 is the least that works.",
		kind: size{max: 1024 << 30, field: func(v *Values) *int { return &v.UnexpectedLimit }},
	}, {
		Name:    "sm_pool_size",
		Default: "4m",
		Help: "Bytes of shared memory that each rank sets aside for messages in transit. " +
			"Only speed depends on it. 0 is the least that works.",
		kind:    size{max: 1 << 30, field: poolSize},
		aliases: []alias{{name: "mpool_sm_min_size", kind: cappedSize{max: 1 << 30, field: poolSize, floor: true}, adjusts: true}},
	}, {
		Name:    "smsc",
		Default: "cma",
		Help: "How large messages move within a host. With cma, ranks copy straight between their buffers " +
			"where the kernel allows it and that proves quicker, and map each other's memory from MPI_Alloc_mem. " +
			"With none, all data passes through the library's buffers.",
		kind: copyMechanism{},
		aliases: []alias{
			{name: "btl_sm_single_copy_mechanism", kind: copyMechanism{}},
			{name: "btl_vader_single_copy_mechanism", kind: copyMechanism{}},
		},
	}, {
		Name:    "fiber",
		Scope:   AnyRank,
		Default: "on",
		Help:    "Whether C and Fortran calls take the quick way into Go, the fiber. With off, each is a cgo call. Only speed depends on it.",
		kind:    fiber,
		aliases: []alias{{name: "express_lane", kind: fiber, former: true}},
	}, {
		Name:    "coll_hierarchy",
		Default: "on",
		Help:    "Whether collectives follow the machine's caches, NUMA nodes, sockets and hosts. With off, they treat all ranks alike.",
		kind:    toggle{on: "on", off: "off", field: func(v *Values) *bool { return &v.Hierarchy }},
		aliases: []alias{
			{name: "coll", kind: collectives{}},
			{name: "coll_ml_priority", kind: priority{}},
			{name: "coll_han_priority", kind: priority{}},
		},
	}, {
		Name:    "coll_latency",
		Default: "20",
		Help:    "The microseconds that collectives assume for a short message between hosts. With coll_bandwidth it chooses their algorithms, and only the product of the two matters.",
		kind:    count{least: 1, max: 1_000_000, field: func(v *Values) *int { return &v.NetworkMicroseconds }},
	}, {
		Name:    "coll_bandwidth",
		Default: "10000",
		Help:    "The Mbit/s that collectives assume between hosts.",
		kind:    count{least: 1, max: 10_000_000, field: func(v *Values) *int { return &v.NetworkMegabits }},
	}, {
		Name:    "replace_mpi",
		Scope:   Launcher,
		Default: "on",
		Help: "Whether mpirun and highball run load Highball into programs that were built for another MPI, " +
			"and stop those for which they can't. With off, every program uses the library that it finds.",
		kind: toggle{on: "on", off: "off", field: func(v *Values) *bool { return &v.ReplaceMPI }},
	}}, stuckParams(), networkParams(), fabricParams())
}

// Range describes the values that p takes.
func (p Param) Range() string { return p.kind.describe() }

// Format returns p's value in v, as a user would write it.
func (p Param) Format(v Values) string { return p.kind.format(&v) }

// Defaults returns every parameter at its default.
func Defaults() Values {
	var v Values
	for _, p := range All() {
		p.kind.parse(&v, p.Default)
	}
	return v
}
