package why

import (
	"strings"
	"testing"

	"github.com/highball-mpi/highball/internal/testenv"
	"github.com/highball-mpi/highball/test/prefix"
	"github.com/highball-mpi/highball/test/slurm"
	"github.com/highball-mpi/highball/test/testbed"
)

const (
	deadlock   = `highball: deadlock.*MPI_Recv.*stuck\.c:\d+`
	lastOutput = `^unfinished line\n?$`
	overview   = `MPI_Recv from rank 2, tag 42.*stuck\.c:\d+`

	// ask waits for the other ranks to reach their receives.
	ask = `ask() { until highball why $job >answer && grep -q '0-1 .*MPI_Recv' answer; do :; done; cat answer; }; `
	// The last rank prints its id before it stops itself.
	awaitStop = `until grep -q '^State:.T' /proc/$last/status; do sleep 0.01; done; `
)

func TestFindings(t *testing.T) {
	t.Parallel()
	play(t, []scenario{
		{"deadlock", "mpirun -np 3 --oversubscribe stuck ring", 1, lastOutput, "^" + deadlock},
		{"no launcher", "stuck ring", 1, lastOutput, "^" + deadlock},
		{"second program of a script", "mpirun -np 2 --oversubscribe sh -c 'stuck fine && stuck ring'", 1, lastOutput, "^" + deadlock},
		{"large snapshots", "mpirun -np 2 --oversubscribe stuck many", 1, silence, "^highball: deadlock.*MPI_Waitany"},
		// In these two the ranks must be under way before the limit, on a loaded machine too.
		{"no proof, and a time limit", "mpirun -np 2 --oversubscribe --mca stall_report_after 0.1 --timeout 6 stuck threads", 110, "",
			`^highball: no progress.*MPI_Recv.*\nhighball: .*MPI_Recv.*\nmpirun: the job was ended at its time limit of 6 s\n$`},
		{"time limit before MPI_Init", "mpirun --oversubscribe --timeout 5 -np 1 stuck ring : -np 1 sleep 30", 110, "", `rank 1 +not yet in MPI_Init.*pid \d+`},
		{"time limit with a stalled reader", "mkfifo out; exec 3<>out; mpirun --timeout 1 -np 1 yes >out", 110, silence, "^mpirun: .* time limit of 1 s\n$"},
	})
}

func TestAsking(t *testing.T) {
	t.Parallel()
	play(t, []scenario{
		{"every form", ask + `start mpirun -np 3 --oversubscribe stuck slow $'two\nlines'; ask
			highball ps | grep "^$job "; highball why $job --json; highball why --dot $job; highball why $job --details; finish`,
			0, `^[^\x1b]*$`, silence},
		{"overview and listing", ask + `start mpirun -np 3 --oversubscribe stuck slow $'two\nlines'; ask; highball ps | grep "^$job "
			highball why $job --json; highball why --dot $job; finish`,
			0, overview + `.*\n\d+ +\d+s +3 +stuck slow "two\\nlines"\n\{.*"kind": ?"overview".*digraph`, silence},
		{"stopped rank behind a wrapper", ask + `start mpirun -np 3 --oversubscribe sh -c 'stuck stop; true'; ` + awaitStop + `ask | sed "s/\b$last\b/LAST/"; finish`,
			0, `rank 2 +stopped.*LAST`, silence},
		{"stopped mpirun", `start mpirun -np 2 --oversubscribe stuck slow; kill -STOP $job; highball why $job; kill -CONT $job; finish`,
			0, silence, `^highball: can't ask job \d+: its process \d+ (is stopped|does not answer)\n$`},
		{"no launcher", `start stuck slow; highball ps | grep "^$job "; highball why $job --json; finish`, 0, ` 1 +stuck slow\n.*"overview"`, silence},
		{"while jobs end", `for i in {1..10}; do
				mpirun -np 2 --oversubscribe stuck fine & job=$!
				while kill -0 $job 2>/dev/null; do highball why $job &>/dev/null; done; wait $job || exit
			done`, 0, silence, silence},
		{"no such job", "highball why nonesuch", 1, silence, `^highball: you have no job "nonesuch" on this host`},
		{"bad option", "highball why --jason", 2, silence, `^highball: why has no option "--jason"\nusage`},
	})
}

func TestManyRanksWithFewDescriptors(t *testing.T) {
	play(t, []scenario{{"512", "ulimit -n 1024; mpirun -np 512 --oversubscribe stuck ring", 1, lastOutput, "^" + deadlock}})
}

func TestHosts(t *testing.T) {
	t.Parallel()
	testbed.Run(t, "5000 5000", func(t *testing.T) {
		const mpirun = "mpirun --mca plm_rsh_agent " + testbed.Agent + " -H hosta:2,hostb:1 -np 3 $(which stuck) "
		play(t, []scenario{
			{"deadlock", mpirun + "ring", 1, lastOutput, "^" + deadlock},
			{"stopped rank", ask + "start " + mpirun + "stop; " + awaitStop + "ask; finish", 0, `rank 2 +stopped.*hostb`, silence},
			// Here no other test's job can be seen.
			{"the only job", "highball why; start stuck slow; highball why --json; finish", 0, `"overview"`, "^highball: you have no job on this host"},
			{"two jobs", "start stuck slow; rm out; start stuck slow; highball why; touch go; wait", 0, silence, "^highball: you have 2 jobs.*stuck slow.*stuck slow"},
		})
	})
}

func TestSlurm(t *testing.T) {
	t.Parallel()
	slurm.Run(t, func(t *testing.T) {
		if listing := prefix.Exec(t, nil, "sh", "-c", "srun --mpi=list 2>&1"); !strings.Contains(listing.Stdout, "pmix") {
			testenv.Lacks(t, "Slurm's plugin for pmix")
		}
		const askRank0 = `until highball why >answer 2>&1 && grep -q '0-1 .*MPI_Recv' answer; do :; done; cat answer; `
		play(t, []scenario{
			{"pmi2", "! srun --mpi=pmi2 -N2 -n4 stuck ring", 0, lastOutput, deadlock},
			{"pmix", "! srun --mpi=pmix -N2 -n4 stuck ring", 0, lastOutput, deadlock},
			// Without --quiet, srun says so if it has to wait for the aborted job's nodes.
			{"asked", "start srun --quiet --mpi=pmi2 -N2 -n3 stuck slow; " + askRank0 + "finish", 0, overview + `.*rank 2 +(outside|running)|rank 2 +(outside|running).*` + overview, silence},
			{"no port on one host", "start srun --quiet --mpi=pmi2 -N1 -n3 stuck slow; ss -Hltnp | grep stuck; finish", 0, silence, silence},
		})
	})
}
