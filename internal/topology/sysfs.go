package topology

import (
	"errors"
	"fmt"
	"io/fs"
	"path"
	"strconv"
	"strings"

	"k8s.io/utils/cpuset"

	"github.com/highball-mpi/highball/internal/descriptor"
)

// Discover reads this host's topology, inside the affinity mask that the process inherited.
func Discover() (*Machine, error) {
	allowed, err := Affinity(0)
	if err != nil {
		return nil, err
	}
	return readMachine(descriptor.Dir("/sys/devices/system"), allowed)
}

// sysfsReader collects objects. A missing file describes none: some sandboxes hide sysfs,
// and kernels differ in what they tell.
type sysfsReader struct {
	fs.FS
	objects []Object
	known   map[mention]bool
	err     error // the first
}

// mention is a file that, for one CPU, names the others in the same object. It is read
// once an object and not once a CPU, which matters on a machine with hundreds.
type mention struct {
	cpu  int
	file string
}

func readMachine(sysfs fs.FS, allowed cpuset.CPUSet) (*Machine, error) {
	objects, err := readObjects(sysfs, allowed.List())
	if err != nil {
		return nil, fmt.Errorf("reading the topology from sysfs: %w", err)
	}
	return Build(objects, allowed)
}

// readObjects returns every NUMA node, and the other objects that hold any of cpus.
func readObjects(sysfs fs.FS, cpus []int) ([]Object, error) {
	r := sysfsReader{FS: sysfs, known: make(map[mention]bool)}
	for _, cpu := range cpus {
		r.readSiblings(Package, mention{cpu, "topology/core_siblings_list"})
		r.readSiblings(Group, mention{cpu, "topology/die_cpus_list"})
		r.readSiblings(Group, mention{cpu, "topology/cluster_cpus_list"})
		r.readSiblings(Core, mention{cpu, "topology/thread_siblings_list"})
		r.readCaches(cpu)
	}
	nodes, _ := fs.Glob(sysfs, "node/node*/cpulist") // only a bad pattern fails
	for _, file := range nodes {
		r.readObject(NUMA, file)
	}
	return r.objects, r.err
}

func (r *sysfsReader) readCaches(cpu int) {
	for index := 0; ; index++ {
		dir := "cache/index" + strconv.Itoa(index)
		shared := mention{cpu, dir + "/shared_cpu_list"}
		if r.known[shared] {
			continue
		}
		depth := r.read(mention{cpu, dir + "/level"}.path())
		if depth == "" {
			return
		}
		if r.read(mention{cpu, dir + "/type"}.path()) != "Instruction" {
			r.readSiblings(CacheLevel(depth), shared)
		}
	}
}

// CacheLevel returns the level of a data cache whose depth is "1", "2" and so on.
func CacheLevel(depth string) Level {
	switch depth {
	case "1":
		return L1
	case "2":
		return L2
	case "3":
		return L3
	}
	return Group
}

func (m mention) path() string { return path.Join("cpu", "cpu"+strconv.Itoa(m.cpu), m.file) }

func (r *sysfsReader) readSiblings(level Level, m mention) {
	if r.known[m] {
		return
	}
	for _, cpu := range r.readObject(level, m.path()) {
		r.known[mention{cpu, m.file}] = true
	}
}

func (r *sysfsReader) readObject(level Level, file string) []int {
	set, err := cpuset.Parse(r.read(file))
	if err != nil && r.err == nil {
		r.err = fmt.Errorf("%s: %w", file, err)
	}
	cpus := set.List()
	r.objects = append(r.objects, Object{level, cpus})
	return cpus
}

func (r *sysfsReader) read(file string) string {
	text, err := fs.ReadFile(r, file)
	if !errors.Is(err, fs.ErrNotExist) && r.err == nil {
		r.err = err
	}
	return strings.TrimSpace(string(text))
}
