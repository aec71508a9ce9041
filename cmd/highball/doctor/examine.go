package doctor

import (
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strconv"
	"strings"
	"unsafe"

	"golang.org/x/sys/unix"

	"github.com/highball-mpi/highball/internal/topology"
	"github.com/highball-mpi/highball/internal/transport/ofi/libfabric"
	"github.com/highball-mpi/highball/mpi"
)

// Examine is the doctor's rank. It reports on its host before it joins the job, which may be what fails.
func Examine(args []string) error {
	if len(args) > 0 {
		return readFromParent(args[0])
	}
	host, err := os.Hostname()
	if err != nil {
		return err
	}
	tell := func(findings ...finding) {
		for _, f := range findings {
			f.Host = host
			_ = json.NewEncoder(os.Stdout).Encode(f) // mpirun notices a stream that has broken
		}
	}
	tell(checkCopy(), checkBinding())
	tell(checkLimits()...)
	tell(checkFabric()...)
	mpi.Main(func(world *mpi.Comm) error {
		if world.Size() == 1 {
			return nil
		}
		findings, err := checkRails(world, host)
		tell(findings...)
		return err
	})
	return nil
}

// checkCopy has a child read this process, which takes the same leave as one rank reading another.
func checkCopy() finding {
	f := finding{Check: "copy", Text: "ranks may copy straight between their buffers"}
	_ = unix.Prctl(unix.PR_SET_PTRACER, uintptr(os.Getpid()), 0, 0, 0) // it fails where there is no Yama
	complaint, err := exec.Command("/proc/self/exe", ExamineFlag, fmt.Sprint(uintptr(unsafe.Pointer(&checks)))).CombinedOutput()
	if err == nil {
		return f
	}
	f.Text = "ranks may not copy between their buffers, so long messages are slower (" + strings.TrimPrefix(strings.TrimSpace(string(complaint)), "highball: ") + ")"
	f.Fix = "allow process_vm_readv and process_vm_writev; for Docker, --cap-add SYS_PTRACE"
	if scope, _ := os.ReadFile("/proc/sys/kernel/yama/ptrace_scope"); string(scope) >= "2" {
		f.Fix = "sysctl kernel.yama.ptrace_scope=1"
	}
	return f
}

func readFromParent(address string) error {
	at, err := strconv.ParseUint(address, 10, 64)
	if err != nil {
		return err
	}
	_, err = unix.ProcessVMReadv(os.Getppid(), []unix.Iovec{{Base: new(byte), Len: 1}}, []unix.RemoteIovec{{Base: uintptr(at), Len: 1}}, 0)
	return os.NewSyscallError("process_vm_readv", err)
}

func checkBinding() finding {
	runtime.LockOSThread() // a binding is a thread's
	defer runtime.UnlockOSThread()
	allowed, err := topology.Affinity(0)
	if err == nil {
		_, err = topology.Discover()
	}
	if err != nil {
		return finding{Check: "binding", Text: "the layout of the CPUs can't be read: " + err.Error(), Fix: "mount /sys, or set HWLOC_XMLFILE"}
	}
	if err = topology.Bind(allowed.List()[:1]); err == nil {
		err = topology.Bind(allowed.List())
	}
	f := finding{Check: "binding", Text: "ranks can be bound to CPUs " + allowed.String()}
	if usable := topology.UsableCPUs(); err != nil {
		f.Text, f.Fix = "ranks can't be bound: "+err.Error(), "allow sched_setaffinity, or run with --bind-to none"
	} else if usable < allowed.Size() {
		f.Text += ", but a quota lets them use only " + countOf(usable, "CPU")
		f.Fix = "give the container a set of CPUs (--cpuset-cpus) rather than a quota, or start no more ranks than that"
	}
	return f
}

func checkLimits() (findings []finding) {
	type need struct {
		resource     int
		option, what string
		least, unit  uint64
	}
	needs := []need{
		{unix.RLIMIT_AS, "v", "a rank reserves address space that it does not use", 4 << 30, 1 << 10},
		{unix.RLIMIT_DATA, "d", "a rank's heap and the stacks of its threads count as data", 256 << 20, 1 << 10},
		{unix.RLIMIT_FSIZE, "f", "shared memory counts as a file", 64 << 20, 1 << 10},
		{unix.RLIMIT_NOFILE, "Hn", "a rank holds a socket for each rail to each peer on another host", 1024, 1},
		{unix.RLIMIT_NPROC, "u", "each rank has about 8 threads", uint64(16 * runtime.NumCPU()), 1},
	}
	if libfabric.HasHardware() {
		needs = append(needs, need{unix.RLIMIT_MEMLOCK, "l", "RDMA locks the buffers of long messages", 1 << 30, 1 << 10})
	}
	for _, n := range needs {
		var limit unix.Rlimit
		err := unix.Getrlimit(n.resource, &limit)
		if n.resource == unix.RLIMIT_NOFILE {
			limit.Cur = limit.Max // a rank raises its soft limit
		}
		if err == nil && limit.Cur < n.least {
			findings = append(findings, finding{Check: "limits", Text: fmt.Sprintf("ulimit -%s is %d, but %s", n.option, limit.Cur/n.unit, n.what),
				Fix: fmt.Sprintf("raise it to %d or more, in /etc/security/limits.conf or the batch system", n.least/n.unit)})
		}
	}
	if findings == nil {
		return []finding{{Check: "limits", Text: "no ulimit is in the way"}}
	}
	return findings
}

func checkFabric() []finding {
	if !libfabric.HasHardware() {
		return nil
	}
	f := finding{Check: "fabric", Text: "there is an RDMA device, and libfabric to drive it; the rails above are TCP's"}
	known, _ := exec.Command("/sbin/ldconfig", "-p").Output()
	found := strings.Contains(string(known), "libfabric.so.1")
	for _, folder := range filepath.SplitList(os.Getenv("LD_LIBRARY_PATH")) {
		_, err := os.Stat(filepath.Join(folder, "libfabric.so.1"))
		found = found || err == nil
	}
	if !found {
		f.Text, f.Fix = "there is an RDMA device but no libfabric, so jobs use TCP", "install libfabric, or pass its folder with -x LD_LIBRARY_PATH"
	}
	return []finding{f}
}
