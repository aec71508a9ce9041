// Package capi tests the C API as programs use it.
package capi

import (
	"debug/elf"
	"os"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"testing"

	"github.com/highball-mpi/highball/abi/api"
	"github.com/highball-mpi/highball/internal/testenv"
	"github.com/highball-mpi/highball/test/prefix"
)

// Each program checks its own results. Those with counts are built twice, the second time to
// use the large-count forms.
var programs = []struct {
	name   string
	ranks  []int
	counts bool
}{
	{"environment", []int{2}, false},
	{"transfers", []int{1, 3}, true},
	{"requests", []int{2}, false},
	{"polls", []int{1, 2, 3}, false},
	{"collectives", []int{1, 2, 5}, true},
	{"communicators", []int{4}, false},
	{"intercommunicators", []int{2, 5}, false},
	{"dynamic", []int{3}, false},
	{"topologies", []int{1, 6}, true},
	{"datatypes", []int{1}, true},
	{"attributes", []int{3}, false},
	{"grequests", []int{2}, false},
	{"decoding", []int{1}, true},
	{"errors", []int{2}, false},
	{"revocation", []int{1, 2, 3}, false},
	{"lifetimes", []int{2}, false},
	{"threads", []int{2}, false},
	{"sessions", []int{1, 4}, false},
	{"partitioned", []int{1, 2}, false},
	{"tools", []int{2}, false},
	{"windows", []int{1, 3}, true},
	{"files", []int{1, 3}, true},
}

func TestEveryFunctionGivesTheRightResult(t *testing.T) {
	called := map[string]bool{"MPI_Abort": true} // by the test of fatal errors
	for _, p := range programs {
		variants := []string{"-ULARGE"}
		if p.counts {
			variants = append(variants, "-DLARGE")
		}
		for _, variant := range variants {
			program := prefix.Compile(t, filepath.Join("testdata", p.name+".c"), variant, "-pthread")
			for _, name := range imports(t, program) {
				called[name] = true
			}
			for _, ranks := range p.ranks {
				t.Run(p.name+variant+"/"+strconv.Itoa(ranks), func(t *testing.T) {
					prefix.Run(t, ranks, program).MustSucceed(t)
				})
			}
		}
	}
	functions, err := api.Functions()
	if err != nil {
		t.Fatal(err)
	}
	for _, f := range functions {
		if !called[f.Symbol()] && !f.Unsupported {
			t.Errorf("no program calls %s", f.Symbol())
		}
	}
}

func imports(t *testing.T, program string) []string {
	t.Helper()
	file, err := elf.Open(program)
	if err != nil {
		t.Fatal(err)
	}
	defer func() { _ = file.Close() }()
	symbols, err := file.ImportedSymbols()
	if err != nil {
		t.Fatal(err)
	}
	var names []string
	for _, s := range symbols {
		names = append(names, s.Name)
	}
	return names
}

func TestAFatalErrorNamesRankCallLineAndArgument(t *testing.T) {
	program := prefix.Compile(t, "testdata/fatal.c")
	for _, c := range []struct {
		mistake string
		status  int
		want    string
	}{
		{"count", 2, `rank 1: MPI_Send at \S*fatal.c:\d+: count is -5, but must not be negative \(MPI_ERR_COUNT\)`},
		{"freed", 5, `rank 1: MPI_Barrier at \S*fatal.c:\d+: comm \(0x\w+\) is a communicator that no longer exists`},
		{"truncate", 15, `rank 1: MPI_Wait at \S*fatal.c:\d+: .*\(MPI_ERR_TRUNCATE\)`},
		{"raised", 16, `rank 1: MPI_Comm_call_errhandler at \S*fatal.c:\d+: .*out of cheese`},
		{"early", 16, `MPI_Barrier at \S*fatal.c:\d+: called before MPI_Init`},
		{"late", 16, `rank \d: MPI_Barrier at \S*fatal.c:\d+: called after MPI_Finalize`},
		{"twice", 16, `rank 1: MPI_Init at \S*fatal.c:\d+: MPI can be initialized only once`},
		{"abort", 42, ``},
	} {
		t.Run(c.mistake, func(t *testing.T) {
			r := prefix.Run(t, 2, program, c.mistake)
			if r.Status != c.status || !regexp.MustCompile(c.want).MatchString(r.Stderr) || strings.Contains(r.Stderr, "goroutine") {
				t.Errorf("want status %d and %s, got %v", c.status, c.want, r)
			}
		})
	}
}

func TestTheHeaderSuitsOldCAndCxx(t *testing.T) {
	constants, err := api.StandardConstants()
	if err != nil {
		t.Fatal(err)
	}
	source := "#include <mpi.h>\n#if MPI_VERSION != 5\n#error\n#endif\n" +
		"typedef char status_size[sizeof(MPI_Status) == 32 ? 1 : -1];\nint main(void)\n{\nint wrong = 0, major, minor;\n"
	for _, c := range constants {
		source += "wrong += (intptr_t)" + c.Name + " != " + strconv.Itoa(c.Value) + ";\n"
	}
	source += "return wrong + MPI_Get_version(&major, &minor);\n}\n"

	for compiler, c := range map[string]struct{ tool, file, standard string }{
		"mpicc":  {"cc", "header.c", "-std=c89"},
		"mpicxx": {"c++", "header.cc", "-std=c++98"},
	} {
		t.Run(compiler, func(t *testing.T) {
			testenv.Tool(t, c.tool)
			file := filepath.Join(t.TempDir(), c.file)
			if err := os.WriteFile(file, []byte(source), 0o600); err != nil {
				t.Fatal(err)
			}
			prefix.Exec(t, nil, prefix.Bin(t, compiler), c.standard, "-pedantic", "-Wall", "-Wextra", "-Werror",
				file, "-o", file+".out").MustSucceed(t)
			prefix.Exec(t, nil, file+".out").MustSucceed(t)
		})
	}
}
