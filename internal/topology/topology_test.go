package topology

import (
	"fmt"
	"os"
	"os/exec"
	"runtime"
	"slices"
	"testing"
	"testing/fstest"

	"k8s.io/utils/cpuset"
)

func tree(files map[string]string) fstest.MapFS {
	fsys := make(fstest.MapFS)
	for name, text := range files {
		fsys[name] = &fstest.MapFile{Data: []byte(text + "\n")}
	}
	return fsys
}

// twoSockets has packages whose cores alternate, second threads numbered last, a NUMA node
// and an L3 for each package, an L1 for each core, and a node of memory alone.
func twoSockets() map[string]string {
	sockets := []string{"0,2,4,6", "1,3,5,7"}
	files := map[string]string{"node/node0/cpulist": sockets[0], "node/node1/cpulist": sockets[1], "node/node2/cpulist": ""}
	for cpu := range 8 {
		dir, core := fmt.Sprintf("cpu/cpu%d/", cpu), fmt.Sprintf("%d,%d", cpu%4, cpu%4+4)
		files[dir+"topology/thread_siblings_list"], files[dir+"topology/core_siblings_list"] = core, sockets[cpu%2]
		for i, c := range [][3]string{{"1", "Data", core}, {"2", "Instruction", core}, {"3", "Unified", sockets[cpu%2]}} {
			cache := fmt.Sprintf("%scache/index%d/", dir, i)
			files[cache+"level"], files[cache+"type"], files[cache+"shared_cpu_list"] = c[0], c[1], c[2]
		}
	}
	return files
}

func TestReadMachine(t *testing.T) {
	for _, c := range []struct {
		files   map[string]string
		allowed cpuset.CPUSet
		want    string // CPUs, then objects from Package to Core
	}{
		{twoSockets(), cpuset.New(0, 1, 2, 3, 4, 5, 6, 7),
			"[0 4 2 6 1 5 3 7] [[{0 4} {4 8}] [{0 4} {4 8}] [{0 4} {4 8}] [] [{0 2} {2 4} {4 6} {6 8}] [{0 2} {2 4} {4 6} {6 8}]]"},
		{twoSockets(), cpuset.New(1, 5, 6), "[6 1 5] [[{0 1} {1 3}] [{0 1} {1 3}] [{0 1} {1 3}] [] [{0 1} {1 3}] [{0 1} {1 3}]]"},
		{nil, cpuset.New(2, 3), "[2 3] [[{0 2}] [{0 2}] [] [] [] [{0 1} {1 2}]]"},
	} {
		m, err := readMachine(tree(c.files), c.allowed)
		if err != nil {
			t.Fatal(err)
		}
		if got := fmt.Sprint(m.CPUs, m.Objects[Package:Thread]); got != c.want {
			t.Errorf("CPUs %v: got %s, want %s", c.allowed, got, c.want)
		}
	}
}

func TestBindingsAreDescribedAndPlaced(t *testing.T) {
	m, err := readMachine(tree(twoSockets()), cpuset.New(0, 1, 2, 3, 4, 5, 6, 7))
	if err != nil {
		t.Fatal(err)
	}
	for want, spans := range map[string][]Span{
		"socket 1[core 2[hwt 0-1]] [../..][BB/..] [1 5] {1 1 1}":                           {{5, 6}, {4, 5}},
		"socket 0[core 1[hwt 1]], socket 1[core 2[hwt 0]] [../.B][B./..] [1 6] {-1 -1 -1}": {{3, 5}},
		" [../..][../..] [] {-1 -1 -1}":                                                    nil,
	} {
		b := Union(spans)
		if got := fmt.Sprintf("%s %s %v %v", m.Describe(b), m.Draw(b), m.KernelCPUs(b), m.PlaceOf(b)); got != want {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}

func TestPlacesAsText(t *testing.T) {
	places := []Place{{0, 1, 2}, {0, 1, 2}, Nowhere()}
	text := FormatPlaces(places)
	if got, err := ParsePlaces(text); text != "0.1.2*2,-1.-1.-1" || err != nil || !slices.Equal(got, places) {
		t.Errorf("%q reads as %v, %v", text, got, err)
	}
	for _, bad := range []string{"0.0", "0.0.0,", "0.0.-2", "0.0.0*0", "0.0.0*99999999", "0.0.0*1x"} {
		if _, err := ParsePlaces(bad); err == nil {
			t.Errorf("%q is accepted", bad)
		}
	}
}

func TestQuota(t *testing.T) {
	const member, mount = "proc/self/cgroup", "sys/fs/cgroup/"
	for name, c := range map[string]struct {
		files map[string]string
		want  int
	}{
		"no cgroups": {nil, noQuota},
		"no limit":   {map[string]string{member: "0::/a", mount + "a/cpu.max": "max 100000"}, noQuota},
		"ancestor":   {map[string]string{member: "0::/a/b", mount + "a/b/cpu.max": "800000 100000", mount + "a/cpu.max": "250000 100000"}, 2},
		"v1 container": {map[string]string{
			member: "5:cpuset:/x\n4:cpu,cpuacct:/docker/1", mount + "cpu/cpu.cfs_quota_us": "300000", mount + "cpu/cpu.cfs_period_us": "100000",
		}, 3},
	} {
		if got := quota(tree(c.files)); got != c.want {
			t.Errorf("%s: got %d, want %d", name, got, c.want)
		}
	}
}

func TestBoundRankCountsItsLaunchersCPUs(t *testing.T) {
	all := UsableCPUs()
	launcher := exec.Command("sleep", "1000")
	if err := launcher.Start(); err != nil {
		t.Fatal(err)
	}
	defer func() { _, _ = launcher.Process.Kill(), launcher.Wait() }()
	runtime.LockOSThread() // the thread ends with the test
	mask, err := Affinity(os.Getpid())
	if err != nil {
		t.Fatal(err)
	}
	if err := Bind(mask.List()[:1]); err != nil {
		t.Fatal(err)
	}
	defer func() { _ = Bind(mask.List()) }()
	if got := UsableCPUs(); got != 1 || !Oversubscribed(2, 0) {
		t.Errorf("bound to one CPU, it can use %d", got)
	}
	if pid := launcher.Process.Pid; Oversubscribed(all, pid) || !Oversubscribed(all+1, pid) {
		t.Errorf("crowding does not begin after %d ranks", all)
	}
}
