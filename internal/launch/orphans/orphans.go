// Package orphans makes a process answer for all its descendants, also those that have left
// their process group or lost their parent.
package orphans

import (
	"bytes"
	"fmt"
	"os"
	"strconv"

	"golang.org/x/sys/unix"
)

// Adopt makes descendants whose parent dies children of this process.
func Adopt() error {
	if err := unix.Prctl(unix.PR_SET_CHILD_SUBREAPER, 1, 0, 0, 0); err != nil {
		return fmt.Errorf("becoming a subreaper: %w", err)
	}
	return nil
}

// Kill kills and reaps the children that spare does not claim, then the children that those
// leave behind, and so on. Nothing else may be reaping: a child's id is safe to signal only
// until it is reaped.
func Kill(spare func(pid int) bool) {
	for {
		var killed []int
		for _, pid := range children() {
			if !spare(pid) && unix.Kill(pid, unix.SIGKILL) == nil {
				killed = append(killed, pid)
			}
		}
		if len(killed) == 0 {
			return
		}
		// Only now: a process that is being debugged can be reaped only once its debugger is dead.
		for _, pid := range killed {
			Wait(pid)
		}
	}
}

// Wait reaps one child.
func Wait(pid int) (status unix.WaitStatus) {
	for {
		if _, err := unix.Wait4(pid, &status, 0, nil); err != unix.EINTR {
			return status
		}
	}
}

func children() (found []int) {
	entries, _ := os.ReadDir("/proc")
	for _, entry := range entries {
		if pid, err := strconv.Atoi(entry.Name()); err == nil && Parent(pid) == os.Getpid() {
			found = append(found, pid)
		}
	}
	return found
}

// Parent returns a process's parent, or 0 if it has none or is gone.
func Parent(pid int) (parent int) {
	// "pid (name) state parent ...", where the name may hold anything.
	stat, _ := os.ReadFile("/proc/" + strconv.Itoa(pid) + "/stat")
	if fields := bytes.Fields(stat[bytes.LastIndexByte(stat, ')')+1:]); len(fields) > 1 {
		parent, _ = strconv.Atoi(string(fields[1]))
	}
	return parent
}
