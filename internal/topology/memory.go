package topology

import (
	"io/fs"
	"math"
	"strconv"
	"strings"

	"github.com/highball-mpi/highball/internal/descriptor"
)

// SpareMemory returns how many more bytes this process can fill before the kernel starts to kill:
// the least of what the machine has available, and what each of its cgroups has left.
func SpareMemory() int { return spareMemory(descriptor.Dir("/")) }

func spareMemory(root fs.FS) int {
	least := math.MaxInt
	if available, ok := figure(root, "proc/meminfo", "MemAvailable:"); ok {
		swap, _ := figure(root, "proc/meminfo", "SwapFree:")
		least = (available + swap) << 10
	}
	for dir, v1 := range cgroups(root, "memory") {
		limitFile, usedFile, total := "/memory.max", "/memory.current", ""
		if v1 {
			limitFile, usedFile, total = "/memory.limit_in_bytes", "/memory.usage_in_bytes", "total_"
		}
		if limit, ok := figure(root, dir+limitFile, ""); ok {
			used, _ := figure(root, dir+usedFile, "")
			// Cached files count as used, but make way.
			inactive, _ := figure(root, dir+"/memory.stat", total+"inactive_file ")
			active, _ := figure(root, dir+"/memory.stat", total+"active_file ")
			least = min(least, limit-max(used-inactive-active, 0))
		}
	}
	return max(least, 0)
}

// figure returns the number that follows a label at the start of a line.
func figure(root fs.FS, file, label string) (int, bool) {
	text, _ := fs.ReadFile(root, file)
	for line := range strings.Lines(string(text)) {
		if rest, found := strings.CutPrefix(line, label); found {
			number, _, _ := strings.Cut(strings.TrimSpace(rest), " ")
			n, err := strconv.Atoi(number)
			return n, err == nil
		}
	}
	return 0, false
}

// StrictOvercommit reports whether the kernel may refuse a page of shared memory at its first
// touch, which raises SIGBUS.
func StrictOvercommit() bool {
	mode, _ := descriptor.ReadFile("/proc/sys/vm/overcommit_memory") // unknown counts as the usual mode
	return strings.HasPrefix(string(mode), "2")
}
