package spinlock

import (
	"runtime"
	"sync"
	"sync/atomic"

	"golang.org/x/sys/unix"

	"github.com/highball-mpi/highball/internal/cpu"
)

// The commands of membarrier(2).
const (
	privateExpedited         = 1 << 3
	registerPrivateExpedited = 1 << 4
)

func membarrier(command uintptr) bool {
	_, _, errno := unix.Syscall(unix.SYS_MEMBARRIER, command, 0, 0)
	return errno == 0
}

// Registering is for the whole process. It takes milliseconds, so no caller waits for it, and a short program is spared it.
var (
	registered atomic.Bool
	register   = sync.OnceFunc(func() {
		go func() { registered.Store(membarrier(registerPrivateExpedited)) }()
	})
	inquire = sync.OnceFunc(func() { // a C front registers while that is still quick
		if membarrier(privateExpedited) {
			registered.Store(true)
		}
	})
)

// canBias is false where a release is itself an atomic instruction, and until the kernel has agreed. It asks for that only if told to.
func canBias(ask bool) bool {
	if !cpu.PlainStoreReleases {
		return false
	}
	if inquire(); ask && !registered.Load() {
		register()
	}
	return registered.Load()
}

// fenceAllThreads has every other thread of the process pass a full fence.
func fenceAllThreads() {
	if !membarrier(privateExpedited) { // the program has since forbidden the call
		registered.Store(false)
		runtime.ReadMemStats(new(runtime.MemStats)) // which stops every goroutine
	}
}
