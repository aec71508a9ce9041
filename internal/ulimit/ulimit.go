// Package ulimit checks the limits that a Go program would die of. The runtime aborts,
// with a dump of its goroutines, when the kernel refuses it a thread or memory. In a C program the
// core catches each refusal instead.
package ulimit

import (
	"bytes"
	"fmt"
	"io/fs"
	"os"
	"runtime"
	"strconv"

	"sync"

	"golang.org/x/sys/unix"

	"github.com/highball-mpi/highball/internal/descriptor"
	"github.com/highball-mpi/highball/internal/procfs"
)

// About how many threads a rank comes to have, and each of mpirun's processes.
const (
	RankThreads     = 8
	LauncherThreads = 12
)

const (
	dataToSpare = 8 << 20 // for the heap to grow twice
	overshoot   = 2       // threads that the runtime may start beyond those that are asked for
)

// Check fails unless this process has room to run with so many threads, and the user for so many more.
// Near the limit on threads it starts this process's at once, so that a later shortage hits a new
// process, which can say so.
func Check(ownThreads, otherThreads int) error {
	var data, threads unix.Rlimit
	if unix.Getrlimit(unix.RLIMIT_DATA, &data) == nil && data.Cur != unix.RLIM_INFINITY {
		if need := ownStatus("VmData")<<10 + dataToSpare; uint64(need) > data.Cur {
			return fmt.Errorf(`"ulimit -d" is %d KiB, but this process needs at least %d KiB; raise the limit`, data.Cur>>10, need>>10)
		}
	}
	const near = 256
	if os.Getuid() == 0 || unix.Getrlimit(unix.RLIMIT_NPROC, &threads) != nil || threads.Cur > uint64(hostsThreads()+otherThreads+near) {
		return nil
	}
	lacking := max(ownThreads+overshoot-ownStatus("Threads"), 0)
	need := usersThreads() + lacking + otherThreads
	if uint64(need) > threads.Cur {
		return fmt.Errorf(`"ulimit -u" is %d, but with this job your threads on this host would be at least %d; raise the limit`, threads.Cur, need)
	}
	if threads.Cur < uint64(need+near) {
		startThreads(ownThreads)
	}
	return nil
}

// Explain adds the likely cause to the error of a fork that was refused.
func Explain(err error) error {
	var threads unix.Rlimit
	if err != unix.EAGAIN || unix.Getrlimit(unix.RLIMIT_NPROC, &threads) != nil {
		return err
	}
	return fmt.Errorf(`%w: "ulimit -u" is %d, for all your threads on this host; each rank has about %d, so raise the limit, or the container's on processes`,
		err, int64(threads.Cur), RankThreads)
}

// startThreads occupies threads until there are enough. The runtime keeps those that fall idle.
func startThreads(count int) {
	var occupied sync.WaitGroup
	enough := make(chan struct{})
	defer close(enough)
	for i := 0; i < count && ownStatus("Threads") < count; i++ {
		occupied.Add(1)
		go func() {
			runtime.LockOSThread()
			defer runtime.UnlockOSThread()
			occupied.Done()
			<-enough
		}()
		occupied.Wait()
	}
}

// ownStatus returns a number from /proc/self/status, or 0.
func ownStatus(key string) (n int) {
	_, _ = fmt.Sscan(procfs.Status("self", key), &n)
	return n
}

// hostsThreads is quicker than usersThreads, and never less.
func hostsThreads() (n int) {
	load, _ := descriptor.ReadFile("/proc/loadavg") // "0.1 0.2 0.3 running/all pid"
	_, rest, _ := bytes.Cut(load, []byte("/"))
	_, _ = fmt.Sscan(string(rest), &n)
	return n
}

func usersThreads() (n int) {
	const ownLinks = 2 // of a folder, beside one for each folder in it
	processes, _ := fs.ReadDir(descriptor.Dir("/proc"), ".")
	for _, process := range processes {
		var tasks unix.Stat_t
		if _, err := strconv.Atoi(process.Name()); err == nil &&
			unix.Stat("/proc/"+process.Name()+"/task", &tasks) == nil && int(tasks.Uid) == os.Getuid() {
			n += int(tasks.Nlink) - ownLinks
		}
	}
	return n
}

// FileSize returns how many bytes a file may have, and so a memfd. Going past that raises a signal.
func FileSize() uint64 {
	var limit unix.Rlimit
	if unix.Getrlimit(unix.RLIMIT_FSIZE, &limit) != nil {
		return unix.RLIM_INFINITY
	}
	return limit.Cur
}
