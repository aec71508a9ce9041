package param

import (
	"strconv"
	"strings"
)

func fabricParams() []Param {
	return []Param{{
		Name: "ofi_provider",
		Help: "The libfabric provider to use between hosts, such as verbs, efa, cxi or tcp. Without it, the best one for the hardware is used.",
		kind: words{what: "a provider's name", field: func(v *Values) *string { return &v.Provider }},
		aliases: []alias{
			{name: "mtl_ofi_provider_include", kind: providerList{}},
			{name: "opal_common_ofi_provider_include", kind: providerList{}},
		},
	}, {
		Name:    "ofi_rma",
		Scope:   AnyRank,
		Default: "on",
		Help:    "Whether long messages are written straight into their receives' buffers. With off, libfabric only sends and receives.",
		kind:    toggle{on: "on", off: "off", field: func(v *Values) *bool { return &v.FabricRMA }},
		aliases: []alias{{name: "btl_openib_flags", kind: transferFlags{}}},
	}, {
		Name:    "ofi_queue_size",
		Scope:   AnyRank,
		Default: "128",
		Help:    "How many sends libfabric may have open on a NIC; an eighth as many receives are posted. Only speed depends on it. 0 is the least that works.",
		kind:    count{max: 4096, field: func(v *Values) *int { return &v.QueueSize }},
	}}
}

// AllowsRemoteTCP reports whether other jobs may be reached over TCP. The fabric serves only the job's own ranks.
func (v Values) AllowsRemoteTCP() bool { return v.AllowTCP || v.ForceOFI }

type providerList struct{}

func (providerList) parse(v *Values, text string) bool {
	first, _, _ := strings.Cut(text, ",")
	ok := first != "" && !strings.ContainsRune(first, 0)
	return setIf(ok, &v.Provider, first)
}

func (providerList) describe() string { return "a list of providers, of which the first counts" }

// transferFlags are the ways in which one of Open MPI's transports may move data.
type transferFlags struct{}

func (transferFlags) parse(v *Values, text string) bool {
	const put, get = 2, 4
	if flags, err := strconv.ParseUint(text, 0, 32); err == nil {
		v.FabricRMA = flags&(put|get) != 0
		return true
	}
	s, ok := parseSelection(text, "send", "put", "get", "inplace", "signaled", "atomics", "fetching-atomics", "static", "cuda-put",
		"cuda-get", "cuda-async-send", "cuda-async-recv", "failover", "need-ack", "need-csum", "hetero-rdma")
	return setIf(ok, &v.FabricRMA, s.allows("put", "get"))
}

func (transferFlags) describe() string {
	return "a sum or list of flags; with neither put (2) nor get (4), as in 9, it means off"
}
