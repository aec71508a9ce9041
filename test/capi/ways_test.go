package capi

import (
	"fmt"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"
	"testing"

	"github.com/highball-mpi/highball/test/prefix"
)

// runWithFiber returns the output of a job that must succeed. Package hazards checks that the setting chooses the way.
func runWithFiber(t *testing.T, setting string, ranks int, command ...string) string {
	t.Helper()
	r := prefix.Run(t, ranks, append([]string{"--mca", "fiber", setting}, command...)...)
	r.MustSucceed(t)
	return r.Stdout
}

func TestTheFiberChangesNoResult(t *testing.T) {
	program := prefix.Compile(t, "testdata/traffic.c", "-O2", "-pthread")
	for seed, c := range []struct{ ranks, threads int }{{2, 1}, {3, 1}, {2, 3}} {
		t.Run(fmt.Sprintf("%d ranks of %d threads", c.ranks, c.threads), func(t *testing.T) {
			command := []string{program, strconv.Itoa(seed), strconv.Itoa(c.threads)}
			on, off := runWithFiber(t, "on", c.ranks, command...), runWithFiber(t, "off", c.ranks, command...)
			if on != off || !strings.HasPrefix(on, "digest ") {
				t.Errorf("got %q on the fiber, and %q by cgo", on, off)
			}
		})
	}
}

func TestRanksThatGoDifferentWaysExchangeEveryLength(t *testing.T) {
	program := prefix.Compile(t, "testdata/lengths.c", "-O2")
	for _, pool := range []string{"0", "32K", "4M"} {
		prefix.Run(t, 1, "--mca", "sm_pool_size", pool, program, ":", "-n", "1", "env", "OMPI_MCA_fiber=off", program).MustSucceed(t)
	}
}

func TestTheFrontMeasuresPredefinedTypesAndRefusesOtherNumbers(t *testing.T) {
	program := prefix.Compile(t, "testdata/measures.c")
	if sizes := runWithFiber(t, "on", 1, program); !strings.Contains(sizes, "MPI_DOUBLE 8 0 8\n") || !strings.Contains(sizes, "MPI_DOUBLE_INT 12 0 16\n") {
		t.Error(sizes)
	}
}

func TestALargeSendCompletesWhileItsReceiverComputes(t *testing.T) {
	program := prefix.Compile(t, "testdata/computing.c")
	for _, setting := range []string{"on", "off"} {
		t.Run(setting, func(t *testing.T) {
			fifo := filepath.Join(t.TempDir(), "sent")
			if err := syscall.Mkfifo(fifo, 0o600); err != nil {
				t.Fatal(err)
			}
			runWithFiber(t, setting, 2, program, fifo)
		})
	}
}

func TestARefusedCollectiveLeavesNoTrace(t *testing.T) {
	program := prefix.Compile(t, "testdata/refusals.c")
	for _, setting := range []string{"on", "off"} {
		t.Run(setting, func(t *testing.T) { runWithFiber(t, setting, 2, program) })
	}
}

func TestTheFiberChangesNoCollective(t *testing.T) {
	program := prefix.Compile(t, "testdata/collective_digest.c", "-O2")
	for _, seed := range []string{"1", "2", "3"} {
		on, off := runWithFiber(t, "on", 2, program, seed), runWithFiber(t, "off", 2, program, seed)
		if on != off || !strings.HasPrefix(on, "digest ") {
			t.Errorf("seed %s: got %q on the fiber, and %q by cgo", seed, on, off)
		}
	}
}

func TestMessagesOutOfTurnMeetTheOldestReceive(t *testing.T) {
	program := prefix.Compile(t, "testdata/shuffled.c", "-O2")
	for seed, ranks := range []int{2, 2, 3} {
		runWithFiber(t, "on", ranks, program, strconv.Itoa(seed))
	}
}

func TestShortReductionsHaveTheBitsOfNonblockingOnes(t *testing.T) {
	program := prefix.Compile(t, "testdata/folds.c", "-O2", "-lm")
	for _, ranks := range []int{2, 3, 7} {
		runWithFiber(t, "on", ranks, program)
	}
}
