// Package hazards tests that the core's Go runtime does no harm to the C process that embeds it.
// docs/guest-runtime.md lists the hazards.
package hazards

import (
	"fmt"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"syscall"
	"testing"

	"github.com/highball-mpi/highball/internal/testenv"
	"github.com/highball-mpi/highball/test/prefix"
)

// A hazard is one case of a C program, and how its job must end.
type hazard struct {
	name           string
	ranks          int // 1 if unset
	environ        []string
	options        []string // of mpirun
	wrapper        []string
	ulimit         string // the options of a shell's ulimit
	status         int
	stdout, stderr string // regular expressions
	never          string // a regular expression that stderr must not match
}

var goDump = regexp.MustCompile(`goroutine \d|fatal error|panic`)

func (h hazard) run(t *testing.T, program string) prefix.Result {
	t.Helper()
	// The settings are for the rank, not for mpirun, which is a Go program too.
	command := slices.Concat(h.wrapper, []string{"env"}, h.environ, []string{program, h.name})
	if h.ulimit != "" {
		command = append([]string{"bash", "-c", "ulimit " + h.ulimit + ` && exec "$@"`, "bash"}, command...)
	}
	result := prefix.Run(t, max(h.ranks, 1), slices.Concat([]string{"--oversubscribe"}, h.options, command)...)
	if result.Status != h.status ||
		!regexp.MustCompile(h.stdout).MatchString(result.Stdout) ||
		!regexp.MustCompile(h.stderr).MatchString(result.Stderr) ||
		h.never != "" && regexp.MustCompile(h.never).MatchString(result.Stderr) ||
		goDump.MatchString(result.Stderr) {
		t.Fatalf("want %+v\ngot %v", h, result)
	}
	return result
}

func runAll(t *testing.T, program string, hazards []hazard) {
	for _, h := range hazards {
		t.Run(h.name, func(t *testing.T) {
			t.Parallel()
			h.run(t, program)
		})
	}
}

// lastTraced matches a trace of collections whose last whole line ends with so many processors. The exit may cut off another.
func lastTraced(processors int) string { return fmt.Sprintf(` %d P\n(gc [^P]*P?)?$`, processors) }

func killedBy(signal syscall.Signal) int { return 128 + int(signal) }

var hostileSettings = []string{
	"GODEBUG=asyncpreemptoff=0,gcshrinkstackoff=0,gctrace=1,inittrace=1", "GOGC=off", "GOMAXPROCS=200",
}

func TestSignals(t *testing.T) {
	runAll(t, prefix.Compile(t, "testdata/signals.c"), []hazard{
		{name: "handler_on_goroutine_stack"},
		{name: "handler_on_goroutine_stack", environ: hostileSettings},
		{name: "handler_on_signal_stack"},
		{name: "late_profiler"},
		{name: "late_child_handler"},
		{name: "blocked_signals_stay_pending"},
		{name: "dispositions_are_kept"},
		{name: "no_preemption_signals"},
		{name: "no_preemption_signals", environ: hostileSettings},
		{name: "abort_in_handler", ranks: 2, status: 59, stdout: "last words", stderr: "rank 0: MPI_Abort .* 59"},
		{name: "abort_with_stdio_locked", status: 1},
	})
}

func TestProcess(t *testing.T) {
	trace := []string{"HIGHBALL_GODEBUG=gctrace=1"}
	runAll(t, prefix.Compile(t, "testdata/process.c", "-lm"), []hazard{
		{name: "no_runtime_before_init"},
		{name: "front_answers", ranks: 2},
		{name: "null_flag", status: 13, stderr: `MPI_Initialized at process.c:\d+: flag is a null pointer \(MPI_ERR_ARG\)`},
		{name: "timer_slack"},
		{name: "forks", ranks: 2, stderr: "MPI_Barrier was called in a forked child"},
		{name: "setenv_before_init", status: 16, stderr: "unexpected_limit.*plenty"},
		{name: "unsetenv_before_init"},
		{name: "go_settings", environ: hostileSettings, stdout: "^off 200\n$", stderr: "^$"},
		{name: "go_settings", environ: append([]string{"HIGHBALL_GOMAXPROCS=8"}, trace...), stderr: lastTraced(4)},
		{name: "five_callers", environ: trace, stderr: lastTraced(8)},
		{name: "passing_threads", environ: trace, stderr: lastTraced(5)},
		{name: "open_file_limit"},
		{name: "floating_point_traps", status: killedBy(syscall.SIGFPE), stdout: "survived"},
		{name: "low_address_space", status: 16, stderr: `MPI_Init_thread: "ulimit -v" is 400000 KiB, but MPI needs`},
		{name: "enough_address_space", ranks: 2},
		{name: "low_data", status: 16, stderr: `MPI_Init_thread: "ulimit -d" is 40000 KiB, but MPI needs`},
		{name: "data_runs_out", status: 16, stderr: `"ulimit -d" is 110000 KiB, but MPI needs \d+ KiB more`},
	})
}

