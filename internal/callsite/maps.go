package callsite

import (
	"fmt"
	"strings"

	"github.com/highball-mpi/highball/internal/descriptor"
	"github.com/highball-mpi/highball/internal/threads"
)

// mappedAt returns the file that process pid has mapped at address, and the offset in it.
func mappedAt(pid int, address uint64) (path string, offset uint64, ok bool) {
	maps, err := descriptor.ReadFile(fmt.Sprintf("/proc/%d/maps", threads.Representative(pid)))
	if err != nil {
		return "", 0, false
	}
	for line := range strings.Lines(string(maps)) {
		var start, end uint64
		var permissions string
		_, err := fmt.Sscanf(line, "%x-%x %s %x", &start, &end, &permissions, &offset)
		if err != nil || address < start || address >= end {
			continue
		}
		// No field before the path has a slash, and the path may have spaces.
		_, path, ok = strings.Cut(strings.TrimSuffix(line, "\n"), "/")
		return "/" + path, offset + address - start, ok
	}
	return "", 0, false
}
