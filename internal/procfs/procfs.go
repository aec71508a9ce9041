// Package procfs parses the two files in which /proc describes a task: stat and status. A task is
// named by its folder there, such as "self", "42" or "42/task/43".
package procfs

import (
	"bytes"
	"strconv"
	"strings"

	"github.com/highball-mpi/highball/internal/descriptor"
)

// A Stat holds the fields of a stat file that Highball uses.
type Stat struct {
	Name    string
	State   byte // as ps shows it: R, S, D, T and so on
	Parent  int
	Flags   int
	Threads int // of its process, with a main thread that has ended
}

// ReadStat returns the zero Stat for a task that is gone.
func ReadStat(task string) (s Stat, ok bool) {
	// "id (name) state ...", where the name may hold anything. proc(5) numbers the fields from 1.
	const state, parent, flags, threads = 3, 4, 9, 20
	text, _ := descriptor.ReadFile("/proc/" + task + "/stat")
	start, end := bytes.IndexByte(text, '('), bytes.LastIndexByte(text, ')')
	fields := strings.Fields(string(text[end+1:]))
	if start < 0 || len(fields) <= threads-state {
		return s, false
	}
	number := func(field int) int {
		n, _ := strconv.Atoi(fields[field-state])
		return n
	}
	return Stat{string(text[start+1 : end]), fields[0][0], number(parent), number(flags), number(threads)}, true
}

// Status returns the value of one line of a task's status file, or "".
func Status(task, key string) string {
	text, _ := descriptor.ReadFile("/proc/" + task + "/status")
	for line := range strings.Lines(string(text)) {
		if value, ok := strings.CutPrefix(line, key+":"); ok {
			return strings.TrimSpace(value)
		}
	}
	return ""
}
