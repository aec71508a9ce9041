// Package launchers tests programs that other launchers start.
package launchers

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/highball-mpi/highball/internal/bootstrap"
	"github.com/highball-mpi/highball/internal/testenv"
	"github.com/highball-mpi/highball/internal/topology"
	"github.com/highball-mpi/highball/test/prefix"
	"github.com/highball-mpi/highball/test/slurm"
)

// asRank makes the test's own program a rank in Go, which tells what no MPI call shows.
const asRank = "as-rank"

func TestMain(m *testing.M) {
	if len(os.Args) < 2 || os.Args[1] != asRank {
		os.Exit(m.Run())
	}
	job, err := bootstrap.Join(os.Environ())
	if err == nil {
		launcher, _ := os.ReadFile(fmt.Sprintf("/proc/%d/comm", job.LauncherPID))
		oversubscribed := topology.Oversubscribed(len(job.LocalRanks()), job.LauncherPID)
		fmt.Printf("%s under %s oversubscribed=%v overcommitted=%v\n", job.Name, strings.TrimSpace(string(launcher)), oversubscribed, job.Oversubscribed)
		err = job.Close()
	}
	if err != nil {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(1)
	}
}

// A launch is a command, in which JOB is testdata/job.c and GO is the rank in Go. It must either
// succeed and print out, or fail and complain.
type launch struct{ command, out, complaint string }

func shell(t *testing.T, job, command string) prefix.Result {
	t.Helper()
	return prefix.Exec(t, nil, "sh", "-c", strings.NewReplacer("JOB", job, "GO", os.Args[0]+" "+asRank).Replace(command))
}

func check(t *testing.T, job string, launches []launch) {
	for _, l := range launches {
		t.Run(strings.TrimPrefix(l.command, offline), func(t *testing.T) {
			r := shell(t, job, l.command)
			if strings.TrimSpace(r.Stdout) != l.out || (r.Status != 0) != (l.complaint != "") || !strings.Contains(r.Stderr, l.complaint) {
				t.Errorf("want %q and the complaint %q, got %v", l.out, l.complaint, r)
			}
		})
	}
}

// agreed returns the one line that all ranks print.
func agreed(t *testing.T, command string) string {
	t.Helper()
	out := shell(t, "", command).MustSucceed(t).Stdout
	first, _, _ := strings.Cut(out, "\n")
	if strings.ReplaceAll(out, first+"\n", "") != "" {
		t.Fatalf("the ranks disagree:\n%s", out)
	}
	return first
}

const aborted = "MPI_Abort was called with error code 7"

func TestSlurm(t *testing.T) {
	slurm.Run(t, func(t *testing.T) {
		job := prefix.Compile(t, "testdata/job.c")
		for _, plugin := range []string{"pmi2", "pmix"} {
			t.Run(plugin, func(t *testing.T) {
				if listing := shell(t, "", "srun --mpi=list 2>&1"); !strings.Contains(listing.Stdout, plugin) {
					testenv.Lacks(t, "Slurm's plugin for "+plugin)
				}
				t.Setenv("SLURM_MPI_TYPE", plugin)
				check(t, job, []launch{
					{command: "srun -N1 -n3 JOB child", out: "0\n0 0 0"},
					{command: "srun -N2 -n5 -m block JOB", out: "0 0 0 3 3"},
					{command: "srun -N2 -n5 -m cyclic JOB", out: "0 1 0 1 0"},
					{command: "srun -N2 -n7 -m plane=2 JOB", out: "0 0 2 2 0 0 2"},
					{command: "srun -n4 -m arbitrary -w n2,n1,n1,n2 JOB", out: "0 1 1 0"},
					{command: "srun -n1 sh -c 'JOB && JOB'", out: "0\n0"},
					{command: "srun -N2 -n3 JOB abort", complaint: aborted},
				})
			})
		}
		t.Run("libpmix's threads", func(t *testing.T) {
			check(t, prefix.Compile(t, "../hazards/testdata/exit.c"), []launch{{command: "srun --mpi=pmix -n2 JOB session", out: "donedone"}})
			check(t, prefix.Compile(t, "../hazards/testdata/stacks.c", "-DTLS_MIB=32"), []launch{{command: "srun --mpi=pmix -n2 JOB on_main"}})
		})
		// The dynamic linker gives up at the first file of the name, if that is no library.
		broken := t.TempDir()
		if err := os.WriteFile(filepath.Join(broken, "libpmix.so.2"), nil, 0o644); err != nil {
			t.Fatal(err)
		}
		check(t, job, []launch{
			{command: "srun --mpi=none -n2 JOB", complaint: "srun --mpi=pmi2"},
			{command: "srun --mpi=pmix -n2 GO", complaint: "srun --mpi=pmi2"},
			{command: "srun --mpi=pmix -n2 env LD_LIBRARY_PATH=" + broken + " JOB", complaint: "libpmix can't be loaded"},
			{command: "OMPI_MCA_btl=self,sm srun --mpi=pmi2 -N2 JOB", complaint: "on 2 hosts, but btl leaves out tcp"},
			{command: "salloc -N2 -n4 " + testenv.Tool(t, "mpiexec.hydra") + " JOB", out: "0 0 2 2"},
			{command: "salloc -N2 -n4 JOB", out: "0"},
		})
		t.Run("highball run", func(t *testing.T) {
			run := prefix.Bin(t, "highball") + " run "
			for _, peer := range []string{"mpich", "openmpi"} {
				theirs := filepath.Join(t.TempDir(), peer)
				prefix.Exec(t, nil, testenv.Tool(t, "mpicc."+peer), "-o", theirs, "../prebuilt/testdata/which.c").MustSucceed(t)
				check(t, theirs, []launch{
					{command: "srun --mpi=pmi2 -N2 -n3 " + run + "JOB", out: "3 on Highball"},
					{command: "srun --mpi=pmix -N2 -n3 " + run + "sh -c JOB", out: "3 on Highball"},
					{command: "srun --mpi=none -n2 " + run + "JOB", complaint: "srun --mpi=pmi2"},
				})
			}
		})
		t.Run("names and oversubscription", func(t *testing.T) {
			if topology.UsableCPUs() < 2 {
				testenv.Lacks(t, "two CPUs")
			}
			cpus, err := topology.Affinity(0)
			if err != nil {
				t.Fatal(err)
			}
			bound := agreed(t, fmt.Sprintf(`srun --mpi=pmi2 -N1 -n2 sh -c 'taskset -c $((SLURM_LOCALID ? %d : %d)) GO'`, cpus.List()[1], cpus.List()[0]))
			over := agreed(t, "srun --mpi=pmi2 -N1 -n5 --overcommit GO")
			if !strings.HasSuffix(bound, " under slurmstepd oversubscribed=false overcommitted=false") || !strings.HasSuffix(over, " overcommitted=true") ||
				strings.Fields(bound)[0] == strings.Fields(over)[0] {
				t.Errorf("got %q, then %q", bound, over)
			}
		})
		t.Run("heterogeneous steps", func(t *testing.T) { checkHeterogeneous(t, job) })
	})
}

