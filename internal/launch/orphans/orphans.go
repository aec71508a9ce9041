// Package orphans makes a process answer for all its descendants, also those that have left
// their process group or lost their parent.
package orphans

import (
	"fmt"
	"os"
	"strconv"

	"golang.org/x/sys/unix"

	"github.com/highball-mpi/highball/internal/procfs"
)

// Adopt makes descendants whose parent dies children of this process.
func Adopt() error {
	if err := unix.Prctl(unix.PR_SET_CHILD_SUBREAPER, 1, 0, 0, 0); err != nil {
		return fmt.Errorf("becoming a subreaper: %w", err)
	}
	return nil
}

// Kill kills and reaps the children for which spare is false, then the children that those
// leave behind, and so on. Nothing else may be reaping: a child's id is safe to signal only
// until it is reaped.
func Kill(spare func(pid int) bool) {
	for {
		var killed []int
		for _, child := range byParent()[os.Getpid()] {
			if !spare(child.PID) && unix.Kill(child.PID, unix.SIGKILL) == nil {
				killed = append(killed, child.PID)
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

// A Process is what /proc says of one.
type Process struct {
	PID, Parent int
	Name        string
	Busy        bool // running, or waiting for a disk
}

// Describe returns a process with no parent if it is gone.
func Describe(pid int) Process {
	s, _ := procfs.ReadStat(strconv.Itoa(pid))
	return Process{PID: pid, Parent: s.Parent, Name: s.Name, Busy: s.State == 'R' || s.State == 'D'}
}

func byParent() map[int][]Process {
	children := map[int][]Process{}
	entries, _ := os.ReadDir("/proc")
	for _, entry := range entries {
		if pid, err := strconv.Atoi(entry.Name()); err == nil {
			p := Describe(pid)
			children[p.Parent] = append(children[p.Parent], p)
		}
	}
	return children
}

// Descendants returns this process's, its children first.
func Descendants() []Process {
	children := byParent()
	found := children[os.Getpid()]
	for i := 0; i < len(found); i++ {
		found = append(found, children[found[i].PID]...)
	}
	return found
}