var (
	overTCP    = []string{"OMPI_MCA_btl=self,tcp"}
	overFabric = []string{"OMPI_MCA_btl=self,ofi", "OMPI_MCA_ofi_provider=tcp"}
)

func TestTheProcessEndsWithTheProgramsLastThread(t *testing.T) {
	const both = "^done\ndone$"
	runAll(t, prefix.Compile(t, "testdata/exit.c"), []hazard{
		{name: "after_finalize", ranks: 2, stdout: both},
		{name: "finalize_at_exit", ranks: 2, stdout: both},
		{name: "another_thread_finalizes", ranks: 2, stdout: both},
		{name: "init_after_main", ranks: 2, stdout: both},
		{name: "session", ranks: 2, stdout: both},
		{name: "threads_that_never_call", stdout: "^done$"},
		{name: "tools_only", stdout: "^done$"},
		{name: "child_after_main", stdout: "^done$"},
		{name: "without_finalize", ranks: 2, status: 1, stderr: "exited without calling MPI_Finalize"},
		{name: "deadlock_after_main", ranks: 2, status: 1, stderr: `(?s)deadlock.*MPI_Recv.*exit.c:\d+`},
		{name: "error_after_main", status: 2, stderr: `MPI_Send at exit.c:\d+: count is -1`},
	})
}

// Such a rank's own process id names another process in /proc.
func TestTheProcessEndsUnderTheOuterProc(t *testing.T) {
	testenv.Root(t)
	unshare := []string{testenv.Tool(t, "unshare"), "--pid", "--fork"}
	runAll(t, prefix.Compile(t, "testdata/exit.c"), []hazard{
		{name: "after_finalize", ranks: 2, wrapper: unshare, stdout: "^done\ndone$"},
		{name: "error_after_main", wrapper: unshare, status: 2, stderr: `MPI_Send at exit.c:\d+: count is -1`},
	})
}

func TestStacks(t *testing.T) {
	runAll(t, prefix.Compile(t, "testdata/stacks.c", "-DTLS_MIB=0"), []hazard{
		{name: "on_smallest_stack", ranks: 2},
		{name: "on_main", ranks: 2, ulimit: "-s 64"},
		{name: "on_main", ranks: 2, ulimit: "-s 2000000 -v 3000000"},
	})
	runAll(t, prefix.Compile(t, "testdata/stacks.c", "-DTLS_MIB=32"), []hazard{{name: "one_copy", ranks: 2}})
}

func TestDescriptors(t *testing.T) {
	const hardLimit = `too many open files: the hard limit \(ulimit -Hn\) is `
	runAll(t, prefix.Compile(t, "testdata/descriptors.c"), []hazard{
		{name: "closed_before_init", ranks: 2},
		{name: "closed_after_init", ranks: 2},
		{name: "closed_after_init", ranks: 2, environ: overTCP},
		{name: "number_is_left_to_the_program"},
		{name: "program_has_them_all", ranks: 2, ulimit: "-Sn 200"},
		{name: "many_peers", ranks: 12, environ: overTCP, ulimit: "-Sn 20"},
		{name: "many_peers", ranks: 12, environ: overTCP, ulimit: "-n 20", status: 1, stderr: hardLimit + "20"},
		{name: "many_peers", ulimit: "-n 6", status: 16, stderr: hardLimit + "6"},
		{name: "many_jobs", ulimit: "-Sn 16"},
		{name: "many_files", ulimit: "-Sn 1024"},
		{name: "many_files", ulimit: "-n 1024", status: 35, stderr: "MPI_File_open.*" + hardLimit + "1024"},
	})
}

