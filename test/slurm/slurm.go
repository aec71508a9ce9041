// Package slurm runs a test beside a real Slurm, in private namespaces. Its nodes are n1 and n2,
// with four CPUs each.
package slurm

import (
	_ "embed" // for the script
	"os"
	"os/exec"
	"testing"
	"time"

	"github.com/highball-mpi/highball/internal/testenv"
	"github.com/highball-mpi/highball/test/prefix"
	"github.com/highball-mpi/highball/test/testbed"
)

//go:embed in-slurm
var script []byte

const insideVariable = "HIGHBALL_TEST_IN_SLURM"

// Run calls body where srun, salloc and sbatch work. It does so by running the test again in
// another process, so it must be all that a top-level test does. Slurm takes seconds to start:
// let body have subtests.
func Run(t *testing.T, body func(t *testing.T)) {
	if os.Getenv(insideVariable) != "" {
		defer time.AfterFunc(prefix.Timeout*3/4, describe).Stop()
		body(t)
		return
	}
	testenv.Root(t)
	for _, tool := range []string{"slurmctld", "slurmd", "srun", "munged", "ip", "unshare"} {
		testenv.Tool(t, tool)
	}
	testbed.RunAgain(t, script, nil, insideVariable+"=1")
}

// describe shows whether Slurm or a rank holds up a test, before its time limit takes the namespaces away.
func describe() {
	show := exec.Command("sh", "-c", "ps -eo pid,ppid,etimes,stat,wchan:20,args; tail /run/slurm*.log; squeue; squeue --steps; sinfo")
	show.Stdout, show.Stderr = os.Stdout, os.Stdout
	_ = show.Run() // whatever it printed is a help
}
