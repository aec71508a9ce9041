package bootstrap

import (
	"errors"
	"os"
	"slices"
	"strconv"
	"strings"

	"github.com/highball-mpi/highball/internal/procfs"
)

const (
	slurmStepSize = "SLURM_STEP_NUM_TASKS"
	slurmNode     = "SLURMD_NODENAME"
)

func slurmSite(environ []string) site {
	here := site{cluster: Getenv(environ, "SLURM_CLUSTER_NAME"), host: Getenv(environ, slurmNode)}
	here.cpus, _ = strconv.Atoi(Getenv(environ, "SLURM_CPUS_ON_NODE"))
	for field := range strings.SplitSeq(Getenv(environ, "SLURM_GTIDS"), ",") {
		if rank, err := strconv.Atoi(field); err == nil {
			here.ranks = append(here.ranks, rank)
		}
	}
	slices.Sort(here.ranks)
	return here
}

// isSlurmStep reports whether the launcher is Slurm itself, and not one that runs inside a step.
func isSlurmStep(environ []string, launcherPID int) bool {
	return Getenv(environ, slurmStepSize) != "" && procfs.Status(strconv.Itoa(launcherPID), "Name") == "slurmstepd"
}

// The components of such a step race to set up srun's PMI server, and mostly its barrier then never ends.
var errHeterogeneous = errors.New("this is a heterogeneous step (srun A : B), in which the barrier of Slurm's pmi2 plugin hangs; " +
	"start it with srun --mpi=pmix, or with Highball's mpirun A : B, which also serves Go programs")

// isHeterogeneous reports whether a slurmstepd runs one component of a step. No variable says so,
// only its title: "slurmstepd: [JOB.STEP+COMPONENT]".
func isHeterogeneous(stepdPID int) bool {
	title, _ := os.ReadFile("/proc/" + strconv.Itoa(stepdPID) + "/cmdline")
	id, _, _ := strings.Cut(string(title), "]")
	_, step, _ := strings.Cut(id, ".")
	return strings.Contains(step, "+")
}
