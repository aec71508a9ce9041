package launch

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"

	"github.com/highball-mpi/highball/internal/testenv"
	"github.com/highball-mpi/highball/internal/topology"
)

func sortLines(text string) string { return strings.Join(slices.Sorted(strings.Lines(text)), "") }

func TestJobs(t *testing.T) {
	const notFinalized = "mpirun: rank 1 exited without calling MPI_Finalize\n"
	const notInitialized = "mpirun: rank 1 exited without calling MPI_Init, which other ranks have called\n"
	runScripts(t, []scriptCase{
		{"no MPI", `mpirun -n 3 sh -c 'echo $PMI_RANK/$PMI_SIZE'`, 0, "0/3\n1/3\n2/3\n", ""},
		{"arguments as typed", `mpirun -n 1 printf '[%s]' 'a b' '' '$x' -n $'\xff'`, 0, "[a b][][$x][-n][\xff]", ""},
		{"working directory", `printf '#!/bin/sh\necho here' >prog; chmod +x prog; mpirun -n 1 prog`, 0, "here\n", ""},
		{"two programs", `mpirun -n 1 rank who : -n 2 rank who`, 0,
			"0 of 3 app 0 with [0 1 2]\n1 of 3 app 1 with [0 1 2]\n2 of 3 app 1 with [0 1 2]\n", ""},
		{"put and get", `mpirun -n 3 rank ring fence`, 0, "0 v1\n1 v2\n2 v0\n", ""},
		{"join waits for nobody", `mkfifo f; mpirun -n 1 rank 'run=echo >f' : -n 1 sh -c 'read x <f; rank'`, 0, "", ""},
		{"programs in turn", `mpirun -n 2 sh -c 'rank fence name; rank fence name' | sort -u | wc -l`, 0, "2\n", ""},
		{"wrapper with descriptors", `mpirun -n 2 sh -c 'exec 3>/dev/null 9>&3; rank ring'`, 0, "0 v1\n1 v0\n", ""},
		{"child of a rank", `mpirun -n 2 rank 'run=rank who; true' fence`, 0, "0 of 1 app 0 with [0]\n0 of 1 app 0 with [0]\n", ""},
		{"mpirun in a rank", `mpirun -n 1 rank 'run=mpirun -n 2 rank ring'`, 0, "0 v1\n1 v0\n", ""},
		{"wrapper closes PMI", `mpirun -n 2 bash -c 'exec rank ring 10>&- 11>&-'`, 0, "0 v1\n1 v0\n", ""},
		{"wrapper reuses its number", `mpirun -n 2 bash -c 'exec 10>file; rank ring && rank ring'; cat file`, 0, "0 v1\n0 v1\n1 v0\n1 v0\n", ""},
		{"child of such a rank", `mpirun -n 2 bash -c 'rank "run=rank who; true" fence 10>&-'`, 0, "0 of 1 app 0 with [0]\n0 of 1 app 0 with [0]\n", ""},
		{"such a wrapper in a rank's job", `mpirun -n 1 rank "run=mpirun -n 2 bash -c 'rank ring 10>&-'"`, 0, "0 v1\n1 v0\n", ""},
		{"two such programs at once", `mkfifo f; mpirun -n 1 bash -c 'exec 10>&-; rank "run=echo >f" hang & read <f; rank' 2>&1 | grep ^mpirun`, 0,
			"mpirun: rank 0 started a second MPI program before its first called MPI_Finalize\n", ""},
		{"another process with a rank's variables", `mkfifo f g; mpirun -n 1 sh -c 'env | grep ^PMI_ >f; cat g' &
			env $(cat f) rank who 10>&- 2>&1 | grep -c "must leave it open"; : >g; wait $!`, 0, "1\n", ""},
		{"another launcher's rank", `mpirun -n 1 bash -c 'PMI_SIZE=2 rank who 10>&- 2>&1 | grep -c "must leave it open"'`, 0, "1\n", ""},

		{"exit", `mpirun -n 2 rank fence hang : -n 1 rank fence exit=3`, 3, "", "mpirun: rank 2 on HOST exited with status 3\n"},
		{"segfault", `ulimit -c 0; mpirun -n 1 sleep 100 : -n 1 sh -c 'echo last; kill -SEGV $$'`, 139, "last\n",
			"mpirun: rank 1 on HOST was killed by signal 11 (segmentation fault)\n"},
		{"abort", `mpirun -n 1 rank fence : -n 1 rank abort=7`, 7, "", "giving up\nmpirun: rank 1 aborted the job with code 7\n"},
		{"abort with 256", `mpirun -n 1 rank abort=256`, 1, "", "giving up\nmpirun: rank 0 aborted the job with code 256\n"},
		{"abort beats the exit", `for i in {1..20}; do mpirun -n 1 bash -c 'echo cmd=abort exitcode=7 >&$PMI_FD; exit 9' 2>/dev/null; echo $?; done | uniq`,
			0, "7\n", ""},
		{"no finalize", `mpirun -n 1 rank hang : -n 1 rank exit=0`, 1, "", notFinalized},
		{"no init", `mpirun -n 1 rank hang : -n 1 true`, 1, "", notInitialized},
		{"failure after finalize", `mkfifo f; mpirun -n 1 sh -c 'rank fence; cat f; sleep 0.1; echo results' : -n 1 sh -c 'rank fence; exec 3>f; exit 4'`,
			4, "results\n", "mpirun: rank 1 on HOST exited with status 4\n"},
		{"SIGTERM ignored", `mkfifo f; mpirun -n 1 sh -c 'trap "" TERM; : >f; sleep 100' : -n 1 sh -c 'cat f; exit 5'`,
			5, "", "mpirun: rank 1 on HOST exited with status 5\n"},
		{"missing program", `mpirun -n 1 sleep 100 : -n 2 nonesuch`, 127, "",
			"mpirun: can't start rank 1: \"nonesuch\": no such program on PATH or in the working directory\n"},
		{"not executable", `touch data; mpirun -n 2 ./data`, 126, "", "mpirun: can't start rank 0: \"./data\": permission denied\n"},

		{"bad parameter", `OMPI_MCA_smsc=junk mpirun echo started`, 1, "", "mpirun: OMPI_MCA_smsc can't be \"junk\": it takes cma or none\n"},
		{"limit kept", `ulimit -Sn 200; mpirun -n 1 sh -c 'ulimit -Sn'`, 0, "200\n", ""},
		{"signals kept", `trap '' HUP INT; s='grep -E ^Sig(Ign|Blk) /proc/self/status'; $s >want; mpirun -n 1 $s | diff want -`, 0, "", ""},
		{"no descriptor leaks", `exec 10>&- 11>&-; s='ls -1 /proc/self/fd'; mpirun -n 1 true : -n 1 $s | grep -vxF "$($s)"`, 0, "10\n11\n", ""},
	})
}

