// Package threads tells, from /proc, the program's threads from the library's, and what they are doing.
package threads

import (
	"fmt"
	"maps"
	"os"
	"strconv"
	"time"

	"golang.org/x/sys/unix"

	"github.com/highball-mpi/highball/internal/descriptor"
	"github.com/highball-mpi/highball/internal/procfs"
)

const tasks = "/proc/self/task/"

// CPUTime returns what all of this process's threads have used.
func CPUTime() time.Duration {
	var used unix.Timespec
	_ = unix.ClockGettime(unix.CLOCK_PROCESS_CPUTIME_ID, &used) // every Linux has this clock
	return time.Duration(used.Nano())
}

// Census counts the program's live threads, and those of them that are awake.
// The others were all asleep at one moment, on a lock or the like of this process, with no deadline.
// So they stay asleep unless a thread that is awake, or a signal handler, wakes them.
func Census() (all, awake int, err error) {
	first, err := look()
	if err != nil || len(first) < 2 {
		return len(first), len(first), err
	}
	// One look could find two threads asleep that wake each other in turn.
	second, err := look()
	for id, was := range first {
		if was == "" || second[id] != was {
			awake++
		}
	}
	maps.DeleteFunc(second, func(id, _ string) bool { _, known := first[id]; return known })
	return len(first) + len(second), awake + len(second), err
}

// look maps each thread to its count of sleeps if it is asleep for good, and else to nothing.
func look() (map[string]string, error) {
	pid := Self()
	tids, err := list(pid)
	found := map[string]string{}
	for _, tid := range tids {
		if !mayBeProgramsThread(pid, tid) {
			continue
		}
		id := strconv.Itoa(tid)
		sleeps := procfs.Status("self/task/"+id, "voluntary_ctxt_switches") // a thread that has just ended counts as awake
		if found[id] = ""; sleepsForGood(id) {
			found[id] = sleeps
		}
	}
	return found, err
}

func sleepsForGood(id string) bool {
	const wait, waitBitset, private, commandMask = 0, 9, 128, 127
	var number, address, op, value, timeout uint64
	call, _ := descriptor.ReadFile(tasks + id + "/syscall")
	if _, err := fmt.Sscanf(string(call), "%d %v %v %v %v", &number, &address, &op, &value, &timeout); err != nil {
		return false // it is running, or /proc does not say
	}
	if command := op & commandMask; number != unix.SYS_FUTEX || command != wait && command != waitBitset || timeout != 0 {
		return false
	}
	// Another process can wake a futex that is not private, but for pthread_join's, which holds a thread's id.
	_, err := os.Stat(fmt.Sprint(tasks, uint32(value)))
	return op&private != 0 || err == nil
}
