// Package splittype is MPI_Comm_split_type: it splits a communicator by the hardware that its ranks
// share, or by process set.
package splittype

import (
	"slices"
	"strings"

	"github.com/highball-mpi/highball/internal/coll"
	"github.com/highball-mpi/highball/internal/comm"
	"github.com/highball-mpi/highball/internal/topology"
)

// A Resource is a kind of hardware that ranks may share: a [topology.Level], or one of these.
type Resource int

// The resources that are no level, and the host, whose ranks can share memory.
const (
	NoResource   Resource = -1 // what a rank asks for to stay out of a split
	AnyResource  Resource = -2 // the largest that divides the communicator
	HostResource          = Resource(topology.Host)

	// Resources is how many kinds there are.
	Resources = Resource(topology.Group)
)

// String returns the resource's name as MPI_Get_hw_resource_info gives it, which is hwloc's.
func (r Resource) String() string {
	return "hwloc://" + [Resources]string{"Machine", "Package", "NUMANode", "L3Cache", "L2Cache", "L1Cache", "Core", "PU"}[r]
}

// ResourceNamed returns the resource that a value of "mpi_hw_resource_type" stands for, or
// NoResource. It also knows the spellings of Open MPI and MPICH.
func ResourceNamed(name string) Resource {
	switch strings.TrimPrefix(strings.ToLower(strings.TrimSpace(name)), "hwloc://") {
	case "mpi_shared_memory", "machine", "host", "node":
		return HostResource
	case "package", "socket":
		return Resource(topology.Package)
	case "numanode", "numa":
		return Resource(topology.NUMA)
	case "l3cache", "l3ucache", "l3dcache":
		return Resource(topology.L3)
	case "l2cache", "l2ucache", "l2dcache":
		return Resource(topology.L2)
	case "l1cache", "l1ucache", "l1dcache":
		return Resource(topology.L1)
	case "core":
		return Resource(topology.Core)
	case "pu", "hwthread":
		return Resource(topology.Thread)
	}
	return NoResource
}

// colors has, for each resource, a number for the one instance in the whole job to which a rank
// is confined, or Undefined.
type colors [Resources]int

// colorsOf reads the machine only if more than the host is asked for.
func colorsOf(p *comm.Process, detailed bool) (s colors, err error) {
	m, location, host := p.Machine(), topology.Unlocated(), 0
	if m.HostOf != nil {
		host = m.HostOf(p.ID())
	}
	if detailed && m.Locate != nil {
		location, err = m.Locate()
	}
	for r, index := range location {
		if s[r] = comm.Undefined; index >= 0 {
			s[r] = (host*topology.MaxCPUs+index)*int(Resources) + r
		}
	}
	return s, err
}

// Confinement reports, for each Resource, whether the process is confined to one instance of it.
func Confinement(p *comm.Process) (confined [Resources]bool, err error) {
	s, err := colorsOf(p, true)
	for r, color := range s {
		confined[r] = color != comm.Undefined
	}
	return confined, err
}

// ByHardware is a Split among the ranks that share an instance of a resource. It also returns
// the resource, which AnyResource leaves to it. A rank that is not confined to one instance gets
// nil, or if it asks to be alone, a communicator of itself.
func ByHardware(c *comm.Comm, r Resource, alone bool, key int) (*comm.Comm, Resource, error) {
	// A rank that can't tell where it is still takes part, or the others would wait for it.
	own, locateErr := colorsOf(c.Process(), r != NoResource && r != HostResource)
	const jobStride = 1 << 40 // above all of one job's colors: each job has its own hardware
	job := c.JobNumber() * jobStride
	for i, color := range own {
		if color != comm.Undefined {
			own[i] += job
		}
	}
	r, err := resolve(c, r, own)
	if err != nil {
		return nil, NoResource, err
	}
	color := comm.Undefined
	if r != NoResource {
		if color = own[r]; color == comm.Undefined && alone {
			color = 1<<62 + job + c.Process().ID()
		}
	}
	part, err := c.SplitFor(coll.CommSplitType, color, key)
	if err == nil && locateErr != nil {
		return nil, NoResource, locateErr
	}
	return part, r, err
}

// ByProcessSet is a Split among the ranks that are in the same process set. A communicator of the
// world model knows no sets, so then, as for a name that is not a set's, the result is nil.
func ByProcessSet(c *comm.Comm, set string, key int) (*comm.Comm, error) {
	color := comm.Undefined
	if s := c.Session(); s != nil {
		if g, err := s.Group(set); err == nil {
			color = g.Size()<<32 | g.Process(0) // sets nest, so this tells them apart
		}
	}
	if _, err := resolve(c, NoResource, colors{}); err != nil { // the others may be splitting by hardware
		return nil, err
	}
	return c.SplitFor(coll.CommSplitType, color, key)
}

// resolve turns AnyResource into the one whose largest instance holds the most ranks, but
// not all. Every rank calls it, since one that stays out is not told what the others asked for.
func resolve(c *comm.Comm, r Resource, own colors) (Resource, error) {
	asked, err := comm.AllgatherFor(c, coll.CommSplitType, r)
	if err != nil || !slices.Contains(asked, AnyResource) {
		return r, err
	}
	if r != AnyResource {
		for i := range own {
			own[i] = comm.Undefined
		}
	}
	all, err := comm.AllgatherFor(c, coll.CommSplitType, own)
	if err != nil || r != AnyResource {
		return r, err
	}
	best, most := NoResource, 0
	for r := range Resources {
		held, largest := map[int]int{}, 0
		for _, s := range all {
			if color := s[r]; color != comm.Undefined {
				held[color]++
				largest = max(largest, held[color])
			}
		}
		if largest > most && largest < len(all) {
			best, most = r, largest
		}
	}
	return best, nil
}