func TestBinding(t *testing.T) {
	const show = " grep Cpus_allowed_list /proc/self/status | cut -f2"
	var want []string
	machine := must(topology.Discover())
	cores := machine.Objects[topology.Core]
	for _, core := range cores {
		want = append(want, fmt.Sprintf("taskset -c %s", strings.ReplaceAll(strings.Trim(fmt.Sprint(machine.KernelCPUs(topology.Binding{core})), "[]"), " ", ","))+show)
	}
	output := func(script string) string { return sortLines(start(t, script).finish(0, "")) }
	lastCore := strings.TrimSuffix(want[len(want)-1], show)
	for script, same := range map[string]string{
		"mpirun --map-by core" + show:                           strings.Join(want, ";"),
		"mpirun --bind-to none -n 1" + show:                     show,
		lastCore + " mpirun" + show:                             lastCore + show,
		fmt.Sprint("mpirun -n ", len(cores)+1, show, " | uniq"): show,
	} {
		if got, want := output(script), output(same); got != want {
			t.Errorf("%s: got %q, want %q", script, got, want)
		}
	}
}

func TestManyRanksUnderLowLimit(t *testing.T) {
	// The ranks speak PMI from the shell, and none can leave until all have started.
	j := start(t, `ulimit -n 1024; mpirun -n 512 bash -c 'echo cmd=barrier_in >&$PMI_FD; read -u $PMI_FD; echo $PMI_RANK $(ulimit -n)'`,
		func(c *exec.Cmd) {
			if c.Dir = "/"; os.Geteuid() == 0 {
				c.SysProcAttr.Credential = &syscall.Credential{Uid: 65534, Gid: 65534}
			}
		})
	var want strings.Builder
	for rank := range 512 {
		fmt.Fprintln(&want, rank, 1024)
	}
	if got := j.finish(0, ""); sortLines(got) != sortLines(want.String()) {
		t.Errorf("got %d lines: %.200q", strings.Count(got, "\n"), got)
	}
}

func TestAllAgentsShareOneLauncher(t *testing.T) {
	j := start(t, `ulimit -n 70; exec mpirun -n 5 rank name fence`)
	lines := slices.Compact(slices.Collect(strings.Lines(j.finish(0, ""))))
	if len(lines) != 1 || !strings.HasSuffix(lines[0], fmt.Sprintln("", j.Process.Pid)) {
		t.Errorf("got %q, want one name and the pid %d", lines, j.Process.Pid)
	}
}

// compile builds a C program and returns its path.
func compile(t *testing.T, source string) string {
	path := filepath.Join(t.TempDir(), "program")
	cc := exec.Command(testenv.Tool(t, "cc"), "-o", path, "-xc", "-")
	cc.Stdin = strings.NewReader(source)
	if out, err := cc.CombinedOutput(); err != nil {
		t.Fatalf("%v: %s", err, out)
	}
	return path
}

func BenchmarkStartToExit(b *testing.B) {
	for b.Loop() {
		check(exec.Command("mpirun", "-n", "2", "true").Run())
	}
}
