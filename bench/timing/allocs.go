package timing

import (
	"fmt"
	"maps"
	"runtime"
	"slices"
	"strings"
)

const (
	countedSteps = 500
	rare         = 0.05 // allocations a step; fewer come from a pool that still grows, or from a sleep
)

// countAllocs prints the allocations and bytes of one warm step, on the rank that has most. Under
// a row that allocates it lists the source lines that do so on rank 0.
func (t *Timer) countAllocs(name string, step func(int), n int) {
	t.batch(step, n, countedSteps)
	var before, after runtime.MemStats
	runtime.ReadMemStats(&before)
	repeat(step, n, countedSteps)
	runtime.ReadMemStats(&after)
	allocs := t.highest(float64(after.Mallocs-before.Mallocs) / countedSteps)
	bytes := t.highest(float64(after.TotalAlloc-before.TotalAlloc) / countedSteps)
	t.printf("%s/%d %.2f allocs/step %.0f B/step\n", name, n, allocs, bytes)
	if allocs < rare {
		return
	}

	runtime.MemProfileRate = 1
	repeat(step, n, countedSteps)
	runtime.MemProfileRate = 0
	earlier := t.allocs
	t.allocs = readAllocProfile()
	for _, site := range slices.Sorted(maps.Keys(t.allocs)) {
		if each := float64(t.allocs[site]-earlier[site]) / countedSteps; each >= rare {
			t.printf("\t%.2f %s\n", each, site)
		}
	}
}

// An allocProfile has the allocations that were profiled so far, by source line. The runtime packs objects
// without pointers and under 16 bytes into blocks, and profiles only the blocks, so it counts too few of those.
type allocProfile map[string]int64

func readAllocProfile() allocProfile {
	runtime.GC() // publishes the profile
	var records []runtime.MemProfileRecord
	count, complete := runtime.MemProfile(nil, true)
	for !complete {
		records = make([]runtime.MemProfileRecord, count)
		count, complete = runtime.MemProfile(records, true)
	}
	profile := allocProfile{}
	for _, record := range records[:count] {
		profile[siteOf(record.Stack())] += record.AllocObjects
	}
	return profile
}

// siteOf returns the innermost source line of a stack that is in this module, or else the outermost.
func siteOf(stack []uintptr) string {
	for frames := runtime.CallersFrames(stack); ; {
		frame, more := frames.Next()
		function, ours := strings.CutPrefix(frame.Function, "github.com/highball-mpi/highball/")
		if ours || strings.HasPrefix(function, "main.") || !more {
			return fmt.Sprintf("%s:%d %s", frame.File, frame.Line, function)
		}
	}
}
