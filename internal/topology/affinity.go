package topology

import (
	"fmt"

	"golang.org/x/sys/unix"
	"k8s.io/utils/cpuset"

	"github.com/highball-mpi/highball/internal/descriptor"
)

// MaxCPUs is the most that Linux can be configured for.
const MaxCPUs = 8192

// Affinity returns the CPUs on which a thread may run. 0 is the calling thread.
func Affinity(tid int) (cpuset.CPUSet, error) {
	mask := unix.NewCPUSet(MaxCPUs)
	if err := unix.SchedGetaffinityDynamic(tid, mask); err != nil {
		return cpuset.New(), fmt.Errorf("reading the CPU affinity: %w", err)
	}
	var cpus []int
	for cpu, count := 0, mask.Count(); len(cpus) < count; cpu++ {
		if mask.IsSet(cpu) {
			cpus = append(cpus, cpu)
		}
	}
	return cpuset.New(cpus...), nil
}

// Bind confines the calling thread, and the processes that it starts from now on, to cpus.
func Bind(cpus []int) error {
	mask := unix.NewCPUSet(MaxCPUs)
	for _, cpu := range cpus {
		mask.Set(cpu)
	}
	return unix.SchedSetaffinityDynamic(0, mask)
}

// UsableCPUs returns how many CPUs this process can keep busy, given its affinity mask and
// its cgroup's quota. That is at least one.
func UsableCPUs() int { return sharedCPUs(0) }

// Oversubscribed reports whether a host's ranks outnumber the CPUs that they have between them, so
// that one which spins takes time from one which works. A bound rank's own mask says little
// about the others', so the mask of the launcher, if launcherPID is not 0, counts too.
func Oversubscribed(localRanks, launcherPID int) bool {
	return localRanks > 1 && localRanks > sharedCPUs(launcherPID)
}

// Unbound returns this process's CPUs if they are all of its launcher's, and else nil.
func Unbound(launcherPID int) []int {
	own, _ := Affinity(0)
	if launchers, _ := Affinity(launcherPID); launcherPID == 0 || !own.Equals(launchers) {
		return nil
	}
	return own.List()
}

func sharedCPUs(otherPID int) int {
	// A mask that can't be read is empty, which errs on the side of sleeping.
	own, _ := Affinity(0)
	other, _ := Affinity(otherPID)
	return max(1, min(own.Union(other).Size(), quota(descriptor.Dir("/"))))
}