// checkHeterogeneous keeps clear of two races among srun's own threads, one for each component.
func checkHeterogeneous(t *testing.T, job string) {
	scratch := t.TempDir()
	t.Setenv("IN_TURN", filepath.Join(scratch, "one_at_a_time.so"))
	t.Setenv("OUTPUT", filepath.Join(scratch, "lines"))
	shell(t, "", "cc -shared -fPIC -o $IN_TURN testdata/one_at_a_time.c && mkfifo $OUTPUT").MustSucceed(t)
	const inTurn = "salloc -N2 -n4 env LD_PRELOAD=$IN_TURN srun --mpi=pmi2 "
	// Before Slurm 24.05.4, srun may hang in its pmix plugin once such a step is over. So the ranks give their own status.
	const rank = `sh -c "JOB; echo status \$?"`
	check(t, job, []launch{
		{command: inTurn + "-n1 JOB : -n2 JOB", complaint: "heterogeneous step"},
		{command: inTurn + "-n1 GO : -n2 GO", complaint: "srun --mpi=pmix, or with Highball's mpirun"},
		{
			command: "salloc -N2 -n4 sh -c 'srun --mpi=pmix -n1 " + rank + " : -n2 " + rank + " >$OUTPUT & head -4 $OUTPUT | sort; kill -9 $!; true'",
			out:     "0 1 1\nstatus 0\nstatus 0\nstatus 0",
		},
	})
}

// The wrapper hides the program's status, so only the abort itself can end the job with its code.
func TestAbortBehindAWrapperThatClosesDescriptors(t *testing.T) {
	r := shell(t, prefix.Compile(t, "testdata/job.c"), prefix.Bin(t, "mpirun")+` -n 2 bash -c 'JOB abort 10>/dev/null; true'`)
	if r.Status != 7 || !strings.Contains(r.Stderr, "rank 1 aborted the job with code 7") {
		t.Errorf("got %v", r)
	}
}

// offline leaves a command only loopback: Hydra listens on every interface.
const offline = `unshare --net sh -c 'ip link set lo up && exec "$@"' - `

func TestHydra(t *testing.T) {
	testenv.Root(t)
	testenv.Tool(t, "mpiexec.hydra")
	// The fork launcher starts every host's proxy here.
	const mpiexec = offline + "mpiexec.hydra -launcher fork -localhost 127.0.0.1 "
	const two = "-hosts 127.0.0.1:2,127.0.0.2:1 "
	check(t, prefix.Compile(t, "testdata/job.c"), []launch{
		{command: mpiexec + "-n 3 JOB child", out: "0\n0 0 0"},
		{command: mpiexec + two + "-n 5 JOB", out: "0 0 2 0 0"},
		{command: mpiexec + two + "-n 1 JOB : -n 2 JOB", out: "0 0 2"},
		{command: mpiexec + two + "-n 3 JOB abort >/dev/null", complaint: aborted},
		{command: mpiexec + "-pmi-port -n 2 JOB >/dev/null", complaint: "without -pmi-port"},
	})
	if line := agreed(t, mpiexec+"-n 2 GO"); !strings.Contains(line, " under hydra_pmi_proxy ") {
		t.Errorf("got %q", line)
	}
}
