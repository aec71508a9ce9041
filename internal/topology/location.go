package topology

import (
	"fmt"
	"io/fs"

	"k8s.io/utils/cpuset"

	"github.com/highball-mpi/highball/internal/descriptor"
)

// A Location has, for each level, a number for the one object that holds all the CPUs on which a
// process may run, or -1 if none does. Processes of one host have equal numbers for equal objects.
type Location [Group]int

// Unlocated returns the Location of a process of which only the host is known.
func Unlocated() (l Location) {
	for level := Package; level < Group; level++ {
		l[level] = -1
	}
	return l
}

// Locate returns where the kernel lets the calling thread run now.
func Locate() (Location, error) {
	allowed, err := Affinity(0)
	if err != nil {
		return Unlocated(), err
	}
	return locate(descriptor.Dir("/sys/devices/system"), allowed)
}

// locate numbers an object by its lowest CPU. An object that holds all the allowed CPUs holds the
// first, so only that one's files are read.
func locate(sysfs fs.FS, allowed cpuset.CPUSet) (Location, error) {
	l, first := Unlocated(), allowed.List()[:1]
	objects, err := readObjects(sysfs, first)
	if err != nil {
		return l, fmt.Errorf("locating the process: %w", err)
	}
	for _, o := range append(objects, Object{Thread, first}) {
		if o.Level != Group && allowed.IsSubsetOf(cpuset.New(o.CPUs...)) {
			l[o.Level] = o.CPUs[0]
		}
	}
	return l, nil
}

// At returns l with the levels that a Place tells of taken from p.
func (l Location) At(p Place) Location {
	l[Package], l[NUMA], l[L3] = p.Package, p.NUMA, p.Cache
	return l
}
