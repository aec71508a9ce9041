package param

// This file holds the names and kinds of value that come from Open MPI.

import (
	"math"
	"slices"
	"strconv"
	"strings"
)

// Needless reports whether a name is one that scripts commonly give Open MPI, to steer or
// silence something that Highball lacks or does unasked.
func Needless(name string) bool {
	names := strings.Fields(`mtl osc oob hook mpi_yield_when_idle mpi_warn_on_fork mpi_leave_pinned mpi_leave_pinned_pipeline
		mpi_cuda_support opal_cuda_support opal_warn_on_missing_libcuda btl_base_warn_component_unused
		mca_base_component_show_load_errors orte_base_help_aggregate opal_base_help_aggregate orte_tmpdir_base`)
	families := strings.Fields(`btl_openib_ btl_ofi_ btl_uct_ btl_usnic_ btl_smcuda_ pml_ucx_ osc_ mtl_ opal_common_ucx_
		coll_hcoll_ coll_fca_ coll_ucc_`)
	return slices.Contains(names, name) || slices.ContainsFunc(families, func(prefix string) bool { return strings.HasPrefix(name, prefix) })
}

// A selection is a list of components: those to use or, after ^, those not to.
type selection struct {
	names    []string
	excludes bool
}

// parseSelection takes only the names that are known, so that a slip of the finger is caught.
func parseSelection(text string, known ...string) (s selection, ok bool) {
	text, s.excludes = strings.CutPrefix(text, "^")
	s.names = strings.FieldsFunc(text, func(r rune) bool { return r == ',' || r == ' ' })
	return s, len(s.names) > 0 && !slices.ContainsFunc(s.names, func(name string) bool { return !slices.Contains(known, name) })
}

func (s selection) mentions(names ...string) bool {
	return slices.ContainsFunc(names, func(name string) bool { return slices.Contains(s.names, name) })
}

// allows reports whether a component that goes by these names may be used.
func (s selection) allows(names ...string) bool { return s.mentions(names...) != s.excludes }

type transports struct{}

func (transports) parse(v *Values, text string) bool {
	s, ok := parseSelection(text, "self", "sm", "vader", "tcp",
		"smcuda", "openib", "uct", "ofi", "usnic", "ugni", "portals4", "scif", "udapl", "mx")
	if ok {
		v.AllowSM = s.allows("sm", "vader") || !s.excludes && s.mentions("smcuda")
		v.AllowTCP, v.AllowOFI = s.allows("tcp"), s.allows("ofi", "openib", "mx")
		v.ForceOFI = v.AllowOFI && !v.AllowTCP && !s.excludes
	}
	return ok
}

func (transports) format(v *Values) string {
	if v.AllowOFI && !v.AllowTCP && !v.ForceOFI { // a list would force it
		return map[bool]string{true: "^tcp", false: "^sm,tcp"}[v.AllowSM]
	}
	text := "self"
	if v.AllowSM {
		text += ",sm"
	}
	if v.AllowTCP {
		text += ",tcp"
	}
	if v.AllowOFI {
		text += ",ofi"
	}
	return text
}

func (transports) describe() string {
	return "a list of self, sm, tcp and ofi, or ^ and those to leave out"
}

// messagingLayer is pml. Only ob1 uses btl's transports, so a script that asks for another
// layer often shuts them all off, and still expects its ranks to talk.
type messagingLayer struct{}

func (messagingLayer) parse(v *Values, text string) bool {
	s, ok := parseSelection(text, "ob1", "ucx", "cm", "yalla", "monitoring", "v")
	if ok && !s.allows("ob1") {
		v.AllowSM, v.AllowTCP, v.AllowOFI, v.ForceOFI = true, true, true, false
	}
	return ok
}

func (messagingLayer) describe() string {
	return "ob1, ucx or cm, or ^ and those to leave out; without ob1, btl restricts nothing"
}

// copyMechanism takes any of Open MPI's ways to copy between processes to mean ours.
type copyMechanism struct{}

func (copyMechanism) parse(v *Values, text string) bool {
	s, ok := parseSelection(text, "cma", "xpmem", "knem", "none", "emulated", "accelerator")
	return setIf(ok, &v.SingleCopy, s.allows("cma") || !s.excludes && s.mentions("xpmem", "knem"))
}

func (copyMechanism) format(v *Values) string {
	if v.SingleCopy {
		return "cma"
	}
	return "none"
}

func (copyMechanism) describe() string { return "cma or none" }

// cappedSize is a size that Open MPI lets be larger than we do.
type cappedSize struct {
	max   int
	field func(*Values) *int
	floor bool // it only ever raises the field
}

func (c cappedSize) parse(v *Values, text string) bool {
	n, ok := parseSize(text, math.MaxInt)
	if field := c.field(v); ok && (!c.floor || n > *field) {
		*field = min(n, c.max)
	}
	return ok
}

func (c cappedSize) describe() string {
	text := "a number of bytes, of which at most " + formatSize(c.max) + " count"
	if c.floor {
		text += "; it is a floor, and lowers nothing"
	}
	return text
}

// priority is that of one of Open MPI's hierarchical collective components.
type priority struct{}

func (priority) parse(v *Values, text string) bool {
	n, err := strconv.Atoi(text)
	return setIf(err == nil, &v.Hierarchy, n > 0)
}

func (priority) describe() string { return "a whole number, of which 0 or less means off" }

// collectives is coll, the choice of Open MPI's collective components.
type collectives struct{}

func (collectives) parse(v *Values, text string) bool {
	s, ok := parseSelection(text, "han", "ml", "hierarch", "basic", "tuned", "libnbc", "self", "inter", "sm", "sync", "adapt",
		"hcoll", "fca", "ucc", "cuda", "accelerator", "monitoring", "ftagree", "portals4", "xhc", "acoll")
	return setIf(ok, &v.Hierarchy, s.allows("han", "ml", "hierarch"))
}

func (collectives) describe() string {
	return "a list of Open MPI's components, or ^ and those to leave out; leaving out han or ml means off"
}
