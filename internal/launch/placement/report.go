package placement

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/highball-mpi/highball/internal/topology"
)

// describer words bindings, each only once: a large job has few that differ.
type describer map[described]string

type described struct {
	machine *topology.Machine
	span    topology.Span
}

// describe returns "" for a rank that may run anywhere on its host.
func (d describer) describe(m *topology.Machine, b topology.Binding) string {
	if len(b) == 0 || slices.Equal(b, topology.Binding{m.All()}) {
		return ""
	}
	key := described{m, b[0]}
	if text, ok := d[key]; ok && len(b) == 1 {
		return text
	}
	text := m.Describe(b) + ": " + m.Draw(b)
	if len(b) == 1 {
		d[key] = text
	}
	return text
}

// ReportBindings returns a line for each rank, in the words of Open MPI 4, which scripts look for.
func (p *Plan) ReportBindings(pid int) string {
	var text strings.Builder
	d := make(describer)
	for rank, slot := range p.Slots {
		host := p.Hosts[slot.Host]
		verdict := "is not bound (or bound to all available processors)"
		if binding := d.describe(host.Machine, slot.Binding); binding != "" {
			verdict = "bound to " + binding
		}
		fmt.Fprintf(&text, "[%s:%d] MCW rank %d %s\n", host.Name, pid, rank, verdict)
	}
	return text.String()
}

// DisplayMap draws every host with its ranks.
func (p *Plan) DisplayMap() string {
	lines := make([][]string, len(p.Hosts))
	d := make(describer)
	for rank, slot := range p.Slots {
		binding := cmp.Or(d.describe(p.Hosts[slot.Host].Machine, slot.Binding), "UNBOUND")
		lines[slot.Host] = append(lines[slot.Host], fmt.Sprintf(" \tApp: %d Process rank: %d Bound: %s\n", slot.Program, rank, binding))
	}
	var text strings.Builder
	text.WriteString(" ========================   JOB MAP   ========================\n")
	for i, host := range p.Hosts {
		fmt.Fprintf(&text, "\n Data for node: %s\tNum slots: %d\tNum procs: %d\n%s", host.Name, host.Slots, len(lines[i]), strings.Join(lines[i], ""))
	}
	return text.String() + "\n =============================================================\n"
}

// DisplayAllocation lists every host that the job could use, with its slots.
func (p *Plan) DisplayAllocation() string {
	var text strings.Builder
	text.WriteString("======================   ALLOCATED NODES   ======================\n")
	for _, host := range p.Offered {
		fmt.Fprintf(&text, "\t%s: slots=%d\n", host.Name, host.Slots)
	}
	return text.String() + "=================================================================\n"
}
