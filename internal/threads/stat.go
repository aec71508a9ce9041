package threads

import (
	"fmt"
	"os"
	"strconv"

	"github.com/highball-mpi/highball/internal/descriptor"
	"github.com/highball-mpi/highball/internal/procfs"
)

// The flags of a task, from the kernel's sched.h.
const (
	exiting  = 0x4
	ioWorker = 0x10 // the kernel's own, for io_uring
)

// Self returns this process's id in /proc. That differs from os.Getpid in a namespace of process ids
// that has kept the outer /proc. It is 0 if /proc does not show this process.
func Self() int {
	link, _ := os.Readlink("/proc/self")
	pid, _ := strconv.Atoi(link)
	return pid
}

type thread procfs.Stat

func read(pid, tid int) (thread, bool) {
	stat, ok := procfs.ReadStat(fmt.Sprintf("%d/task/%d", pid, tid))
	return thread(stat), ok
}

// The C core names its threads so, and those that they start inherit it. A program's threads have
// the name of its file, which can hold no slash.
func (t thread) isOurs() bool { return t.Name == "highball/mpi" }

func (t thread) hasEnded() bool { return t.Flags&exiting != 0 }

// IsStopped reports whether a signal or a debugger has stopped a process of this host.
func IsStopped(pid int) bool {
	t, _ := read(pid, Representative(pid))
	return t.State == 'T' || t.State == 't'
}

func mayBeProgramsThread(pid, tid int) bool {
	t, _ := read(pid, tid)
	return !t.isOurs() && t.Flags&ioWorker == 0 && (tid != pid || !t.hasEnded())
}

// list returns the ids of a process's threads, the oldest first.
func list(pid int) (tids []int, err error) {
	folder, err := descriptor.OpenFile(fmt.Sprintf("/proc/%d/task", pid), os.O_RDONLY, 0)
	if err != nil {
		return nil, err
	}
	defer func() { _ = folder.Close() }()
	names, err := folder.Readdirnames(0)
	for _, name := range names {
		tid, _ := strconv.Atoi(name)
		tids = append(tids, tid)
	}
	return tids, err
}

// HaveAllEnded reports whether it is certain that the program has no thread left.
//
// A listing can miss a thread that another starts as it ends. So this counts the threads that are not
// the program's, and takes them from the kernel's own count.
func HaveAllEnded() bool {
	pid := Self()
	before, ok := read(pid, pid)
	if !ok || !before.hasEnded() {
		return false
	}
	theirs := before.Threads
	tids, _ := list(pid) // what is not listed counts as the program's
	for _, tid := range tids {
		if !mayBeProgramsThread(pid, tid) {
			theirs--
		}
	}
	after, ok := read(pid, pid)
	return ok && after.Threads == before.Threads && theirs == 0
}

// Representative returns an id by which the kernel finds the memory and the files of a process.
// That is its own, unless its main thread has ended. Then it is that of the library's first thread,
// which lasts as long as the process.
func Representative(pid int) int {
	if main, _ := read(pid, pid); main.hasEnded() {
		tids, _ := list(pid) // the process may be gone
		for _, tid := range tids {
			if t, _ := read(pid, tid); t.isOurs() {
				return tid
			}
		}
	}
	return pid
}
