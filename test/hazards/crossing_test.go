package hazards

import (
	"slices"
	"testing"

	"github.com/highball-mpi/highball/internal/testenv"
	"github.com/highball-mpi/highball/test/prefix"
)

// bothWays runs each hazard on the fiber and by cgo. The other tests go the way that the environment says.
func bothWays(t *testing.T, program string, hazards []hazard) {
	for way, setting := range map[string]string{"fiber": "on", "cgo": "off"} {
		t.Run(way, func(t *testing.T) {
			t.Parallel()
			hazards := slices.Clone(hazards)
			for i, h := range hazards {
				hazards[i].environ = append(slices.Clone(h.environ), "OMPI_MCA_fiber="+setting)
			}
			runAll(t, program, hazards)
		})
	}
}

func TestTheWaysIntoGo(t *testing.T) {
	// The collector runs all the time, checks its marks, and overwrites what it frees.
	collector := []string{"HIGHBALL_GOGC=5", "HIGHBALL_GODEBUG=gccheckmark=1,clobberfree=1"}
	bothWays(t, prefix.Compile(t, "testdata/fiber.c", "-lm"), []hazard{
		{name: "an_idle_rank_has_no_timer"},
		{name: "without_membarrier"},
		{name: "membarrier_is_taken_away"},
		{name: "the_callers_state_is_kept"},
		{name: "user_level_stacks"},
		{name: "a_call_is_no_cancellation_point"},
		{name: "threads_and_the_collector", environ: collector, options: []string{"--bind-to", "none"}},
		{name: "threads_and_the_collector", environ: collector, options: []string{"--bind-to", "hwthread"}},
		{name: "progress_while_the_fiber_rests", ranks: 2, environ: slices.Concat(collector, overTCP)},
	})
}

func TestErrorHandlersMayThrowOrJump(t *testing.T) {
	testenv.Tool(t, "c++")
	bothWays(t, prefix.Compile(t, "testdata/escapes.cc", "-lstdc++"), []hazard{
		{name: "throw", ranks: 2, stdout: "^1800\n1800\n$"},
		{name: "longjmp", ranks: 2, stdout: "^1800\n1800\n$"},
	})
}
