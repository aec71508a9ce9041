// Package windows tests one-sided communication between real processes, on each path.
package windows

import (
	"strings"
	"testing"

	"github.com/highball-mpi/highball/internal/testenv"
	"github.com/highball-mpi/highball/test/prefix"
	"github.com/highball-mpi/highball/test/testbed"
)

// onEveryPath gives test the options of mpirun that choose each path.
func onEveryPath(t *testing.T, test func(t *testing.T, options []string)) {
	for name, options := range map[string]string{
		"shared memory":    "",
		"no kernel copies": "--mca smsc none --mca fiber off",
		"tcp":              "--mca btl tcp,self --mca btl_tcp_if_include lo",
	} {
		t.Run(name, func(t *testing.T) { test(t, strings.Fields(options)) })
	}
}

// runOnEveryPath runs a program that checks itself, on two ranks.
func runOnEveryPath(t *testing.T, source string) {
	program := prefix.Compile(t, source)
	onEveryPath(t, func(t *testing.T, options []string) { prefix.Run(t, 2, append(options, program)...).MustSucceed(t) })
}

func TestEveryPath(t *testing.T) {
	calls, strain := prefix.Compile(t, "../capi/testdata/windows.c"), prefix.Compile(t, "testdata/strain.c", "-pthread")
	onEveryPath(t, func(t *testing.T, options []string) {
		if len(options) > 0 {
			prefix.Run(t, 3, append(options, calls)...).MustSucceed(t)
		}
		prefix.Run(t, 2, append(options, strain)...).MustSucceed(t)
	})
}

func TestAccumulatesStoreOnlyWhatChanges(t *testing.T) { runOnEveryPath(t, "testdata/unchanged.c") }

func TestAllocatedMemoryActsLikeAnyOther(t *testing.T) { runOnEveryPath(t, "testdata/heap.c") }

// The origin makes no call between its puts and the target's answer, which is a signal.
func TestPutsOnOneHostLeaveAtOnce(t *testing.T) {
	prefix.Run(t, 2, prefix.Compile(t, "testdata/unflushed.c")).MustSucceed(t)
}

func TestEveryPollingLoopMakesProgress(t *testing.T) { runOnEveryPath(t, "testdata/polling.c") }

func TestMemoryFollowsUse(t *testing.T) {
	program := prefix.Compile(t, "testdata/footprint.c", "-O2")
	t.Run("types", func(t *testing.T) { prefix.Run(t, 2, program, "types").MustSucceed(t) })
	t.Run("windows", func(t *testing.T) {
		testenv.Root(t)
		prefix.Run(t, 2, program, "windows").MustSucceed(t)
	})
}

// Rank 1 reaches rank 0's memory itself, while rank 2 has to ask.
func TestNearAndFarOriginsExcludeEachOther(t *testing.T) {
	testbed.Run(t, "1000", func(t *testing.T) {
		strain := prefix.Compile(t, "testdata/strain.c", "-pthread")
		prefix.Run(t, 3, "--mca", "plm_rsh_agent", testbed.Agent, "-H", "hosta:2,hostb:1", "--bind-to", "none", strain, "hosts").MustSucceed(t)
	})
}