func TestLibfabricsThreadsAndSockets(t *testing.T) {
	testenv.Tool(t, "fi_info")
	threaded := []string{"OMPI_MCA_btl=self,ofi", "OMPI_MCA_ofi_provider=sockets"}
	runAll(t, prefix.Compile(t, "testdata/exit.c"), []hazard{{name: "session", ranks: 2, environ: threaded, stdout: "done"}})
	runAll(t, prefix.Compile(t, "testdata/stacks.c", "-DTLS_MIB=32"), []hazard{{name: "on_main", ranks: 2, environ: threaded}})
	runAll(t, prefix.Compile(t, "testdata/descriptors.c"), []hazard{
		{name: "closed_after_init", ranks: 2, environ: overFabric},
		{name: "number_is_left_once_connected", ranks: 3, environ: overFabric},
		{name: "many_peers", ranks: 8, environ: overFabric, ulimit: "-Sn 20"},
	})
}

func TestTooLittleMemoryForMpirun(t *testing.T) {
	t.Parallel()
	for _, limit := range []string{"-d 50000", "-d 76000", "-d 83000", "-v 500000"} {
		r := prefix.Exec(t, nil, "bash", "-c", "ulimit "+limit+` && exec "$0" -n 1 true`, prefix.Bin(t, "mpirun"))
		if r.Status != 1 || !strings.Contains(r.Stderr, `"ulimit `+limit[:2]+`" is `) || goDump.MatchString(r.Stderr) {
			t.Errorf("%s: %v", limit, r)
		}
	}
}

// Root is exempt from the limit, and the user here has no other process.
func TestTooFewThreads(t *testing.T) {
	testenv.Root(t)
	t.Parallel()
	setpriv, open := testenv.Tool(t, "setpriv"), prefix.CopyForAnybody(t, "testdata/signals.c")
	for limit, command := range map[string]string{"1": "./signals profiled", "3": "./signals profiled", "12": "bin/mpirun -n 2 true"} {
		r := prefix.Exec(t, nil, setpriv, "--reuid=64123", "--regid=64123", "--clear-groups",
			"bash", "-c", "cd "+open+" && ulimit -u "+limit+" && exec "+command)
		if r.Status == 0 || !strings.Contains(r.Stderr, `"ulimit -u" is `+limit+",") || goDump.MatchString(r.Stderr) {
			t.Errorf("%s: %v", command, r)
		}
	}
}

func TestUnfreedHandles(t *testing.T) {
	t.Parallel()
	hazard{name: "groups_and_infos"}.run(t, prefix.Compile(t, "testdata/handles.c"))
}

func TestFaults(t *testing.T) {
	program := prefix.Compile(t, "testdata/faults.c")
	segfault := killedBy(syscall.SIGSEGV)
	runAll(t, program, []hazard{
		{name: "truncated_file", status: killedBy(syscall.SIGBUS), stderr: `MPI_Pack at faults.c:\d+: bus error`},
		{
			name: "bad_buffer_in_background", ranks: 2, environ: []string{"OMPI_MCA_smsc=none"},
			status: segfault, stderr: "rank 0: .*segmentation fault at address 0x",
		},
		{name: "own_fault", status: segfault, never: "highball:"},
		{name: "own_fault_in_callback", status: segfault, never: "highball:"},
		{name: "sent_signal", status: segfault, never: "highball:"},
		{name: "earlier_handler", stderr: "^$"},
		{name: "later_handler", status: 59},
	})
	t.Run("bad_buffer", func(t *testing.T) {
		result := hazard{name: "bad_buffer", ranks: 2, status: segfault, stdout: `faults.c:\d`}.run(t, program)
		want := "rank 0: MPI_Send at " + strings.TrimSpace(result.Stdout) + ": segmentation fault at address 0x"
		if !strings.Contains(result.Stderr, want) {
			t.Errorf("want %q\ngot %v", want, result)
		}
	})
}

func TestGprof(t *testing.T) {
	gprof := testenv.Tool(t, "gprof")
	program := prefix.Compile(t, "testdata/signals.c", "-pg")
	hazard{name: "profiled", environ: []string{"GMON_OUT_PREFIX=" + program + ".gmon"}}.run(t, program)
	profiles, _ := filepath.Glob(program + ".gmon.*")
	report := prefix.Exec(t, nil, gprof, append([]string{"-b", "-p", program}, profiles...)...).MustSucceed(t)
	if !strings.Contains(report.Stdout, "churn") {
		t.Error(report)
	}
}

func TestDebuggerIsNotInterrupted(t *testing.T) {
	gdb := testenv.Tool(t, "gdb")
	program := prefix.Compile(t, "testdata/signals.c")
	result := prefix.Exec(t, nil, gdb, "-nx", "-batch", "-ex", "run", "--args", program, "profiled")
	if !strings.Contains(result.Stdout, "exited normally") {
		t.Error(result)
	}
}
