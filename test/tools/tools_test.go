// Package tools tests Highball with build systems, debuggers, checkers and profilers.
package tools

import (
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/highball-mpi/highball/internal/testenv"
	"github.com/highball-mpi/highball/test/prefix"
)

func TestBuildSystemsFindAMovedPrefix(t *testing.T) {
	t.Parallel()
	testenv.Tool(t, "gfortran")
	moved := filepath.Join(t.TempDir(), "new place")
	prefix.Exec(t, nil, "cp", "-a", prefix.Dir(t), moved).MustSucceed(t)
	for tool, build := range map[string]string{
		"cmake": `cmake -S testdata/project -B "$B" -DMPI_HOME="$P" && cmake --build "$B"`,
		"meson": `PKG_CONFIG_PATH=$P/lib/pkgconfig meson setup "$B" testdata/project && ninja -C "$B"`,
		"pkg-config": `export PKG_CONFIG_PATH=$P/lib/pkgconfig
			eval "cc testdata/project/hello.c -o '$B/c' $(pkg-config --cflags --libs highball)" &&
			eval "gfortran testdata/project/hello.f90 -o '$B/fortran' $(pkg-config --cflags --libs mpi-fort)"`,
	} {
		t.Run(tool, func(t *testing.T) {
			t.Parallel()
			testenv.Tool(t, tool)
			built := t.TempDir()
			prefix.Exec(t, []string{"P=" + moved, "B=" + built}, "sh", "-c", build).MustSucceed(t)
			programs := []string{"c", "fortran"}
			if tool == "cmake" {
				programs = append(programs, "cxx")
			}
			for _, name := range programs { // with no mpirun, whose loader would hide a wrong path
				program := filepath.Join(built, name)
				libraries := prefix.Exec(t, nil, "ldd", program).Stdout
				if r := prefix.Exec(t, nil, program); r.Stdout != "1 of MPI 5\n" || !strings.Contains(libraries, "libmpi_abi.so.1 => "+moved) {
					t.Errorf("%s: %v\n%s", name, r, libraries)
				}
			}
		})
	}
}

func wantClean(t *testing.T, r prefix.Result) {
	t.Helper()
	if r != (prefix.Result{Stdout: "done\ndone\n"}) {
		t.Error(r)
	}
}

func wantComplaint(t *testing.T, r prefix.Result, pattern string) {
	t.Helper()
	if r.Status == 0 || !regexp.MustCompile(pattern).MatchString(r.Stderr) {
		t.Errorf("want %s, got %v", pattern, r)
	}
}

func TestValgrind(t *testing.T) {
	t.Parallel()
	valgrind := []string{testenv.Tool(t, "valgrind"), "-q", "--leak-check=full", "--error-exitcode=9", "--read-inline-info=no",
		prefix.Compile(t, "testdata/workload.c", "-gdwarf-4")}
	// The other rank is free to copy straight into its peer's buffers, but for what Valgrind's rank does.
	wantClean(t, prefix.Run(t, 1, append(valgrind, ":", "-n", "1", valgrind[len(valgrind)-1])...))
	wantComplaint(t, prefix.Run(t, 1, append(valgrind, "overrun")...), `(?s)Invalid read.*libhighball_core.*after a block of size 16 .*overrun`)
}

func TestAddressSanitizer(t *testing.T) {
	t.Parallel()
	program := prefix.Compile(t, "testdata/workload.c", "-fsanitize=address")
	wantClean(t, prefix.Run(t, 2, program))
	wantComplaint(t, prefix.Run(t, 1, program, "overrun"), `(?s)heap-buffer-overflow.*in overrun .*workload.c`)
}

func TestGdbSeesWhereARankWaits(t *testing.T) {
	t.Parallel()
	r := prefix.Run(t, 1, testenv.Tool(t, "gdb"), "-nx", "-batch", "-ex", "tbreak wait_here", "-ex", "handle SIGALRM stop", "-ex", "run",
		"-ex", "continue", "-ex", "thread 1", "-ex", "backtrace", prefix.Compile(t, "testdata/waiting.c"))
	if !regexp.MustCompile(`(?s)SIGALRM.*wait_here \(tag=42\) at .*waiting.c:\d+\n.* main `).MatchString(r.Stdout) ||
		strings.Contains(r.Stderr, "libhighball") {
		t.Error(r)
	}
}

func TestAProfilerSeesEachCallOnce(t *testing.T) {
	t.Parallel()
	library := prefix.Compile(t, "testdata/profiler.c", "-shared", "-fPIC")
	for how, arguments := range map[string][]string{
		"preloaded":   {"-x", "LD_PRELOAD=" + library, prefix.Compile(t, "testdata/workload.c")},
		"linked":      {prefix.Compile(t, "testdata/workload.c", library)},
		"compiled in": {prefix.Compile(t, "testdata/workload.c", "testdata/profiler.c")},
	} {
		if r := prefix.Run(t, 2, arguments...).MustSucceed(t); strings.Count(r.Stdout, "1 1 0 0 10 1010 10\n") != 2 {
			t.Errorf("%s: %v", how, r)
		}
	}
}
