package threads

import (
	"os"
	"time"

	"golang.org/x/sys/unix"
)

// sysmonSlice is well above the kernel's usual time slice, which is 3 ms at most.
const sysmonSlice = 10 * time.Millisecond

// CalmSysmon keeps the Go runtime's monitor thread from preempting the program.
//
// After every sleep of the program that thread takes some sixty short naps, and on a rank that is bound
// to one core the end of each takes the core away. From Linux 6.12 on, a thread that asks for a long
// time slice does not preempt when it wakes: it runs at once on an idle core, and else when the running
// thread's slice ends. That needs no privilege, whereas another thread's timer slack does. It is only a
// matter of speed, so a failure is ignored.
func CalmSysmon() {
	tid := sysmon()
	attributes, err := unix.SchedGetAttr(tid, 0)
	if tid == 0 || err != nil || attributes.Policy != unix.SCHED_NORMAL {
		return
	}
	attributes.Runtime = uint64(sysmonSlice)
	if attributes.Nice >= 0 { // the flag would also take a raised priority from the threads that it starts
		attributes.Flags |= unix.SCHED_FLAG_RESET_ON_FORK
	}
	_ = unix.SchedSetAttr(tid, attributes, 0)
}

// sysmon returns the id of the first thread that the runtime has started, or 0. If a C library has
// started one earlier still, it is that one, which a long slice does not harm.
func sysmon() int {
	pid := Self()
	tids, _ := list(pid)
	if len(tids) < 2 || pid != os.Getpid() { // or the ids are another namespace's
		return 0
	}
	return tids[1]
}
