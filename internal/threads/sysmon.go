//go:build amd64 || arm64

package threads

import (
	"fmt"
	"os"
	"strconv"
	"time"
	"unsafe"

	"github.com/highball-mpi/highball/internal/procfs"
	"golang.org/x/sys/unix"
)

// sysmonSlack is inherited by the few threads that sysmon starts, and those may run the program's
// timers. So it is no more than the millisecond to which Go rounds its waits for them.
const sysmonSlack = time.Millisecond

// CalmSysmon gives timer slack to the Go runtime's monitor thread, for a program that has no CPU to spare.
// After every sleep of the program that thread takes some fifty naps of 20 µs, and the end of each takes
// the CPU away. Slack spreads them out. It is only a matter of speed, so a failure is ignored.
func CalmSysmon() {
	if tid := sysmon(); tid != 0 {
		setTimerSlack(tid, sysmonSlack)
	}
}

// sysmon returns the id of the first thread that the runtime has started, or 0. If a C library has
// started one earlier still, it is that one.
func sysmon() int {
	pid := Self()
	tids, _ := list(pid)
	if len(tids) < 2 || pid != os.Getpid() { // or the ids are another namespace's
		return 0
	}
	return tids[1]
}

// A sigaction is the kernel's.
type sigaction struct{ handler, flags, restorer, mask uintptr }

// A siginfo is the kernel's, as sigqueue fills it.
type siginfo struct {
	signal, _, code, _, _, _ int32
	value                    int64
	_                        [96]byte
}

// setTimerSlack has a thread set its own slack, in a signal handler: setting another's needs a privilege.
// It borrows SIGWINCH, which debuggers pass over, and which no rank depends on.
func setTimerSlack(tid int, slack time.Duration) {
	const (
		signal, queued = unix.SIGWINCH, -1                          // SI_QUEUE
		flags          = 0x4 | 0x04000000 | 0x08000000 | 0x10000000 // SA_SIGINFO, SA_RESTORER, SA_ONSTACK, SA_RESTART
	)
	ours, theirs := sigaction{flags: flags, mask: ^uintptr(0)}, sigaction{}
	ours.handler, ours.restorer = slackHandler()
	if !swapAction(signal, &ours, &theirs) {
		return
	}
	defer swapAction(signal, &theirs, nil)
	info := siginfo{signal: int32(signal), code: queued, value: int64(slack)}
	_, _, errno := unix.RawSyscall6(unix.SYS_RT_TGSIGQUEUEINFO, uintptr(os.Getpid()), uintptr(tid), uintptr(signal), uintptr(unsafe.Pointer(&info)), 0, 0)
	for errno == 0 && awaitsSignal(tid, signal) {
		unix.RawSyscallNoError(unix.SYS_SCHED_YIELD, 0, 0, 0)
	}
}

func swapAction(signal unix.Signal, action, old *sigaction) bool {
	_, _, errno := unix.RawSyscall6(unix.SYS_RT_SIGACTION, uintptr(signal), uintptr(unsafe.Pointer(action)), uintptr(unsafe.Pointer(old)), unsafe.Sizeof(action.mask), 0, 0)
	return errno == 0
}

// awaitsSignal reports whether a thread is about to take a signal. The kernel chooses the handler as it takes it.
func awaitsSignal(tid int, signal unix.Signal) bool {
	task := fmt.Sprint("self/task/", tid)
	pending, _ := strconv.ParseUint(procfs.Status(task, "SigPnd"), 16, 64)
	blocked, _ := strconv.ParseUint(procfs.Status(task, "SigBlk"), 16, 64)
	return pending&^blocked&(1<<(signal-1)) != 0
}

// slackHandler returns a signal handler, and the code that it returns to. The handler sets its
// thread's timer slack to the value that was queued with the signal.
func slackHandler() (handler, restorer uintptr)
