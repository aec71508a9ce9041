package launchers

import (
	"testing"

	"github.com/highball-mpi/highball/internal/testenv"
	"github.com/highball-mpi/highball/test/prefix"
)

// container is a wrapper that shares nothing with its host but files.
const container = "unshare --map-root-user --net --pid --fork --mount-proc --ipc --uts "

func TestRanksInNamespacesOfTheirOwn(t *testing.T) {
	testenv.Root(t)
	mpirun := offline + prefix.Bin(t, "mpirun") + " --oversubscribe "
	windows := prefix.Compile(t, "../capi/testdata/windows.c")
	check(t, prefix.Compile(t, "testdata/job.c"), []launch{
		{command: mpirun + "-n 3 " + container + "JOB", out: "0 0 0"},
		{command: mpirun + "-n 2 unshare --user --net JOB", out: "0 0"},
		// Rank 0 can copy from the others' memory, but to them it has no process id.
		{command: mpirun + "-n 1 JOB : -n 2 unshare --net --pid --fork JOB", out: "0 0 0"},
		{command: mpirun + "-n 2 JOB move", out: "0 0"},
		{command: mpirun + "-n 1 " + container + windows + " : -n 1 " + windows + " : -n 1 " + container + windows},
		{command: mpirun + "--mca btl tcp,self -n 2 " + offline + "JOB", complaint: "another network namespace"},
	})
}

func TestOtherLaunchersSayThatNamespacesDiffer(t *testing.T) {
	testenv.Root(t)
	mpiexec := offline + testenv.Tool(t, "mpiexec.hydra") + " -launcher fork -localhost 127.0.0.1 "
	check(t, prefix.Compile(t, "testdata/job.c"), []launch{
		{command: mpiexec + "-n 1 JOB : -n 1 " + container + "JOB >/dev/null", complaint: "rank 1: it is in another network namespace"},
		{command: mpiexec + "-n 2 JOB move >/dev/null", complaint: "has left the network namespace"},
	})
}

func TestGreetingsThatCannotBeSentAreReported(t *testing.T) {
	testenv.Root(t)
	program := prefix.Compile(t, "testdata/job.c")
	t.Chdir(t.TempDir())
	job := prefix.Bin(t, "mpirun") + " --oversubscribe --mca stall_report_after 0.05 -n 2 unshare --map-root-user JOB jam"
	shell(t, program, "ulimit -n 100; mkfifo said; "+job+" 2>said & grep -q 'too many descriptors in flight' said; found=$?; kill $!; wait; exit $found").MustSucceed(t)
}
