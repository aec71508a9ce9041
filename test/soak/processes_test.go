package soak

import (
	"bytes"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"time"
)

// processesOf finds the job's own by the variable that they inherit.
func processesOf(home, variable string) (pids []int) {
	paths, _ := filepath.Glob("/proc/[0-9]*/environ")
	for _, path := range paths {
		if environ, _ := os.ReadFile(path); bytes.Contains(environ, []byte("TMPDIR="+home+"\x00")) && bytes.Contains(environ, []byte(variable)) {
			pid, _ := strconv.Atoi(filepath.Base(filepath.Dir(path)))
			pids = append(pids, pid)
		}
	}
	return pids
}

// A gauge reads what a process holds, or 0 once it has gone. The slack allows for pools, budgets and
// connections that had yet to fill.
type gauge struct {
	unit  string
	slack int
	read  func(folder string) int
}

var gauges = []gauge{
	{"KiB of memory", 16 << 10, residentKiB},
	{"descriptors", 24, func(folder string) int { return len(filesIn(folder + "/fd")) }},
}

func residentKiB(folder string) int {
	var size, resident int
	text, _ := os.ReadFile(folder + "/statm")
	_, _ = fmt.Sscan(string(text), &size, &resident)
	return resident * os.Getpagesize() >> 10
}

// watchGrowth follows ranks and launchers alike. Garbage comes and goes, so a process has grown if its
// least in the last quarter of the run is beyond its most in the first half.
func watchGrowth(home string, duration time.Duration, ended <-chan struct{}) (faults []string) {
	type subject struct{ pid, gauge int }
	early, late, names := map[subject][]int{}, map[subject][]int{}, map[int]string{}
	for started, over := time.Now(), false; !over && time.Since(started) < duration; {
		for _, pid := range processesOf(home, "") {
			folder := fmt.Sprint("/proc/", pid)
			if names[pid] == "" {
				command, _ := os.ReadFile(folder + "/cmdline")
				names[pid] = strings.ReplaceAll(string(command), "\x00", " ")
			}
			for i, g := range gauges {
				switch s, held, elapsed := (subject{pid, i}), g.read(folder), time.Since(started); {
				case held == 0:
				case elapsed < duration/2:
					early[s] = append(early[s], held)
				case elapsed > duration*3/4 && elapsed < duration:
					late[s] = append(late[s], held)
				}
			}
		}
		select {
		case <-ended:
			over = true
		case <-time.After(duration / 40):
		}
	}
	for pid, name := range names {
		for i, g := range gauges {
			if before, after := early[subject{pid, i}], late[subject{pid, i}]; before != nil && after != nil && slices.Min(after) > slices.Max(before)+g.slack {
				faults = append(faults, fmt.Sprintf("%sgrew from %d to %d %s", name, slices.Max(before), slices.Min(after), g.unit))
			}
		}
	}
	return faults
}
